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

    /* Its formula; or else a statistic, as an offset in the distribution of a metric. */
    double (*value)(const struct summary *summary);
    enum metric_id metric;
    size_t statistic;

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
