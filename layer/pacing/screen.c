#include "pacing/screen.h"

#include "base/time.h"

#include <stdlib.h>

#define SHORTEST_STEP_NS (250 * PS_US)
#define LONGEST_STEP_NS PS_MS
/* Room for the compositor's own. */
#define JITTER_NS (500 * PS_US)
#define LEAST_LEAD_NS (1500 * PS_US)
#define MOST_TOLERANCE_NS (4 * PS_MS)
#define MOST_LEAD_PERIODS 3
#define FIRST_WALL_LIFE_NS (4 * PS_SECOND)
/* Where less has been enough, the compositor has likelier stumbled than moved its deadline. */
#define SHAKY_WALL_LIFE_NS PS_SECOND
#define LONGEST_WALL_LIFE_NS (600 * PS_SECOND)
/* Misses this close have one cause. */
#define SPELL_NS PS_SECOND
#define STALLING_NS (60 * PS_SECOND)
#define MOST_QUEUEING 16

void ps_screen_report(struct ps_screen *screen, int64_t refresh_ns)
{
    if (refresh_ns && llabs(refresh_ns - screen->reported_ns) > refresh_ns / 50)
        *screen = (struct ps_screen){0};
    if (refresh_ns)
        screen->reported_ns = refresh_ns;
}

/* Frames that wait in line come out at the screen's own pace, whatever the driver says it is. */
static void measure_period(struct ps_screen *screen, int64_t interval_ns, int64_t lead_ns)
{
    bool was_queued = lead_ns > (screen->reported_ns ? interval_ns * 3 / 2 : interval_ns * 2 / 3);
    if (!was_queued || interval_ns <= 0)
        return;
    int64_t *intervals_ns = screen->intervals_ns;
    intervals_ns[screen->interval_count++] = interval_ns;
    if (screen->interval_count < PS_SCREEN_INTERVALS)
        return;
    screen->interval_count = 0;
    screen->trim_ns = 0;
    qsort(intervals_ns, PS_SCREEN_INTERVALS, sizeof(*intervals_ns), ps_compare_times);
    int64_t median_ns = intervals_ns[PS_SCREEN_INTERVALS / 2];
    int64_t spread_ns =
        intervals_ns[PS_SCREEN_INTERVALS * 2 / 3] - intervals_ns[PS_SCREEN_INTERVALS / 3];
    if (spread_ns < median_ns / 10 && median_ns >= PS_MS)
        screen->measured_ns =
            llabs(median_ns - screen->reported_ns) > median_ns / 30 ? median_ns : 0;
}

/* On a variable refresh the intervals follow our own, so they may move the period only so far. */
static void trim_period(struct ps_screen *screen, int64_t interval_ns)
{
    int64_t error_ns = interval_ns - ps_screen_period(screen), most_ns = screen->measured_ns / 70;
    if (llabs(error_ns) < screen->measured_ns / 4)
        screen->trim_ns = ps_clamp(screen->trim_ns + error_ns / 64, -most_ns, most_ns);
}

/* The shorter the lead, the finer it is tried. */
static int64_t step_at(int64_t lead_ns)
{
    return ps_clamp(lead_ns / 6, SHORTEST_STEP_NS, LONGEST_STEP_NS);
}

/* To the lead that was tried before this one, and a little more. */
static int64_t raise_at(int64_t missed_ns)
{
    return step_at(missed_ns) + JITTER_NS;
}

static int64_t standing(const struct ps_wall *wall, int64_t now_ns)
{
    return now_ns < wall->until_ns ? wall->lead_ns : 0;
}

static void raise_wall(const struct ps_screen *screen, struct ps_wall *wall, int64_t missed_ns,
                       int64_t first_life_ns)
{
    int64_t now_ns = ps_screen_last_shown(screen), raise_ns = raise_at(missed_ns);
    /* A frame that overran its budget says nothing against the lead in force. */
    if (missed_ns < ps_screen_lead(screen) - raise_ns / 4)
        return;
    bool stands = standing(wall, now_ns);
    bool is_near = llabs(missed_ns + raise_ns - wall->lead_ns) < 2 * LONGEST_STEP_NS;
    if (!stands && wall->life_ns && (is_near || now_ns < wall->until_ns + SPELL_NS))
        wall->life_ns = ps_min(8 * wall->life_ns, LONGEST_WALL_LIFE_NS);
    else if (now_ns > wall->until_ns - wall->life_ns + SPELL_NS)
        wall->life_ns = first_life_ns;
    wall->until_ns = now_ns + wall->life_ns;
    int64_t most_ns = ps_min(screen->proven_ns - missed_ns, ps_screen_period(screen) / 2);
    wall->raise_ns = ps_max(stands ? ps_min(2 * wall->raise_ns, most_ns) : 0, raise_ns);
    wall->lead_ns = missed_ns + wall->raise_ns;
}

/*
 * A miss with a lead that has been enough may be the compositor's jitter, which more lead cures. If
 * half a refresh more has not, the compositor stalls whatever waits for it.
 */
