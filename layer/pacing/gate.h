/*
 * Pacing's hold on a game that runs through DXVK or vkd3d-proton.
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
    struct ps_device_calls next;
};

/* It attaches only under those two, and its state is a struct ps_gate. */
extern const struct ps_feature ps_gate_feature;

/* Before the driver's present, whose frame has this deadline. */
void ps_gate_present(struct ps_gate *gate, struct ps_device *device, VkQueue handle,
                     struct ps_deadline deadline);

#endif
