/*
 * The cap's hold on a game that runs through DXVK or vkd3d-proton.
 *
 * They present from a thread of their own while the game already makes its next frame, which a
 * hold in the present would age by a period. What lets the game start a frame is another thread,
 * which waits for an earlier one: with a present wait where it can, and otherwise for a timeline
 * semaphore. DXVK signals that in its last submission before the present, and vkd3d-proton in its
 * first one after. The gate holds that wait, which is where their own limiters sleep too.
 *
 * The device owns its gate. A queue's part belongs to the thread that may use the queue.
 */
#ifndef PS_PACING_GATE_H
#define PS_PACING_GATE_H

#include "driver/device.h"
#include "pacing/deadlines.h"

struct ps_gate {
    struct ps_deadlines deadlines;
    _Atomic pthread_t presenter; /* whose own waits are not held */
    bool signals_after_present;
};

/* Returns NULL for an app that uses neither, and when out of memory. Release it with free(). */
struct ps_gate *ps_gate_create(const struct ps_instance *instance);

/* Before the driver's vkQueueSubmit2. */
void ps_gate_submit(struct ps_device *device, VkQueue handle, uint32_t count,
                    const VkSubmitInfo2 *batches);

/* Before the driver's present, whose frame has this deadline. */
void ps_gate_present(struct ps_device *device, VkQueue handle, int64_t deadline_ns);

/* After a vkWaitSemaphores that has succeeded. Any thread. */
void ps_gate_hold(struct ps_gate *gate, const VkSemaphoreWaitInfo *info, int64_t begin_ns,
                  uint64_t timeout_ns);

#endif