static void learn_from_miss(struct ps_screen *screen, int64_t missed_ns, int64_t now_ns)
{
    if (missed_ns < screen->proven_ns) {
        raise_wall(screen, &screen->deadline, missed_ns,
                   standing(&screen->jitter, now_ns) ? SHAKY_WALL_LIFE_NS : FIRST_WALL_LIFE_NS);
    } else if (ps_screen_lead(screen) > screen->lead_ns + ps_screen_period(screen) / 2) {
        screen->jitter = (struct ps_wall){0};
        screen->stalls_until_ns = now_ns + STALLING_NS;
    } else if (now_ns >= screen->stalls_until_ns) {
        raise_wall(screen, &screen->jitter, missed_ns, SHAKY_WALL_LIFE_NS);
    }
}

/*
 * The lead that a late frame had on its own refresh, or 0. That is counted from the frame before,
 * since a compositor that has gone idle may start its refreshes anew.
 */
static int64_t missed_lead(const struct ps_screen *screen, const struct ps_showing *frame,
                           int64_t previous_ns)
{
    int64_t period_ns = ps_screen_period(screen);
    int64_t due_ns =
        previous_ns + (frame->aim_ns - previous_ns + period_ns / 2) / period_ns * period_ns;
    bool is_late = frame->shown_ns > due_ns + ps_screen_tolerance(screen);
    return is_late ? ps_max(due_ns - frame->ready_ns, 0) : 0;
}

static void learn_lead(struct ps_screen *screen, const struct ps_showing *frame,
                       int64_t previous_ns)
{
    int64_t period_ns = ps_screen_period(screen), now_ns = frame->shown_ns;
    int64_t lead_ns = now_ns - frame->ready_ns;
    if (!screen->lead_ns)
        screen->lead_ns = period_ns;

    /* A frame that waited behind a late one was no try of the lead. */
    bool is_try = frame->aim_ns > previous_ns + period_ns / 2;
    int64_t missed_ns = is_try ? missed_lead(screen, frame, previous_ns) : 0;
    bool is_slip = missed_ns >= screen->proven_ns;
    if (is_try)
        screen->misses_in_row = missed_ns ? screen->misses_in_row + 1 : 0;
    if (missed_ns)
        learn_from_miss(screen, missed_ns, now_ns);

    bool disproves = missed_ns > screen->lead_ns - step_at(screen->lead_ns) &&
                     (!is_slip || screen->misses_in_row > 1);
    screen->proven_ns =
        disproves || !screen->proven_ns ? lead_ns : ps_min(screen->proven_ns, lead_ns);
    /* Until a first miss, the usual frames feel the way, since the longest may be rare. */
    int64_t next_ns = lead_ns - step_at(lead_ns) - (screen->deadline.lead_ns ? 0 : frame->spare_ns);
    /* On a variable refresh nothing is missed, so only the frames tell of a longer lead. */
    if (frame->rule != PS_START_FOR_RANGE)
        next_ns = ps_min(next_ns, screen->lead_ns);
    screen->lead_ns = ps_max(next_ns, ps_max(standing(&screen->deadline, now_ns), LEAST_LEAD_NS));
}

void ps_screen_learn(struct ps_screen *screen, const struct ps_showing *frame)
{
    if (!frame->shown_ns) {
        screen->queueing = (int)ps_max(screen->queueing - 4, -MOST_QUEUEING);
        return;
    }
    bool follows = screen->shown_count && frame->number == screen->shown_number + 1;
    int64_t previous_ns = ps_screen_last_shown(screen), interval_ns = frame->shown_ns - previous_ns;
    int64_t lead_ns = frame->shown_ns - frame->ready_ns;
    screen->shown_ns[screen->shown_count++ % PS_SCREEN_TIMES] = frame->shown_ns;
    screen->shown_number = frame->number;
    if (!follows)
        return;
    if (frame->rule)
        trim_period(screen, interval_ns);
    else
        measure_period(screen, interval_ns, lead_ns);
    if (!ps_screen_period(screen))
        return;
    if (lead_ns > ps_screen_period(screen) * 3 / 2 && screen->queueing < MOST_QUEUEING)
        screen->queueing++;
    learn_lead(screen, frame, previous_ns);
}

int64_t ps_screen_last_refresh(const struct ps_screen *screen)
{
    int64_t period_ns = ps_screen_period(screen), last_ns = ps_screen_last_shown(screen);
    int64_t delay_ns = 0;
    for (unsigned i = 0; i < PS_SCREEN_TIMES && i < screen->shown_count; i++) {
        int64_t since_ns = last_ns - screen->shown_ns[i];
        if (since_ns < 4 * PS_SCREEN_TIMES * period_ns && since_ns % period_ns < period_ns / 2)
            delay_ns = ps_max(delay_ns, since_ns % period_ns);
    }
    return last_ns - delay_ns;
}

int64_t ps_screen_tolerance(const struct ps_screen *screen)
{
    return ps_min(ps_screen_period(screen) / 2, MOST_TOLERANCE_NS);
}

int64_t ps_screen_lead(const struct ps_screen *screen)
{
    int64_t period_ns = ps_screen_period(screen);
    int64_t lead_ns = screen->lead_ns ? screen->lead_ns : period_ns;
    return ps_min(ps_max(lead_ns, standing(&screen->jitter, ps_screen_last_shown(screen))),
                  MOST_LEAD_PERIODS * period_ns);
}

int64_t ps_screen_margin(const struct ps_screen *screen)
{
    bool is_steady = screen->proven_ns && !standing(&screen->jitter, ps_screen_last_shown(screen));
    return is_steady ? ps_clamp(ps_screen_lead(screen) - screen->proven_ns, 0, JITTER_NS) : 0;
}
