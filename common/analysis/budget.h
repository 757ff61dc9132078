/* Where a frame's time goes on its way to the screen. */
#ifndef PRESENTSCOPE_ANALYSIS_BUDGET_H
#define PRESENTSCOPE_ANALYSIS_BUDGET_H

#include "analysis/metrics.h"

/* The parts after BUDGET_APP add up to the frame's latency. */
enum budget_part {
    BUDGET_INPUT, /* these two take the place of BUDGET_APP in a budget that starts at input */
    BUDGET_TO_PRESENT,
    BUDGET_APP,
    BUDGET_GPU_WAIT,
    BUDGET_GPU,
    BUDGET_GPU_AND_QUEUE, /* in place of its neighbours when the ready time is not known */
    BUDGET_QUEUE,
    BUDGET_SCANOUT,
    BUDGET_PART_COUNT,
};

/*
 * The mean of each part over the frames that have a latency; NAN if none has that part. If most of
 * them have a ready time the others are left out, and otherwise no ready time is used. With
 * `since`, the budget starts at that instant, and is of the frames that have one.
 */
void mean_budget(struct span span, frame_metric *since, double parts[BUDGET_PART_COUNT]);

#endif
