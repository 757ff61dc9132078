/* Follows the app's idling on each of the sampler's ticks. The sampler's thread only. */
#ifndef PS_SYSTEM_IDLE_TICKS_H
#define PS_SYSTEM_IDLE_TICKS_H

#include "system/sampling.h"

/*
 * On a tick without a new present. Returns for how long the frame has been due, which is 0 while
 * the app is idle. When it wakes, the frame's close-up begins afresh.
 */
int64_t ps_time_awake(struct ps_sampler *sampler, int64_t present_ns);

/* On any other tick. Returns that frame's length without its idle time; 0 if it was only waking. */
int64_t ps_frame_awake(struct ps_sampler *sampler, int64_t frame_ns, int64_t presented_ns);

#endif
