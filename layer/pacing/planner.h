/*
 * PRESENTSCOPE_LOW_LATENCY: chooses when each frame starts. Plain functions; it starts zeroed.
 *
 * Results come some frames late. So each plan plays the frames since then forward, from their known
 * presents, and counts back from the first refresh that they leave free:
 *
 *     start ...... the most work to be expected ...... ready ... the screen's lead ... refresh
 *
 * If that start has passed, the frame starts at once, so no refresh is ever given up. The depth of
 * the queue is whatever follows: work that takes longer than a refresh overlaps with the next.
 * Where the GPU sets the rate, the work is to reach it just as it finishes the frame before.
 */
#ifndef PS_PACING_PLANNER_H
#define PS_PACING_PLANNER_H

#include "pacing/screen.h"
#include "pacing/workload.h"

#define PS_PLANNED_FRAMES 256

enum ps_vsync {
    PS_VSYNC_OFF,
    PS_VSYNC_ON,
    PS_VSYNC_HIDDEN, /* by another layer */
};

/* A frame that is about to be presented. */
struct ps_presenting {
    uint64_t number;
    int64_t start_ns; /* when it was let go, or was to be if that took longer */
    int64_t held_ns;  /* for how long the latest plan kept it from starting */
    int64_t begin_ns;
    struct ps_refresh refresh;
    enum ps_vsync vsync;
    double cap_ns; /* the period of --fps, or 0 */
};

struct ps_plan {
    enum ps_start_rule rule;
    const char *reason; /* why there is none; NULL too while the frames are only being watched */
    int64_t start_ns;   /* of the next frame. It may have passed */
    int64_t step_ns;    /* from there to each later start, for all that is known yet */
    int64_t unheld_ns;  /* from present to display, when such frames were left alone */
};

struct ps_planner {
    struct ps_screen screen;
    struct ps_workload load;
    struct ps_planned {
        uint64_t number;
        int64_t start_ns, held_ns, begin_ns;
        int64_t aim_ns; /* the refresh that it was started for, or 0 */
        enum ps_start_rule rule;
    } frames[PS_PLANNED_FRAMES];
    uint64_t learned;    /* the number of the newest result, plus 1 */
    int64_t interval_ns; /* what vsync and the cap give each frame, or 0 */
    double cap_ns;

    enum ps_start_rule rule; /* the one that suits the work, whether or not it is followed */
    struct ps_plan plan;
    int64_t aim_ns;
    double due_ns;      /* under a cap, that before it is rounded to a refresh */
    int64_t budget_ns;  /* from a start to its refresh */
    int64_t cushion_ns; /* how much early work is to reach the GPU, lest that run dry */
    int64_t probe_ns, probe_gap_ns;

    /* Each rule first leaves some frames alone, to know what it gains. */
    struct ps_baseline {
        unsigned count;
        int64_t latency_ns, shown_ns, first_shown_ns;
    } baselines[PS_START_RULES];

    /* The time that holding the app has cost it since then, and the rest that follows too much. */
    struct ps_audit {
        int64_t since_ns, lost_ns, rest_ns, until_ns;
    } audit;
};

/* Takes results in order. */
void ps_planner_learn(struct ps_planner *planner, const struct ps_result *result);

struct ps_plan ps_planner_plan(struct ps_planner *planner, const struct ps_presenting *frame);

#endif
