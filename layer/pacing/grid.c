#include "pacing/grid.h"

#include "base/time.h"

#include <math.h>
#include <stdlib.h>

/* 30 fps asked of a 59.94 Hz display means every second refresh. */
#define SNAP_TOLERANCE 0.002
/* Each duration's margin raises the rate on a variable refresh, so it covers only rounding. */
#define DURATION_MARGIN_NS (10 * PS_US)

/* libm's rounding is a call into cold pages, on the app's thread. */
static int64_t nearest(double value)
{
    return (int64_t)(value < 0 ? value - 0.5 : value + 0.5);
}

int64_t ps_grid_cycles(const struct ps_grid *grid, struct ps_refresh refresh)
{
    if (refresh.duration_ns <= 0 || refresh.mode == PS_REFRESH_VARIABLE)
        return 0;
    double cycles = grid->period_ns / (double)refresh.duration_ns;
    return fabs(cycles - (double)nearest(cycles)) <= cycles * SNAP_TOLERANCE ? nearest(cycles) : 0;
}

/* The period, in whole multiples of `unit_ns` that add up to the right total. */
static int64_t step(struct ps_grid *grid, int64_t unit_ns)
{
    double wanted_ns = grid->period_ns + grid->carry_ns;
    int64_t step_ns = nearest(wanted_ns / (double)unit_ns) * unit_ns;
    grid->carry_ns = wanted_ns - (double)step_ns;
    return step_ns;
}

/* A target that the driver ignores now could freeze the window once it is honoured. */
static int64_t bound_lead(struct ps_grid *grid, int64_t now_ns, int64_t target_ns)
{
    int64_t latest_ns = now_ns + nearest(grid->period_ns * (grid->images + 2));
    grid->has_run_ahead |= target_ns > latest_ns;
    return grid->last_ns = ps_min(target_ns, latest_ns);
}

static int64_t align(struct ps_grid *grid, int64_t target_ns, bool is_fresh,
                     struct ps_refresh refresh, struct ps_shown recent)
{
    if (refresh.duration_ns != grid->refresh_ns)
        grid->is_shift_untested = grid->display_follows = false;
    grid->refresh_ns = refresh.duration_ns;
    if (!is_fresh && recent.due_ns < grid->shifted_ns)
        return target_ns;

    /* Small offsets are noise in the reported times, and would make the rate wander. */
    int64_t ahead_ns = target_ns - recent.shown_ns;
    int64_t offset_ns =
        ahead_ns - nearest((double)ahead_ns / (double)refresh.duration_ns) * refresh.duration_ns;
    bool is_off = !is_fresh && llabs(offset_ns) > refresh.duration_ns / 8;
    grid->display_follows |= is_off && grid->is_shift_untested && refresh.mode != PS_REFRESH_FIXED;
    grid->is_shift_untested = is_off;
    if (!is_fresh && (!is_off || grid->display_follows))
        return target_ns;
    return grid->shifted_ns = target_ns - offset_ns;
}

int64_t ps_grid_next_instant(struct ps_grid *grid, int64_t now_ns, struct ps_refresh refresh,
                             struct ps_shown recent)
{
    int64_t cycles = ps_grid_cycles(grid, refresh);
    int64_t period_ns = cycles ? cycles * refresh.duration_ns : step(grid, 1);
    int64_t target_ns = (grid->last_ns ? grid->last_ns : now_ns) + period_ns;

    bool is_late = target_ns < now_ns;
    if (is_late)
        target_ns = now_ns + (cycles ? refresh.duration_ns : 0);
    if (cycles && recent.shown_ns)
        target_ns = align(grid, target_ns, is_late, refresh, recent);
    return bound_lead(grid, now_ns, target_ns);
}

int64_t ps_grid_next_duration(struct ps_grid *grid, int64_t now_ns, struct ps_refresh refresh)
{
    int64_t cycles = ps_grid_cycles(grid, refresh);
    bool in_cycles = refresh.mode == PS_REFRESH_FIXED && refresh.duration_ns > 0 &&
                     grid->period_ns > (double)refresh.duration_ns;
    int64_t duration_ns =
        cycles ? cycles * refresh.duration_ns : step(grid, in_cycles ? refresh.duration_ns : 1);

    /* Counted a little short, so that a display that runs slightly fast does not add up to a lead.
     */
    bound_lead(grid, now_ns, ps_max(grid->last_ns, now_ns) + duration_ns - duration_ns / 50);
    return duration_ns;
}

int64_t ps_grid_margin(const struct ps_grid *grid, struct ps_refresh refresh, bool is_duration)
{
    if (refresh.mode == PS_REFRESH_FIXED || !ps_grid_cycles(grid, refresh))
        return 0;
    return is_duration ? DURATION_MARGIN_NS : refresh.duration_ns / 4;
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

int64_t ps_grid_next_present(struct ps_grid *grid, int64_t now_ns)
{
    /* The present after a late one is not hurried: even intervals are the point. */
    int64_t due_ns = grid->last_ns ? grid->last_ns + step(grid, 1) : now_ns;
    grid->last_ns = ps_max(due_ns, now_ns);
    return due_ns;
}

int64_t ps_grid_next_present_in_step(struct ps_grid *grid, int64_t now_ns,
                                     struct ps_refresh refresh, struct ps_shown recent)
{
    int64_t period_ns = ps_grid_cycles(grid, refresh) * refresh.duration_ns;
    int64_t due_ns = grid->last_ns ? grid->last_ns + period_ns : now_ns;
    if (due_ns > now_ns && recent.shown_ns) {
        recent.shown_ns += refresh.duration_ns / 4;
        due_ns = align(grid, due_ns, false, refresh, recent);
    }
    /* A late frame moves the grid, which says nothing of the display. */
    grid->is_shift_untested &= due_ns > now_ns;
    grid->last_ns = ps_max(due_ns, now_ns);
    return due_ns;
}
