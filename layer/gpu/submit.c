/* The submit hooks, which put a timer around each batch. Threads as Vulkan specifies. */
#include "base/time.h"
#include "driver/chain.h"
#include "gpu/gpu.h"

#include <alloca.h>
#include <string.h>

/* Our copy of a call lives on the app's stack, so a larger call than this goes down untimed. */
#define MOST_BATCHES 64
#define MOST_COMMAND_BUFFERS 512

struct submission {
    const struct ps_device *device;
    struct ps_gpu *gpu;
    struct ps_queue *queue;
    struct ps_gpu_queue *queue_state;
    uint32_t buffer_count;
    struct {
        struct ps_timer *timer;
        uint64_t number;
    } timed[MOST_BATCHES];
    uint32_t timed_count;
};

/* Returns true with the lock held, or false if the call is to go down as it is. */
static bool begin_submission(struct submission *submission, VkQueue queue, uint32_t count)
{
    struct ps_device *device = ps_device_of(queue);
    struct ps_gpu *gpu = ps_device_state(device, &ps_gpu_feature);
    submission->device = device;
    submission->gpu = gpu;
    submission->queue = ps_queue_of(device, queue);
    submission->queue_state = ps_queue_state(device, submission->queue, &ps_gpu_feature);
    submission->buffer_count = submission->timed_count = 0;

    if (!atomic_load(&gpu->swapchains) || !atomic_load(&gpu->capturing) ||
        device->runtime->is_inherited)
        return false;
    if (count > MOST_BATCHES || !submission->queue) {
        atomic_fetch_add(&gpu->untimed, count);
        return false;
    }
    pthread_mutex_lock(&gpu->submit_lock);
    return true;
}

static struct ps_timer *time_batch_locked(struct submission *submission, uint32_t buffer_count,
                                          bool is_plain)
{
    const struct ps_device *device = submission->device;
    struct ps_gpu *gpu = submission->gpu;
    struct ps_queue *queue = submission->queue;
    const VkQueueFlags timeable =
        VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT;
    if (buffer_count == 0)
        return NULL;

    bool can_time = is_plain && ps_timestamp_bits(device, queue) &&
                    device->families[queue->family].queueFlags & timeable &&
                    submission->buffer_count + buffer_count <= MOST_COMMAND_BUFFERS;
    struct ps_timer *timer =
        can_time ? ps_timers_take(&gpu->timers[queue->family], device, queue->family) : NULL;
    if (!timer) {
        atomic_fetch_add(&gpu->untimed, 1);
        return NULL;
    }
    timer->queue = queue;
    timer->submitted_ns = ps_now();
    submission->buffer_count += buffer_count;
    submission->timed[submission->timed_count].timer = timer;
    submission->timed[submission->timed_count++].number = submission->queue_state->last_batch =
        ++gpu->batch_count;
    return timer;
}

static void note_signal_locked(const struct submission *submission, VkSemaphore semaphore)
{
    struct ps_gpu *gpu = submission->gpu;
    gpu->signals[gpu->signal_count % PS_GPU_SIGNALS].semaphore = semaphore;
    gpu->signals[gpu->signal_count++ % PS_GPU_SIGNALS].batch = submission->queue_state->last_batch;
}

/* Returns whether the app's own call is still to be made. */
static bool end_submission(const struct submission *submission, VkResult result)
{
    /* Running out of memory submits nothing, and may be our doing. */
    bool refused = result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
    for (uint32_t i = 0; i < submission->timed_count; i++)
        atomic_store(&submission->timed[i].timer->batch, refused ? 0 : submission->timed[i].number);
    if (refused)
        atomic_fetch_add(&submission->gpu->untimed, submission->timed_count);
    return refused && submission->timed_count;
}

