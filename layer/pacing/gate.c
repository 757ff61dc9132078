#include "pacing/gate.h"

#include <stdlib.h>

/* What a queue signalled last, and a deadline that is for its next signal. */
struct queue {
    struct ps_point signalled;
    struct ps_deadline deadline; /* without a key, there is none */
};

static struct queue *queue_of(struct ps_device *device, VkQueue handle)
{
    return ps_queue_state(device, ps_queue_of(device, handle), &ps_gate_feature);
}

static void add_deadline(struct ps_gate *gate, struct queue *queue)
{
    if (queue->signalled.value)
        ps_deadlines_add(&gate->deadlines, queue->signalled, queue->deadline);
    queue->deadline.key = 0;
}

static VkResult VKAPI_CALL gated_QueueSubmit2(VkQueue handle, uint32_t count,
                                              const VkSubmitInfo2 *batches, VkFence fence)
{
    struct ps_device *device = ps_device_of(handle);
    struct ps_gate *gate = ps_device_state(device, &ps_gate_feature);
    struct queue *queue = queue_of(device, handle);
    if (queue && count && batches[count - 1].signalSemaphoreInfoCount) {
        /* Both put the timeline last, and give a binary semaphore the value 0. */
        const VkSubmitInfo2 *batch = &batches[count - 1];
        const VkSemaphoreSubmitInfo *last =
            &batch->pSignalSemaphoreInfos[batch->signalSemaphoreInfoCount - 1];
        queue->signalled = (struct ps_point){(uint64_t)last->semaphore, last->value};
        if (queue->deadline.key)
            add_deadline(gate, queue);
    }
    return gate->next.QueueSubmit2(handle, count, batches, fence);
}

void ps_gate_present(struct ps_gate *gate, struct ps_device *device, VkQueue handle,
                     struct ps_deadline deadline)
{
    struct queue *queue = queue_of(device, handle);
    if (!queue)
        return;
    atomic_store(&gate->presenter, pthread_self());
    queue->deadline = deadline;
    if (!device->quirks.engine_signals_after_present)
        add_deadline(gate, queue);
}

static VkResult VKAPI_CALL gated_WaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo *info,
                                                uint64_t timeout)
{
    struct ps_gate *gate = ps_device_state(ps_device_of(device), &ps_gate_feature);
    int64_t begin_ns = ps_now();
    VkResult result = gate->next.WaitSemaphores(device, info, timeout);
    if (result != VK_SUCCESS || info->flags & VK_SEMAPHORE_WAIT_ANY_BIT ||
        pthread_equal(atomic_load(&gate->presenter), pthread_self()))
        return result;
    for (uint32_t i = 0; i < info->semaphoreCount; i++)
        ps_deadlines_hold(&gate->deadlines,
                          (struct ps_point){(uint64_t)info->pSemaphores[i], info->pValues[i]},
                          begin_ns, timeout);
    return result;
}

static void *attach(struct ps_device *device)
{
    bool is_needed =
        device->quirks.engine_translates && ps_may_cap(ps_settings_of(device->runtime));
    struct ps_gate *gate = is_needed ? ps_new_state(sizeof(*gate)) : NULL;
    if (gate) {
        gate->next = device->hooked;
        PS_HOOK(device, QueueSubmit2, gated_QueueSubmit2);
        PS_HOOK(device, WaitSemaphores, gated_WaitSemaphores);
    }
    return gate;
}

const struct ps_feature ps_gate_feature = {
    .attach = attach,
    .starts_asleep = true,
    .free_device = free,
    .queue_size = sizeof(struct queue),
};
