/*
 * Every formula over a frame and its predecessors, so that all outputs agree. Results are in
 * nanoseconds, and NAN when the log lacks what they need. docs/metrics.md defines them.
 */
#ifndef PRESENTSCOPE_ANALYSIS_METRICS_H
#define PRESENTSCOPE_ANALYSIS_METRICS_H

#include "analysis/frame.h"

#include <presentscope/bound.h>

#define MOST_IN_FLIGHT 4 /* frames between present and screen */

typedef double frame_metric(struct span span, size_t index);

/* The index of the frame displayed before this one, or -1 if that is not known for certain. */
ptrdiff_t previous_displayed(struct span span, size_t index);

/* Instants. */
frame_metric cpu_start;    /* the previous present's end, plus what the layer then held */
frame_metric marked_start; /* the start of its simulation, or else its reading of input */
frame_metric ready_time;   /* the GPU had finished the image */
frame_metric display_time; /* never an estimate */

frame_metric latency;
frame_metric frame_time;       /* between presents */
frame_metric display_interval; /* between displayed frames */
frame_metric animation_error;  /* signed */
frame_metric animation_error_size;
frame_metric target_error;   /* late is positive */
frame_metric target_overrun; /* above 0 for a missed target */
frame_metric refreshes;      /* the display interval, counted in fixed refreshes */

/* These five add up to the frame time. */
frame_metric cpu_time;
frame_metric compile_time;
frame_metric sync_time;
frame_metric blocked_time; /* in the previous present, in acquire and in present waits */
frame_metric held_time;    /* by the layer */

frame_metric gpu_busy;
frame_metric whole_gpu_busy; /* only if no batch went untimed */
frame_metric gpu_tail;   /* from present, or the previous image being ready, to this one being so */
frame_metric ready_wait; /* from ready to displayed */

/* The latency budget. The parts after BUDGET_CPU add up to the frame's latency. */
enum budget_part {
    BUDGET_INPUT, /* these two take the place of BUDGET_CPU in a budget that starts at input */
    BUDGET_APP,
    BUDGET_CPU,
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

/* Writes the values that exist to `values`, which has room for the span, and counts them. */
size_t collect(struct span span, frame_metric *metric, double *values);

/* Likewise: at each present, how many frames were on their way to the screen, itself included. */
size_t collect_queue_depths(struct span span, double *values);

#endif