static bool takes_more_buffers(const VkSubmitInfo *batch)
{
    const VkProtectedSubmitInfo *protection =
        ps_chain_find(batch, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
    return !(protection && protection->protectedSubmit) &&
           !ps_chain_find(batch, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
}

static VkResult VKAPI_CALL timed_QueueSubmit(VkQueue queue, uint32_t count,
                                             const VkSubmitInfo *batches, VkFence fence)
{
    struct submission submission;
    bool timing = begin_submission(&submission, queue, count);
    PFN_vkQueueSubmit next = submission.gpu->next.QueueSubmit;
    if (!timing)
        return next(queue, count, batches, fence);

    VkSubmitInfo *ours = alloca((count + 1) * sizeof(*ours));
    for (uint32_t i = 0; i < count; i++) {
        const VkSubmitInfo *batch = &batches[i];
        uint32_t buffer_count = batch->commandBufferCount;
        struct ps_timer *timer =
            time_batch_locked(&submission, buffer_count, takes_more_buffers(batch));
        ours[i] = *batch;
        if (timer) {
            VkCommandBuffer *buffers = alloca((buffer_count + 2) * sizeof(*buffers));
            buffers[0] = timer->begin;
            memcpy(buffers + 1, batch->pCommandBuffers, buffer_count * sizeof(*buffers));
            buffers[buffer_count + 1] = timer->end;
            ours[i].commandBufferCount += 2;
            ours[i].pCommandBuffers = buffers;
        }
        for (uint32_t j = 0; j < batch->signalSemaphoreCount; j++)
            note_signal_locked(&submission, batch->pSignalSemaphores[j]);
    }
    pthread_mutex_unlock(&submission.gpu->submit_lock);

    VkResult result = next(queue, count, ours, fence);
    return end_submission(&submission, result) ? next(queue, count, batches, fence) : result;
}

static VkResult submit2(PFN_vkQueueSubmit2 next, VkQueue queue, uint32_t count,
                        const VkSubmitInfo2 *batches, VkFence fence)
{
    struct submission submission;
    if (!begin_submission(&submission, queue, count))
        return next(queue, count, batches, fence);

    VkSubmitInfo2 *ours = alloca((count + 1) * sizeof(*ours));
    for (uint32_t i = 0; i < count; i++) {
        const VkSubmitInfo2 *batch = &batches[i];
        uint32_t buffer_count = batch->commandBufferInfoCount;
        struct ps_timer *timer =
            time_batch_locked(&submission, buffer_count, !(batch->flags & VK_SUBMIT_PROTECTED_BIT));
        ours[i] = *batch;
        if (timer) {
            VkCommandBufferSubmitInfo *buffers = alloca((buffer_count + 2) * sizeof(*buffers));
            buffers[0] =
                (VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL,
                                            timer->begin, batch->pCommandBufferInfos[0].deviceMask};
            memcpy(buffers + 1, batch->pCommandBufferInfos, buffer_count * sizeof(*buffers));
            buffers[buffer_count + 1] = buffers[0];
            buffers[buffer_count + 1].commandBuffer = timer->end;
            ours[i].commandBufferInfoCount += 2;
            ours[i].pCommandBufferInfos = buffers;
        }
        for (uint32_t j = 0; j < batch->signalSemaphoreInfoCount; j++)
            note_signal_locked(&submission, batch->pSignalSemaphoreInfos[j].semaphore);
    }
    pthread_mutex_unlock(&submission.gpu->submit_lock);

    VkResult result = next(queue, count, ours, fence);
    return end_submission(&submission, result) ? next(queue, count, batches, fence) : result;
}

static VkResult VKAPI_CALL timed_QueueSubmit2(VkQueue queue, uint32_t count,
                                              const VkSubmitInfo2 *batches, VkFence fence)
{
    const struct ps_gpu *gpu = ps_device_state(ps_device_of(queue), &ps_gpu_feature);
    return submit2(gpu->next.QueueSubmit2, queue, count, batches, fence);
}

static VkResult VKAPI_CALL timed_QueueSubmit2KHR(VkQueue queue, uint32_t count,
                                                 const VkSubmitInfo2 *batches, VkFence fence)
{
    const struct ps_gpu *gpu = ps_device_state(ps_device_of(queue), &ps_gpu_feature);
    return submit2(gpu->next.QueueSubmit2KHR, queue, count, batches, fence);
}

void ps_gpu_hook_submits(struct ps_gpu *gpu, struct ps_device *device)
{
    gpu->next = device->hooked;
    PS_HOOK(device, QueueSubmit, timed_QueueSubmit);
    PS_HOOK(device, QueueSubmit2, timed_QueueSubmit2);
    PS_HOOK(device, QueueSubmit2KHR, timed_QueueSubmit2KHR);
}
