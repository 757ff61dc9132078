/*
 * Latency from input, at the three levels of docs/input.md, and what the app's markers tell. As in
 * metrics.h, results are in nanoseconds, and NAN when the log lacks what they need.
 */
#ifndef PRESENTSCOPE_ANALYSIS_INPUT_H
#define PRESENTSCOPE_ANALYSIS_INPUT_H

#include "analysis/metrics.h"
#include "analysis/statistics.h"

/* Instants. What a discarded frame used or answered is first seen in the next frame. */
frame_metric input_time;    /* the earliest event that the frame could use */
frame_metric response_time; /* the press that its pixels answered */

/* Each ends where the frame's own latency does. */
frame_metric input_latency;
frame_metric response_latency;
frame_metric simulation_latency; /* from the start of the frame, by the app's markers */

/* As PresentMon has them: from the latest event, and from the latest click. */
frame_metric all_input_to_photon;
frame_metric click_to_photon;

/* The input figures of a span. */
struct input_figures {
    struct distribution latency, response_latency, simulation_latency;
    struct distribution to_present, response_to_present; /* these need no display times */
    struct distribution simulation_time, submit_time, marked_cpu_time;
    double error;   /* the largest of any event's time */
    size_t presses; /* frames that were the first able to use one */
    bool is_marked; /* markers, and not presents, tied most events to their frames */

    /* From the presses that were answered if there are any, and else from all input. */
    double budget[BUDGET_PART_COUNT];
};

/* `scratch` has room for a value of each frame. */
struct input_figures measure_input(struct span span, double *scratch);

#endif
