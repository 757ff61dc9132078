/*
 * Decides when each paced frame is due. Plain functions on the caller's data.
 *
 * Targets step by the period from the previous target, never from the clock, so that the app's
 * jitter does not reach them. At 30 fps on 60 Hz, with refreshes at 100.0, 116.7, 133.3 ms...:
 *
 *     presented at   70     76     101    260 (after a stall)
 *     target         100.0  133.3  166.7  283.3 (the grid starts afresh)
 */
#ifndef PS_PACING_GRID_H
#define PS_PACING_GRID_H

#include "pacing/feedback.h"

struct ps_grid {
    double period_ns;
    uint32_t images;  /* the swapchain's, which bound how far the app can run ahead */
    int64_t last_ns;  /* the previous target, or 0 */
    double carry_ns;  /* what rounding has left over */
    int64_t slack_ns; /* how early the previous present came for its deadline */

    /* The targets lie further ahead than a driver that honours them would allow. */
    bool has_run_ahead;

    /*
     * The grid is shifted onto the refreshes. If frames are then as far off as before, the display
     * follows the targets: its refresh is variable, and more shifts would only bend the rate.
     */
    int64_t refresh_ns, shifted_ns;
    bool is_shift_untested, display_follows;
};

/* The number of refreshes that the period spans, or 0 if that is not a whole number. */
int64_t ps_grid_cycles(const struct ps_grid *grid, struct ps_refresh refresh);

/* The instant at which to show the next frame. It is never more than a few periods away. */
int64_t ps_grid_next_instant(struct ps_grid *grid, int64_t now_ns, struct ps_refresh refresh,
                             struct ps_shown recent);

/* How long to show the previous frame. On a fixed refresh these average out to the period. */
int64_t ps_grid_next_duration(struct ps_grid *grid, int64_t now_ns, struct ps_refresh refresh);

/* How much earlier to ask for either, where a driver takes a target to mean "not before". */
int64_t ps_grid_margin(const struct ps_grid *grid, struct ps_refresh refresh, bool is_duration);

/* The instant until which to hold the app after a present. */
int64_t ps_grid_next_deadline(struct ps_grid *grid, int64_t now_ns);

/* The instant until which to hold the present itself. */
int64_t ps_grid_next_present(struct ps_grid *grid, int64_t now_ns);

/* The same for a period of whole refreshes, early in one, and so clear of a compositor's deadline.
 */
int64_t ps_grid_next_present_in_step(struct ps_grid *grid, int64_t now_ns,
                                     struct ps_refresh refresh, struct ps_shown recent);

#endif
