/*
 * PRESENTSCOPE_FPS: gives each present its target, by the best method that proves to hold the rate.
 * It belongs to the presenting thread.
 */
#ifndef PS_PACING_CAP_H
#define PS_PACING_CAP_H

#include "driver/present.h"
#include "pacing/grid.h"

struct ps_cap {
    struct ps_feedback *feedback;     /* the track's; NULL without one */
    struct ps_grid grid, grid_before; /* the latest present */
    struct ps_pacing pacing;
    bool is_published;

    /* Methods that have missed the rate get another chance when it or the mode changes. */
    VkPresentModeKHR mode;
    unsigned failed;
    const char *failure;

    /* The app's own targets: when it last gave one, and its last instant, on its own clock. */
    int64_t app_target_ns;
    uint64_t app_instant;
    unsigned app_long_steps; /* how many in a row lay more than a refresh after the one before */
    bool app_is_faster;      /* than the cap. It stays set, as an app that we hold seems slower */

    int64_t top_refresh_ns; /* what FPS=auto stays under */
    unsigned uneven_presents;
};

/* Whether an app that last did something then is taken to be still at it. */
static inline bool ps_is_habit(const struct ps_cap *cap, int64_t last_ns, int64_t now_ns)
{
    return last_ns && now_ns - last_ns < PS_SECOND + cap->pacing.period_ns;
}

void ps_cap_plan(struct ps_cap *cap, struct ps_present *present);

/* The latest present has failed, so the next one takes its place on the grid. */
static inline void ps_cap_take_back(struct ps_cap *cap)
{
    cap->grid = cap->grid_before;
}

#endif
