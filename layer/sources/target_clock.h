/*
 * The clock on which a swapchain's absolute targets are given. The worker keeps it calibrated, so
 * that the presenting thread has to do so only when the clock is new to it, or after a pause.
 */
#ifndef PS_SOURCES_TARGET_CLOCK_H
#define PS_SOURCES_TARGET_CLOCK_H

#include "clock/clock.h"

#include <pthread.h>

struct ps_target_clock {
    struct ps_clock_reading {
        struct ps_clock_name name;
        struct ps_clock_sample sample; /* empty until there is one */
        int64_t tried_ns;
    } own, shared;        /* the presenting thread's, and the one under the lock */
    pthread_mutex_t lock; /* the presenting thread only ever tries it */
};

/* The presenting thread. Returns whether instants can be given on this clock. */
bool ps_target_clock_prepare(struct ps_target_clock *clock, const struct ps_clock_name *name,
                             int64_t now_ns);

/* The presenting thread, after that has succeeded. */
uint64_t ps_target_clock_convert(const struct ps_target_clock *clock, int64_t instant_ns);

/* The worker. */
void ps_target_clock_maintain(struct ps_target_clock *clock);

#endif
