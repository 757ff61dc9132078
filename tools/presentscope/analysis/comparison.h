/* Differences between two sets of runs, with confidence intervals. */
#ifndef PRESENTSCOPE_ANALYSIS_COMPARISON_H
#define PRESENTSCOPE_ANALYSIS_COMPARISON_H

#include "analysis/figures.h"

#define CONFIDENCE 0.95

/* A value's variance towards each side; NAN when the run is too short to tell. */
struct doubt {
    double better, worse;
};

/* What is kept of a run, so that its frames can be freed. */
struct run {
    double values[FIGURE_COUNT];
    struct doubt doubts[FIGURE_COUNT];
    enum ps_stage stage;
    bool mixed_stages, follows_display;
};

/* Starts zeroed. The caller frees `runs`. */
struct side {
    struct run *runs;
    size_t count;
};

void side_add(struct side *side, const struct summary *summary);

enum outcome {
    OUTCOME_NOT_MEASURED, /* on one side or both */
    OUTCOME_NOT_COMPARABLE,
    OUTCOME_TOO_SHORT,
    OUTCOME_UNCLEAR,
    OUTCOME_BETTER, /* B is */
    OUTCOME_WORSE,
    OUTCOME_COUNT,
};

struct difference {
    double a, b;
    double low, high; /* bounds of b - a, which hold for all compared figures at once */
    enum outcome outcome;
};

/* Fills in the figures that are `compared`; the others are OUTCOME_NOT_MEASURED. */
void compare_sides(const struct side *a, const struct side *b,
                   struct difference differences[FIGURE_COUNT]);

bool stages_differ(const struct side *a, const struct side *b);

#endif
