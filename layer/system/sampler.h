/*
 * PRESENTSCOPE_SYSTEM: turns the kernel's counters into a tally each second, and a close-up of each
 * slow frame. It belongs to one thread, whose ticks are also the process's heartbeat.
 */
#ifndef PS_SYSTEM_SAMPLER_H
#define PS_SYSTEM_SAMPLER_H

#include "system/idling.h"
#include "system/pulse.h"
#include "system/syscalls.h"

#include <presentscope/samples.h>

struct ps_sampler;

/* It copies what it keeps. */
typedef void ps_sample_sink(void *owner, const struct ps_sample *sample);

/* Its ticks grow longer to keep to that share of one core. Returns NULL when out of memory. */
struct ps_sampler *ps_sampler_create(struct ps_pulse *pulse, double cpu_share, ps_sample_sink *sink,
                                     ps_idle_sink *idle_sink, void *owner);

/* For one who adds to the close-ups. Each call may be NULL, and comes on the sampler's thread. */
struct ps_observer {
    void *owner;
    /* With each tally. Its threads are those that matter while frames are on time. */
    void (*follow)(void *owner, const struct ps_sample *tally);
    /* On each tick of an overdue frame, for each thread that may be holding it up. */
    void (*look)(void *owner, int tid, const struct ps_syscall *call);
    /* Before a close-up is handed over. A frame that was overdue may get none. */
    void (*close_up)(void *owner, const struct ps_sample *close_up, bool is_over);
};

void ps_sampler_observe(struct ps_sampler *sampler, struct ps_observer observer);

/* Returns when the next tick is due. */
int64_t ps_sampler_tick(struct ps_sampler *sampler);

/* Hands over the last tally first. */
void ps_sampler_destroy(struct ps_sampler *sampler);

#endif
