/* The figures of analysis/table.h: the numbers that can be given a budget or be compared. */
#ifndef PRESENTSCOPE_JUDGING_FIGURES_H
#define PRESENTSCOPE_JUDGING_FIGURES_H

#include "log/log.h"

enum figure_id {
#define FIGURE_ID(id, ...) FIGURE_##id,
    METRICS_AND_FIGURES(NO_ROW, FIGURE_ID, FIGURE_ID) FIGURE_COUNT,
};

struct figure {
    const char *key;    /* in JSON */
    const char *budget; /* check's flag */
    const char *label;
    const char *unit;    /* NULL for a count */
    const char *heading; /* of its column in a comparison, short enough for a terminal; or NULL */
    bool higher_is_better;
    bool depends_on_series; /* from display intervals, it cannot be held against frame times */

    /* Its formula; or else a statistic, as an offset in the distribution of a metric. */
    double (*value)(const struct summary *summary);
    enum metric_id metric;
    size_t statistic;

    /*
     * Its part of a comparison's chance of a false alarm. Maxima and counts have none and are not
     * compared: they grow with a run's length.
     */
    double weight;
    double negligible; /* for a figure that is often near 0, a change that matters to nobody */
    bool is_count;     /* of rare events, so it is often 0 and varies widely by chance */
};

extern const struct figure figures[FIGURE_COUNT];

bool higher_is_better(enum figure_id id);
bool is_compared(enum figure_id id);
bool depends_on_stage(enum figure_id id);
bool is_tail(enum figure_id id); /* it rests on the slowest 1% of the frames */

/* What a figure of one run rests on. */
struct basis {
    size_t count, fewest; /* its samples, and how many it takes to speak of that figure at all */
    size_t due;           /* how many frames should have given one, or 0 */
    bool is_lower_bound;
};

struct basis basis_of(const struct summary *summary, enum figure_id id);
bool covers_few_frames(struct basis basis);

/* A figure that is not sound can show a failure, but not that all is well. */
bool is_sound(struct basis basis);

/* In each figure's unit; NAN where it was not measured. */
void figure_values(const struct summary *summary, double values[FIGURE_COUNT]);

/* Likewise if what was taken for loading was play. More stalls can make it seem so. */
void values_with_loading(const struct summary *summary, double values[FIGURE_COUNT]);

/* Changes `values` to the worst that the gaps in the log's knowledge allow. */
void assume_the_worst(const struct summary *summary, double values[FIGURE_COUNT]);

#endif
