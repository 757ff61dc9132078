/* The single numbers that can be given a budget or compared between runs. */
#ifndef PRESENTSCOPE_JUDGING_FIGURES_H
#define PRESENTSCOPE_JUDGING_FIGURES_H

#include "log/log.h"

enum figure_id {
    FIGURE_LATENCY_MEAN,
    FIGURE_LATENCY_P50,
    FIGURE_LATENCY_P95,
    FIGURE_LATENCY_P99,
    FIGURE_LATENCY_MAX,
    FIGURE_RESPONSE_LATENCY_MEAN,
    FIGURE_RESPONSE_LATENCY_P99,
    FIGURE_INPUT_LATENCY_MEAN,
    FIGURE_INPUT_LATENCY_P99,
    FIGURE_SIMULATION_LATENCY_MEAN,
    FIGURE_FPS,
    FIGURE_DISPLAYED_FPS,
    FIGURE_LOW_1,
    FIGURE_LOW_0_1,
    FIGURE_FRAME_TIME_P99,
    FIGURE_FRAME_TIME_MAX,
    FIGURE_GPU_TIME,
    FIGURE_MARKED_CPU_TIME,
    FIGURE_DISCARDED,
    FIGURE_HITCHES,
    FIGURE_HITCH_RATE,
    FIGURE_MISSED_TARGETS,
    FIGURE_UNKNOWN,
    FIGURE_LOST,
    FIGURE_COUNT,
};

struct figure {
    const char *key;    /* in JSON */
    const char *budget; /* check's flag; "min-" where more is better */
    const char *label;
    const char *unit; /* NULL for a count */

    /*
     * Its part of a comparison's chance of a false alarm. Maxima and counts have none and are not
     * compared: they grow with a run's length.
     */
    double weight;
    double negligible; /* for a figure that is often 0, a change that matters to nobody */
};

extern const struct figure figures[FIGURE_COUNT];

bool higher_is_better(enum figure_id id);
bool is_compared(enum figure_id id);
bool depends_on_stage(enum figure_id id);

/* In each figure's unit; NAN where it was not measured. */
void figure_values(const struct summary *summary, double values[FIGURE_COUNT]);

/* Changes `values` to the worst that the gaps in the log's knowledge allow. */
void assume_the_worst(const struct summary *summary, double values[FIGURE_COUNT]);

#endif
