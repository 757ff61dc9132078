/*
 * The one table of metrics and figures. Every output, the gates and the manual loop over it.
 *
 * A METRIC has a value for each frame, and a summary has its distribution. A row gives the id, the
 * summary's member, and then a struct metric. A figure is one number of a run, which can be given a
 * budget or be compared. It is a STATISTIC of a metric, or a FIGURE with a formula of its own; the
 * rest of such a row is a struct figure.
 */
#ifndef PRESENTSCOPE_ANALYSIS_TABLE_H
#define PRESENTSCOPE_ANALYSIS_TABLE_H

#include "analysis/metrics.h"

#include <string.h>

// clang-format off
#define METRICS_AND_FIGURES(METRIC, STATISTIC, FIGURE) \
    FIGURE(FPS, presented_rate, "fps", "min-fps", "Presented rate", "fps", \
        .higher_is_better = true, .weight = 8, .heading = "fps") \
    FIGURE(DISPLAYED_FPS, displayed_rate, "displayed_fps", "min-displayed-fps", "Displayed rate", \
        "fps", .higher_is_better = true, .weight = 1, .heading = "shown") \
    FIGURE(LOW_1, low_1, "low_1_fps", "min-low-1", "1% low", "fps", .higher_is_better = true, \
        .weight = 1, .heading = "1% low") \
    FIGURE(LOW_0_1, low_0_1, "low_0_1_fps", "min-low-0.1", "0.1% low", "fps", \
        .higher_is_better = true, .heading = "0.1% low") \
    STATISTIC(FRAME_TIME_P99, FRAME_TIME, p99, "frame_time_p99_ms", "max-frame-time-p99", \
        "p99 frame time", .weight = 1, .heading = "p99 ms") \
    STATISTIC(FRAME_TIME_MAX, FRAME_TIME, max, "frame_time_max_ms", "max-frame-time", \
        "Longest frame time") \
    \
    METRIC(LATENCY, latency, "latency_ms", "Latency", latency, .ends_at_display = true, \
        .plot = "Latency", .legend = "from present", .in_hud = "Present to screen", \
        .about = "From the app's present call to display, with any time that the layer held the " \
            "finished frame (`late_held_ns`). It leaves out input and the app's work") \
    STATISTIC(LATENCY_MEAN, LATENCY, mean, "latency_mean_ms", "max-latency-mean", "Mean latency", \
        .weight = 4, .heading = "latency") \
    STATISTIC(LATENCY_P50, LATENCY, p50, "latency_p50_ms", "max-latency-p50", "Median latency") \
    STATISTIC(LATENCY_P95, LATENCY, p95, "latency_p95_ms", "max-latency-p95", "p95 latency") \
    STATISTIC(LATENCY_P99, LATENCY, p99, "latency_p99_ms", "max-latency-p99", "p99 latency", \
        .weight = 1, .heading = "its p99") \
    STATISTIC(LATENCY_MAX, LATENCY, max, "latency_max_ms", "max-latency", "Longest latency") \
    \
    METRIC(FRAME_TIME, frame_time, "frame_time_ms", "Frame time", frame_time, \
        .plot = "Frame time", .legend = "between presents", \
        .about = "From the previous present to this one") \
    \
    METRIC(DISPLAY_INTERVAL, display_interval, "display_interval_ms", "Display interval", \
        display_interval, .plot = "Frame time", .legend = "on screen", \
        .about = "From the previous displayed frame's display to this one's: the time for which " \
            "that frame stayed on screen") \
    METRIC(ANIMATION_ERROR, animation_error, "animation_error_ms", "Animation error", \
        animation_error_size, \
        .about = "How far the time between two displayed frames' starts differs from the time " \
            "between their displays. With [latency markers](latency.md#latency-markers), a " \
            "frame starts when its simulation does") \
    \
    METRIC(HELD_TIME, held_time, "held_ms", "Held by the layer", held_if_any, .parent = "pacing", \
        .needs = FIELD_BIT(HELD) | FIELD_BIT(WAIT_HELD), .in_trace = "held_ms", \
        .about = "The time for which the frame cap or the queue limit held the app") \
    METRIC(TARGET_ERROR, target_error, "target_error_ms", "Error against target", \
        .collect = collect_target_errors, .parent = "pacing", .needs = FIELD_BIT(TARGET), \
        .about = "How late the frame was against its [target](#targets)") \
    METRIC(QUEUE_DEPTH, queue_depth, "queue_depth", "Queue depth", \
        .collect = collect_queue_depths, .is_count = true, \
        .about = "At each present, the frames presented and not yet displayed, itself included") \
    \
    METRIC(RESPONSE_LATENCY, response_latency, "response_latency_ms", "Response latency", \
        response_latency, .needs = FIELD_BIT(RESPONSE_TO), .ends_at_display = true, \
        .plot = "Latency", .legend = "from a press to its response", \
        .about = "From a press to the display of the frame whose [pixels answered " \
            "it](latency.md#measure-input-lag)") \
    STATISTIC(RESPONSE_LATENCY_MEAN, RESPONSE_LATENCY, mean, "response_latency_mean_ms", \
        "max-response-latency-mean", "Mean response latency", .weight = 4, .heading = "response") \
    STATISTIC(RESPONSE_LATENCY_P99, RESPONSE_LATENCY, p99, "response_latency_p99_ms", \
        "max-response-latency-p99", "p99 response latency") \
    METRIC(RESPONSE_TO_PRESENT, response_to_present, "response_to_present_ms", \
        "Response to present", response_to_present, .needs = FIELD_BIT(RESPONSE_TO), \
        .stands_in = true, .about = "The same up to the present, which needs no display times") \
    \
    METRIC(INPUT_LATENCY, input_latency, "input_latency_ms", "Input latency", input_latency, \
        .needs = FIELD_BIT(INPUT), .ends_at_display = true, .plot = "Latency", \
        .legend = "from input", .in_hud = "Input to screen", \
        .about = "From the earliest [input event](latency.md#measure-input-lag) that the frame " \
            "could use to its display. Without latency markers it is given as \"at least\"") \
    STATISTIC(INPUT_LATENCY_MEAN, INPUT_LATENCY, mean, "input_latency_mean_ms", \
        "max-input-latency-mean", "Mean input latency", .weight = 2, .heading = "input") \
    STATISTIC(INPUT_LATENCY_P99, INPUT_LATENCY, p99, "input_latency_p99_ms", \
        "max-input-latency-p99", "p99 input latency") \
    METRIC(INPUT_TO_PRESENT, input_to_present, "input_to_present_ms", "Input to present", \
        input_to_present, .needs = FIELD_BIT(INPUT), .stands_in = true, \
        .about = "The same up to the present") \
    \
    METRIC(SIMULATION_LATENCY, simulation_latency, "simulation_latency_ms", "Simulation latency", \
        simulation_latency, .needs = FIELD_BIT(SIMULATION_BEGIN) | FIELD_BIT(INPUT_SAMPLE), \
        .ends_at_display = true, \
        .about = "From the frame's start, by the app's [markers](latency.md#latency-markers), " \
            "to its display") \
    STATISTIC(SIMULATION_LATENCY_MEAN, SIMULATION_LATENCY, mean, "simulation_latency_mean_ms", \
        "max-simulation-latency-mean", "Mean simulation latency", .weight = 1, \
        .heading = "simulation") \
    METRIC(MARKED_TIME, marked_time, "marked_cpu_time_ms", "Marked time", marked_time, \
        .needs = FIELD_BIT(SIMULATION_BEGIN), \
        .about = "Simulation and submit time together. Time in which both ran counts once") \
    STATISTIC(MARKED_TIME, MARKED_TIME, mean, "marked_cpu_time_mean_ms", \
        "max-marked-cpu-time-mean", "Mean marked time", .weight = 1, .heading = "marked ms") \
    METRIC(SIMULATION_TIME, simulation_time, "simulation_time_ms", "Simulation time", \
        simulation_time, .needs = FIELD_BIT(SIMULATION_BEGIN), \
        .about = "Between the frame's two simulation markers") \
    METRIC(SUBMIT_TIME, submit_time, "submit_time_ms", "Submit time", submit_time, \
        .needs = FIELD_BIT(SUBMIT_BEGIN), .about = "Between its two submit markers") \
    \
    METRIC(APP_TIME, app_time, "cpu_time_ms", "App time", app_time, .in_trace = "cpu_ms", \
        .about = "Frame time less the time in present, acquire and present waits, fence and idle " \
            "waits, pipeline creation, and the layer's holds. The app may have worked or slept. " \
            "Without `--stalls`, waits and pipeline creation count too") \
    STATISTIC(APP_TIME, APP_TIME, mean, "app_time_mean_ms", "max-app-time-mean", "Mean app time", \
        .weight = 1, .negligible = 0.5, .heading = "app ms") \
    FIGURE(CPU_TIME, busiest_thread_time, "cpu_work_ms", "max-cpu-work", \
        "Busiest thread's CPU time", "ms", .weight = 1, .negligible = 0.5, .heading = "CPU ms") \
    \
    METRIC(GPU_TIME, gpu_time, "gpu_time_ms", "GPU time", gpu_busy, .needs = FIELD_BIT(GPU_BUSY), \
        .about = "`gpu_busy_ns`. With `gpu_untimed` batches it is a lower bound, and that frame's " \
            "GPU time is no evidence for a hitch. If over 1% of the frames are like that, the " \
            "run's GPU time is given as \"at least\"") \
    STATISTIC(GPU_TIME, GPU_TIME, mean, "gpu_time_mean_ms", "max-gpu-time-mean", "Mean GPU time", \
        .weight = 1, .heading = "GPU ms") \
    \
    FIGURE(DISCARDED, discarded_percent, "discarded_percent", "max-discarded", "Discarded frames", \
        "%", .weight = 1, .negligible = 1, .is_count = true, .heading = "disc. %") \
    FIGURE(HITCHES, slow_frames, "hitches", "max-hitches", "Slow frames in hitches", NULL) \
    FIGURE(HITCH_RATE, slow_frame_rate, "hitches_per_minute", "max-hitch-rate", "Hitch rate", \
        "a minute", .weight = 1, .negligible = 1, .is_count = true, .depends_on_series = true, \
        .heading = "hitch/min") \
    FIGURE(HITCH_TIME, lost_time, "hitch_lost_ms", "max-hitch-time", "Time lost to hitches", "ms") \
    FIGURE(HITCH_TIME_RATE, lost_time_rate, "hitch_lost_ms_per_minute", "max-hitch-time-rate", \
        "Rate of lost time", "ms a minute", .weight = 1, .negligible = 100, \
        .is_count = true, .depends_on_series = true, .heading = "lost ms/min") \
    FIGURE(IDLE, idle_percent, "idle_percent", "max-idle", "Idle time", "%") \
    FIGURE(MISSED_TARGETS, missed_targets, "missed_targets", "max-missed-targets", \
        "Missed targets", NULL) \
    FIGURE(UNKNOWN, unknown_frames, "unknown", "max-unknown", "Unknown frames", NULL) \
    FIGURE(LOST, lost_frames, "lost", "max-lost", "Lost frames", NULL)
