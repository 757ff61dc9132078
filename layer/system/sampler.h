/*
 * PRESENTSCOPE_SYSTEM: turns the kernel's counters into a tally each second, and a close-up of each
 * slow frame. It belongs to one thread, whose ticks are also the process's heartbeat.
 */
#ifndef PS_SYSTEM_SAMPLER_H
#define PS_SYSTEM_SAMPLER_H

#include "system/pulse.h"

#include <presentscope/samples.h>

struct ps_sampler;

/* It copies what it keeps. */
typedef void ps_sample_sink(void *owner, const struct ps_sample *sample);

/* Its ticks grow longer to keep to that share of one core. Returns NULL when out of memory. */
struct ps_sampler *ps_sampler_create(struct ps_pulse *pulse, double cpu_share, ps_sample_sink *sink,
                                     void *owner);

/* Returns when the next tick is due. */
int64_t ps_sampler_tick(struct ps_sampler *sampler);

/* Hands over the last tally first. */
void ps_sampler_destroy(struct ps_sampler *sampler);

#endif
