/*
 * Assigns timed batches to frames. Plain data: one thread at a time.
 *
 * The order of submission cannot do it, since some apps submit the next frame's work before they
 * present this one. A frame's image is ready when one known batch ends, and the frame is given
 * every batch, on any queue, that ends after the previous frame's did and no later than its own:
 *
 *     graphics   [ 1 ][ 3, ready ]  [ 4 ][ 6, ready ]
 *     compute      [ 2 ]       [   5   ]
 *     frames     |-- 1, 2, 3 ----|--- 4, 5, 6 ------|
 */
#ifndef PS_GPU_TIMELINE_H
#define PS_GPU_TIMELINE_H

#include "core/frame.h"

#define PS_TIMELINE_BATCHES 4096

struct ps_batch {
    uint64_t number;
    const void *queue;
    int64_t submitted_ns;
    struct ps_span span; /* empty if its times could not be had */
    int32_t error_ns;
};

struct ps_timeline {
    uint64_t newest;
    struct ps_batch batches[PS_TIMELINE_BATCHES]; /* by number */
    struct ps_span scratch[PS_TIMELINE_BATCHES];
};

void ps_timeline_add(struct ps_timeline *timeline, const struct ps_batch *batch);

/* Returns false, with a reason in `work`, while the frame's last batch has yet to be added. */
bool ps_timeline_frame(struct ps_timeline *timeline, const struct ps_batch_range *range,
                       struct ps_gpu_work *work);

#endif
