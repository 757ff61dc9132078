/* Runs and groups of runs: what is kept of a log, so that its frames can be freed. */
#ifndef PRESENTSCOPE_JUDGING_RUNS_H
#define PRESENTSCOPE_JUDGING_RUNS_H

#include "judging/figures.h"

#define SECTIONS 8 /* into which a run is cut to see how sure its figures are */

/* A value's variance towards each side; NAN when the run is too short to tell. */
struct doubt {
    double better, worse;
};

struct run {
    char *name, *path, *app; /* printable; NULL until whoever loads the run sets them */
    size_t log_index;        /* in the order of loading */
    size_t frames;
    double duration, loading; /* the latter is left out of all the rest */
    double between_stalls;    /* the part of the loading that may have been play */
    enum run_end ended;       /* set by whoever loads the run */
    double values[FIGURE_COUNT];
    struct doubt doubts[FIGURE_COUNT];
    struct doubt by_chance[FIGURE_COUNT]; /* the part that comes from counting a few rare frames */
    double steps[FIGURE_COUNT];           /* what one small hitch more would add */
    struct basis bases[FIGURE_COUNT];
    struct {
        double low_1, low_0_1;
        struct doubt doubt, by_chance; /* of the 1% low */
    } presented;                       /* for when another run has no display times */
    enum ps_stage stage;
    bool mixed_stages, latency_is_estimate, follows_display, has_long_gap, input_is_marked, sampled;
};

/* Starts zeroed, and owns its runs and names. */
struct group {
    char *name;
    struct run *runs;
    size_t count, left_out; /* those that are left out follow the others in `runs` */
};

/* The result is valid until the next run is added. */
struct run *group_add(struct group *group, const struct summary *summary);

/* Makes its lows those of its presents. */
void use_presented_lows(struct run *run);

/* Those that have far fewer frames and seconds than most. No run can be added afterwards. */
void leave_out_short_runs(struct group *group);

/* NAN unless every run measured the figure. */
double group_mean(const struct group *group, enum figure_id id);

/* Some of its runs have the figure and some do not, which leaves the group without a mean. */
bool is_partly_measured(const struct group *group, enum figure_id id);

void group_finish(struct group *group);

#endif