// clang-format on

#define NO_ROW(...)
#define FIELD_BIT(field) (UINT64_C(1) << (field))

enum metric_id {
#define METRIC_ID(id, ...) METRIC_##id,
    METRICS_AND_FIGURES(METRIC_ID, NO_ROW, NO_ROW) METRIC_COUNT,
};

struct metric {
    const char *key; /* in JSON */
    const char *label;
    frame_metric *of;
    size_t (*collect)(struct span span, double *values); /* or this, if it takes the whole span */
    uint64_t needs;       /* it is absent unless some frame has one of these fields; or 0 */
    bool is_count;        /* and not a time. Tables of times leave it out */
    bool ends_at_display; /* so it is only as good as the display times */
    bool stands_in;       /* tables show it only where the metric before it is absent */

    /* Where it shows beside the tables and the JSON, and under which name; or NULL. */
    const char *plot, *legend, *in_hud, *in_trace;
    const char *parent; /* the JSON object that holds it, if not the summary's own */
    const char *about;  /* for the manual */
};

extern const struct metric metrics[METRIC_COUNT];

/* The metric that a plot is named after also gets a histogram, and a plot in `top`. */
static inline bool leads_plot(enum metric_id id)
{
    return metrics[id].plot && strcmp(metrics[id].plot, metrics[id].label) == 0;
}

#endif
