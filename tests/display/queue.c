/*
 * Queues. The display submits on the app's first queue to signal acquires, and aliases share one
 * real queue, so every use of a real queue takes the device's queue lock.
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

static struct queue *begin_work(struct device *device, struct queue *queue)
{
    pthread_mutex_lock(&device->queue_lock);
    if (simulated()) {
        int64_t now = now_ns();
        queue->busy_until = queue->busy_until > now ? queue->busy_until : now;
    }
    return queue;
}

/* Real work ends at once under the simulated GPU, which then decides what the app may see. */
static int64_t end_work(struct device *device, struct queue *queue, VkFence fence)
{
    int64_t end = queue->busy_until;
    if (simulated()) {
        gpu_signal_locked(device, (uint64_t)fence, end);
        device->next.QueueWaitIdle(queue->real);
    }
    pthread_mutex_unlock(&device->queue_lock);
    return end;
}

void queue_signal(struct device *device, VkSemaphore semaphore, VkFence fence)
{
    struct queue idle = {.real = device->queues[0].real};
    VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .signalSemaphoreCount = semaphore != VK_NULL_HANDLE,
                          .pSignalSemaphores = &semaphore};
    begin_work(device, &idle);
    if (simulated())
        gpu_signal_locked(device, (uint64_t)semaphore, idle.busy_until);
    device->next.QueueSubmit(idle.real, 1, &batch, fence);
    end_work(device, &idle, fence);
}

int64_t queue_consume(struct device *device, struct queue *queue, uint32_t count,
                      const VkSemaphore *semaphores, VkFence fence)
{
    VkPipelineStageFlags *stages = allocate(count * sizeof(*stages));
    begin_work(device, queue);
    /* A present waits for its semaphores alone, not for work that was submitted after them. */
    struct queue waiting = *queue;
    if (count && simulated())
        waiting.busy_until = now_ns();
    for (uint32_t i = 0; i < count; i++) {
        stages[i] = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
        if (simulated())
            gpu_wait_locked(device, &waiting, semaphores[i]);
    }
    VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .waitSemaphoreCount = count,
                          .pWaitSemaphores = semaphores, .pWaitDstStageMask = stages};
    device->next.QueueSubmit(queue->real, 1, &batch, fence);
    free(stages);
    return end_work(device, &waiting, fence);
}

static VkResult submit(VkQueue handle, uint32_t count, const VkSubmitInfo *batches, VkFence fence)
{
    struct device *device = object_of(handle);
    struct queue *queue = begin_work(device, queue_claim(device, handle));
    for (const VkSubmitInfo *batch = batches; simulated() && count && batch < batches + count;
         batch++) {
        for (uint32_t i = 0; i < batch->waitSemaphoreCount; i++)
            gpu_wait_locked(device, queue, batch->pWaitSemaphores[i]);
        for (uint32_t i = 0; i < batch->commandBufferCount; i++)
            gpu_run_locked(device, queue, batch->pCommandBuffers[i]);
        for (uint32_t i = 0; i < batch->signalSemaphoreCount; i++)
            gpu_signal_locked(device, (uint64_t)batch->pSignalSemaphores[i], queue->busy_until);
    }
    VkResult result = device->next.QueueSubmit(queue->real, count, batches, fence);
    end_work(device, queue, fence);
    queue_release(queue);
    return result;
}

static VkResult submit2(VkQueue handle, uint32_t count, const VkSubmitInfo2 *batches, VkFence fence)
{
    struct device *device = object_of(handle);
    struct queue *queue = begin_work(device, queue_claim(device, handle));
    for (const VkSubmitInfo2 *batch = batches; simulated() && count && batch < batches + count;
         batch++) {
        for (uint32_t i = 0; i < batch->waitSemaphoreInfoCount; i++)
            gpu_wait_locked(device, queue, batch->pWaitSemaphoreInfos[i].semaphore);
        for (uint32_t i = 0; i < batch->commandBufferInfoCount; i++)
            gpu_run_locked(device, queue, batch->pCommandBufferInfos[i].commandBuffer);
        for (uint32_t i = 0; i < batch->signalSemaphoreInfoCount; i++)
            gpu_signal_locked(device, (uint64_t)batch->pSignalSemaphoreInfos[i].semaphore,
                              queue->busy_until);
    }
    PFN_vkQueueSubmit2 next =
        device->next.QueueSubmit2 ? device->next.QueueSubmit2 : device->next.QueueSubmit2KHR;
    VkResult result = next(queue->real, count, batches, fence);
    end_work(device, queue, fence);
    queue_release(queue);
    return result;
}

static VkResult wait_queue_idle(VkQueue handle)
{
    struct device *device = object_of(handle);
    struct queue *queue = begin_work(device, queue_claim(device, handle));
    VkResult result = device->next.QueueWaitIdle(queue->real);
    sleep_until(end_work(device, queue, VK_NULL_HANDLE));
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
