/* Differences between groups of runs, with confidence intervals. docs/metrics.md has the method. */
#ifndef PRESENTSCOPE_JUDGING_COMPARISON_H
#define PRESENTSCOPE_JUDGING_COMPARISON_H

#include "judging/runs.h"

#define CONFIDENCE 0.95
#define USUAL_TOLERANCE_PERCENT 5
#define MOST_MORE_RUNS 100
#define USUAL_MOST_RUNS 12 /* of a benchmark that is_settled() does not stop */

/* What the interval says. */
enum outcome {
    OUTCOME_NOT_MEASURED, /* on one side or both */
    OUTCOME_NOT_COMPARABLE,
    OUTCOME_TOO_SHORT,
    OUTCOME_UNCLEAR,
    OUTCOME_BETTER, /* B is */
    OUTCOME_WORSE,
    OUTCOME_COUNT,
};

/* What may be concluded, given the tolerance. Of two, the later one speaks for both. */
enum finding {
    FINDING_NONE, /* not measured, or not comparable */
    FINDING_SAME, /* a change beyond the tolerance is ruled out */
    FINDING_INCONCLUSIVE,
    FINDING_BETTER,
    FINDING_WORSE,
    FINDING_COUNT,
};

/* What a gate makes of a figure. Of two, the later one speaks for both. */
enum result {
    RESULT_PASSED,
    RESULT_INCONCLUSIVE,
    RESULT_FAILED,
    RESULT_COUNT,
};

struct rules {
    double tolerance;   /* in percent of A */
    size_t comparisons; /* how many share the chance of a false alarm */
};

struct difference {
    double a, b;      /* the groups' means, which every figure has */
    double low, high; /* bounds of b - a, which hold for all compared figures at once */
    enum outcome outcome;
    enum finding finding;
    /* If inconclusive, about how many runs A and B each lack; INFINITY past MOST_MORE_RUNS. */
    double more_runs[2];

    /* Where the figures can be compared. */
    enum result result;
    const struct run *outlier; /* the run of B that alone gave that result, or NULL */
};

/* Figures that are not compared are OUTCOME_NOT_MEASURED. */
void compare_groups(const struct group *a, const struct group *b, struct rules rules,
                    struct difference differences[FIGURE_COUNT]);

/* `change` in percent of A, or NAN where A is 0. */
double percent_of(const struct difference *difference, double change);

bool stages_differ(const struct group *a, const struct group *b);

/* Groups, each after the first set against the first. It owns both arrays. */
struct comparison {
    struct group *groups;
    struct difference (*differences)[FIGURE_COUNT]; /* for each group; the first has only means */
    size_t count;
    double tolerance;
    enum low_method method;
    bool simulated;
};

/* Works out `differences` from the rest. */
void comparison_judge(struct comparison *comparison);

/*
 * Whether a benchmark may stop adding runs. It can be asked after each round, and the intervals
 * that comparison_judge() then gives still hold as often as they claim.
 */
bool is_settled(const struct comparison *comparison);

/* The finding that speaks for all of a group's figures. */
enum finding overall_finding(const struct difference differences[FIGURE_COUNT]);

void comparison_finish(struct comparison *comparison);

#endif
