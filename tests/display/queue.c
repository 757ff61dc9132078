/*
 * Queues. The display submits on the app's first queue to signal acquires, and aliases share one
 * real queue, so every use of a queue takes the device's queue lock. Under the simulated GPU,
 * nothing reaches a real queue.
 */
#include "display.h"

#include <stdlib.h>

struct queue *queue_claim(struct device *device, VkQueue handle)
{
    for (uint32_t i = 0; i < device->queue_count; i++) {
        struct queue *queue = &device->queues[i];
        if (queue->handle == handle) {
            REQUIRE(!atomic_exchange(&queue->claimed, true), "two threads use one queue at once");
            return queue;
        }
    }
    invalid_use("the queue does not exist");
}

void queue_release(struct queue *queue)
{
    queue->claimed = false;
}

static bool simulated(void)
{
    return config.gpu == GPU_SIMULATED;
}

static void catch_up(struct queue *queue)
{
    int64_t now = now_ns();
    queue->busy_until = queue->busy_until > now ? queue->busy_until : now;
}

static void simulate(struct device *device, struct queue *queue, uint32_t count,
                     const VkSubmitInfo *batches, VkFence fence)
{
    catch_up(queue);
    for (uint32_t index = 0; index < count; index++) {
        const VkSubmitInfo *batch = &batches[index];
        const VkTimelineSemaphoreSubmitInfo *timeline =
            chain_find(batch, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
        for (uint32_t i = 0; i < batch->waitSemaphoreCount; i++)
            gpu_wait_locked(device, queue, batch->pWaitSemaphores[i]);
        for (uint32_t i = 0; i < batch->commandBufferCount; i++)
            gpu_run_locked(device, queue, batch->pCommandBuffers[i]);
        for (uint32_t i = 0; i < batch->signalSemaphoreCount; i++)
            gpu_signal_locked(device, queue, (uint64_t)batch->pSignalSemaphores[i],
                              timeline ? timeline->pSignalSemaphoreValues[i] : 0);
    }
    gpu_signal_locked(device, queue, (uint64_t)fence, 0);
}

static void simulate2(struct device *device, struct queue *queue, uint32_t count,
                      const VkSubmitInfo2 *batches, VkFence fence)
{
    catch_up(queue);
    for (uint32_t index = 0; index < count; index++) {
        const VkSubmitInfo2 *batch = &batches[index];
        const VkSemaphoreSubmitInfo *signals = batch->pSignalSemaphoreInfos;
        for (uint32_t i = 0; i < batch->waitSemaphoreInfoCount; i++)
            gpu_wait_locked(device, queue, batch->pWaitSemaphoreInfos[i].semaphore);
        for (uint32_t i = 0; i < batch->commandBufferInfoCount; i++)
            gpu_run_locked(device, queue, batch->pCommandBufferInfos[i].commandBuffer);
        for (uint32_t i = 0; i < batch->signalSemaphoreInfoCount; i++)
            gpu_signal_locked(device, queue, (uint64_t)signals[i].semaphore, signals[i].value);
    }
    gpu_signal_locked(device, queue, (uint64_t)fence, 0);
}

static VkResult run(struct device *device, struct queue *queue, uint32_t count,
                    const VkSubmitInfo *batches, VkFence fence)
{
    VkResult result = VK_SUCCESS;
    pthread_mutex_lock(&device->queue_lock);
    if (simulated())
        simulate(device, queue, count, batches, fence);
    else
        result = device->next.QueueSubmit(queue->real, count, batches, fence);
    pthread_mutex_unlock(&device->queue_lock);
    return result;
}

void queue_signal(struct device *device, VkSemaphore semaphore, VkFence fence)
{
    VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .signalSemaphoreCount = semaphore != VK_NULL_HANDLE,
                          .pSignalSemaphores = &semaphore};
    run(device, &(struct queue){.real = device->queues[0].real}, 1, &batch, fence);
}

int64_t queue_consume(struct device *device, const struct queue *queue, uint32_t count,
                      const VkSemaphore *semaphores, VkFence fence)
{
    VkPipelineStageFlags *stages = allocate(count * sizeof(*stages));
    for (uint32_t i = 0; i < count; i++)
        stages[i] = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .waitSemaphoreCount = count,
                          .pWaitSemaphores = semaphores, .pWaitDstStageMask = stages};
    /* A present waits for its semaphores alone, not for work that was submitted after them. */
    struct queue waiting = {.real = queue->real, .busy_until = count ? 0 : queue->busy_until};
    run(device, &waiting, 1, &batch, fence);
    free(stages);
    return waiting.busy_until;
}

static VkResult submit(VkQueue handle, uint32_t count, const VkSubmitInfo *batches, VkFence fence)
{
    struct device *device = object_of(handle);
    if (device->submits_say_lost)
        return VK_ERROR_DEVICE_LOST;
    struct queue *queue = queue_claim(device, handle);
    VkResult result = run(device, queue, count, batches, fence);
    queue_release(queue);
    return result;
}

static VkResult submit2(VkQueue handle, uint32_t count, const VkSubmitInfo2 *batches, VkFence fence)
{
    struct device *device = object_of(handle);
    if (device->submits_say_lost)
        return VK_ERROR_DEVICE_LOST;
    struct queue *queue = queue_claim(device, handle);
    PFN_vkQueueSubmit2 next =
        device->next.QueueSubmit2 ? device->next.QueueSubmit2 : device->next.QueueSubmit2KHR;
    VkResult result = VK_SUCCESS;
    pthread_mutex_lock(&device->queue_lock);
    if (simulated())
        simulate2(device, queue, count, batches, fence);
    else
        result = next(queue->real, count, batches, fence);
    pthread_mutex_unlock(&device->queue_lock);
    queue_release(queue);
    return result;
}

static VkResult wait_queue_idle(VkQueue handle)
{
    struct device *device = object_of(handle);
    struct queue *queue = queue_claim(device, handle);
    VkResult result = VK_SUCCESS;
    if (simulated()) {
        sleep_until(queue->busy_until);
    } else {
        pthread_mutex_lock(&device->queue_lock);
        result = device->next.QueueWaitIdle(queue->real);
        pthread_mutex_unlock(&device->queue_lock);
    }
    queue_release(queue);
    return result;
}

static VkResult wait_device_idle(VkDevice handle)
{
    const struct device *device = object_of(handle);
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < device->queue_count && result == VK_SUCCESS; i++)
        result = wait_queue_idle(device->queues[i].handle);
    return result;
}

static void get_queue(VkDevice handle, uint32_t family, uint32_t index, VkQueue *out)
{
    const struct device *device = object_of(handle);
    for (uint32_t i = 0; i < device->queue_count; i++) {
        if (device->queues[i].family == family && device->queues[i].index == index) {
            *out = device->queues[i].handle;
            return;
        }
    }
    invalid_use("00385: the queue was not created");
}

static void get_queue2(VkDevice handle, const VkDeviceQueueInfo2 *info, VkQueue *out)
{
    get_queue(handle, info->queueFamilyIndex, info->queueIndex, out);
}

const struct hook queue_hooks[] = {
    HOOK(GetDeviceQueue, get_queue, CORE),
    HOOK(GetDeviceQueue2, get_queue2, CORE),
    HOOK(QueueSubmit, submit, CORE),
    HOOK(QueueSubmit2, submit2, CORE),
    HOOK(QueueSubmit2KHR, submit2, CORE),
    HOOK(QueueWaitIdle, wait_queue_idle, CORE),
    HOOK(DeviceWaitIdle, wait_device_idle, CORE),
    {0},
};
