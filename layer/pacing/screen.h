/*
 * Learns when the screen refreshes, and by how long a frame must be ready before that. No
 * compositor tells its deadline, so frames are aimed a step closer than the closest that was shown,
 * until one misses its refresh. Plain functions; it starts zeroed.
 */
#ifndef PS_PACING_SCREEN_H
#define PS_PACING_SCREEN_H

#include "core/frame.h"

#define PS_SCREEN_INTERVALS 15
#define PS_SCREEN_TIMES 8

struct ps_screen {
    int64_t reported_ns;
    int64_t measured_ns; /* between queued frames, unless that is the reported refresh */
    int64_t trim_ns;     /* what paced frames have added to that since */
    int64_t intervals_ns[PS_SCREEN_INTERVALS];
    unsigned interval_count;
    int queueing; /* positive while frames are seen to wait in line, and not to be replaced */

    int64_t shown_ns[PS_SCREEN_TIMES];
    uint64_t shown_count, shown_number; /* the latter of the newest frame that was shown */

    int64_t lead_ns;
    int64_t proven_ns; /* the least lead that has been enough, unless misses have disproved it */
    /* The lead that a miss called for. It may have gone, so less is tried, ever more rarely. */
    struct ps_wall {
        int64_t lead_ns, raise_ns, life_ns, until_ns;
    } deadline, jitter;      /* the latter for misses with a lead that had been enough */
    int64_t stalls_until_ns; /* for so long, those are taken to be no matter of the lead */
    unsigned misses_in_row;
};

struct ps_showing {
    uint64_t number;
    int64_t ready_ns, shown_ns; /* the latter is 0 if it was not seen to be shown */
    int64_t aim_ns;             /* the refresh that it was started for, or 0 */
    enum ps_start_rule rule;
    int64_t spare_ns; /* the time that it was given for its work, and did not need */
};

/* With each frame. Another refresh than before starts it afresh. */
void ps_screen_report(struct ps_screen *screen, int64_t refresh_ns);

/* Takes the frames in order. */
void ps_screen_learn(struct ps_screen *screen, const struct ps_showing *frame);

/* 0 while it is not known. */
static inline int64_t ps_screen_period(const struct ps_screen *screen)
{
    return screen->measured_ns ? screen->measured_ns + screen->trim_ns : screen->reported_ns;
}

/* When the newest frame was shown, or 0. */
static inline int64_t ps_screen_last_shown(const struct ps_screen *screen)
{
    return screen->shown_ns[(screen->shown_count - 1) % PS_SCREEN_TIMES];
}

/* The rest need the period, and a frame that was shown. */

/* The refresh of that frame, without the delay with which it may have been reported. */
int64_t ps_screen_last_refresh(const struct ps_screen *screen);

/* A frame that is later than this has missed its refresh, and was not just reported late. */
int64_t ps_screen_tolerance(const struct ps_screen *screen);

/* How long before its refresh a frame should be ready. */
int64_t ps_screen_lead(const struct ps_screen *screen);

/* The part of that which frames have been seen to do without. */
int64_t ps_screen_margin(const struct ps_screen *screen);

#endif
