#include "pacing/grid.h"

#include <math.h>
#include <stdlib.h>

/* 30 fps asked of a 59.94 Hz display means every second refresh. */
#define SNAP_TOLERANCE 0.002

int64_t ps_grid_cycles(const struct ps_grid *grid, struct ps_refresh refresh)
{
    if (refresh.duration_ns <= 0 || refresh.mode == PS_REFRESH_VARIABLE)
        return 0;
    double cycles = grid->period_ns / (double)refresh.duration_ns;
    return fabs(cycles - round(cycles)) <= cycles * SNAP_TOLERANCE ? llround(cycles) : 0;
}

/* The period, in whole multiples of `unit_ns` that add up to the right total. */
static int64_t step(struct ps_grid *grid, int64_t unit_ns)
{
    double wanted_ns = grid->period_ns + grid->carry_ns;
    int64_t step_ns = llround(wanted_ns / (double)unit_ns) * unit_ns;
    grid->carry_ns = wanted_ns - (double)step_ns;
    return step_ns;
}

int64_t ps_grid_next_instant(struct ps_grid *grid, int64_t now_ns, struct ps_refresh refresh,
                             int64_t shown_ns)
{
    int64_t cycles = ps_grid_cycles(grid, refresh);
    int64_t period_ns = cycles ? cycles * refresh.duration_ns : step(grid, 1);
    int64_t target_ns = (grid->last_ns ? grid->last_ns : now_ns) + period_ns;

    bool late = target_ns < now_ns;
    if (late)
        target_ns = now_ns + (cycles ? refresh.duration_ns : 0);
    if (cycles && shown_ns) {
        /* Small offsets are noise in the reported times, and would make the rate wander. */
        int64_t offset_ns =
            llround(remainder((double)(target_ns - shown_ns), (double)refresh.duration_ns));
        if (late || llabs(offset_ns) > refresh.duration_ns / 8)
            target_ns -= offset_ns;
    }
    return grid->last_ns = target_ns;
}

int64_t ps_grid_next_duration(struct ps_grid *grid, struct ps_refresh refresh)
{
    int64_t cycles = ps_grid_cycles(grid, refresh);
    if (cycles)
        return cycles * refresh.duration_ns;
    bool in_cycles = refresh.mode == PS_REFRESH_FIXED && refresh.duration_ns > 0 &&
                     grid->period_ns > (double)refresh.duration_ns;
    return step(grid, in_cycles ? refresh.duration_ns : 1);
}

int64_t ps_grid_next_deadline(struct ps_grid *grid, int64_t now_ns)
{
    int64_t period_ns = step(grid, 1);
    int64_t deadline_ns = (grid->last_ns ? grid->last_ns : now_ns) + period_ns;

    /*
     * A little lateness is made up. After more, the app is held for as long as it was before, or
     * its next frame would follow at once. One that is always late is thus never held.
     */
    bool late = now_ns - deadline_ns > period_ns / 2;
    int64_t slack_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;
    grid->last_ns = late ? now_ns + grid->slack_ns : deadline_ns;
    grid->slack_ns = slack_ns < period_ns ? slack_ns : period_ns;
    return grid->last_ns;
}
