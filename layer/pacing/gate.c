#include "pacing/gate.h"

#include "base/say.h"

#include <presentscope/samples.h>

#include <stdlib.h>
#include <string.h>

struct ps_gate *ps_gate_create(const struct ps_instance *instance)
{
    if (!ps_engine_translates(instance->engine))
        return NULL;
    struct ps_gate *gate = calloc(1, sizeof(*gate));
    if (gate)
        gate->signals_after_present = strcmp(instance->engine, "vkd3d") == 0;
    else
        ps_warn_out_of_memory();
    return gate;
}

static void add_deadline(struct ps_gate *gate, struct ps_queue *queue)
{
    if (queue->timeline_value)
        ps_deadlines_add(&gate->deadlines,
                         (struct ps_point){(uint64_t)queue->timeline, queue->timeline_value},
                         queue->deadline_ns);
    queue->deadline_ns = 0;
}

void ps_gate_submit(struct ps_device *device, VkQueue handle, uint32_t count,
                    const VkSubmitInfo2 *batches)
{
    struct ps_queue *queue = ps_queue_of(device, handle);
    if (!queue || count == 0 || batches[count - 1].signalSemaphoreInfoCount == 0)
        return;
    /* Both put the timeline last, and give a binary semaphore the value 0. */
    const VkSubmitInfo2 *batch = &batches[count - 1];
    const VkSemaphoreSubmitInfo *last =
        &batch->pSignalSemaphoreInfos[batch->signalSemaphoreInfoCount - 1];
    queue->timeline = last->semaphore;
    queue->timeline_value = last->value;
    if (queue->deadline_ns)
        add_deadline(device->gate, queue);
}

void ps_gate_present(struct ps_device *device, VkQueue handle, int64_t deadline_ns)
{
    struct ps_queue *queue = ps_queue_of(device, handle);
    if (!queue)
        return;
    atomic_store(&device->gate->presenter, pthread_self());
    queue->deadline_ns = deadline_ns;
    if (!device->gate->signals_after_present)
        add_deadline(device->gate, queue);
}

void ps_gate_hold(struct ps_gate *gate, const VkSemaphoreWaitInfo *info, int64_t begin_ns,
                  uint64_t timeout_ns)
{
    if (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT ||
        pthread_equal(atomic_load(&gate->presenter), pthread_self()))
        return;
    for (uint32_t i = 0; i < info->semaphoreCount; i++)
        ps_deadlines_hold(&gate->deadlines,
                          (struct ps_point){(uint64_t)info->pSemaphores[i], info->pValues[i]},
                          begin_ns, timeout_ns);
}
