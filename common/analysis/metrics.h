/*
 * Every formula over a frame and its predecessors, so that all outputs agree. Results are in
 * nanoseconds, and NAN when the log lacks what they need. docs/metrics.md defines them.
 */
#ifndef PRESENTSCOPE_ANALYSIS_METRICS_H
#define PRESENTSCOPE_ANALYSIS_METRICS_H

#include "analysis/frame.h"

#define MOST_IN_FLIGHT 4 /* frames between present and screen */

typedef double frame_metric(struct span span, size_t index);

/* The index of the frame displayed before this one, or -1 if that is not known for certain. */
ptrdiff_t previous_displayed(struct span span, size_t index);

/* NAN unless the display has a fixed refresh. */
double in_refreshes(const struct frame *frame, double time);

static inline bool ps_is_whole_refreshes(double cycles)
{
    return cycles > 0.5 && fabs(cycles - round(cycles)) < 0.1;
}

/* Instants. */
frame_metric cpu_start;    /* the previous present's end, plus what the layer then held */
frame_metric marked_start; /* the start of its simulation, or else its reading of input */
frame_metric call_time;    /* the app called present, which the layer may then have held */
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

/* What a discarded frame used or answered is first seen in the next frame. */
frame_metric input_time;    /* the instant of the earliest event that the frame could use */
frame_metric response_time; /* and of the press that its pixels answered */
frame_metric input_latency, response_latency, simulation_latency; /* these end where latency does */
frame_metric input_to_present, response_to_present;
frame_metric all_input_to_photon, click_to_photon; /* as PresentMon: from the latest of each */
frame_metric simulation_time, submit_time, marked_time;

/* These five add up to the frame time. */
frame_metric app_time;
frame_metric compile_time;
frame_metric sync_time;
frame_metric blocked_time; /* in the previous present, in acquire and in present waits */
frame_metric held_time;    /* by the layer */

frame_metric held_if_any; /* the same, but absent where no hold was logged */
frame_metric gpu_busy;
frame_metric whole_gpu_busy; /* only if no batch went untimed */
frame_metric gpu_tail;   /* from present, or the previous image being ready, to this one being so */
frame_metric ready_wait; /* from ready to displayed */

/* Writes the values that exist to `values`, which has room for the span, and counts them. */
size_t collect(struct span span, frame_metric *metric, double *values);

/* Likewise: at each present, how many frames were on their way to the screen, itself included. */
size_t collect_queue_depths(struct span span, double *values);
size_t collect_target_errors(struct span span, double *values);

#endif
