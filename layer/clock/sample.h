/* A reading of another clock, paired with one of CLOCK_MONOTONIC. Plain values. */
#ifndef PS_CLOCK_SAMPLE_H
#define PS_CLOCK_SAMPLE_H

#include <stdint.h>

/* The first reading after a sleep runs on cold caches, so the best of a few is far tighter. */
#define PS_SAMPLE_TRIES 3

struct ps_clock_sample {
    uint64_t ticks;
    int64_t monotonic_ns;
    int64_t deviation_ns;
};

static inline struct ps_clock_sample ps_sample_between(uint64_t ticks, int64_t before_ns,
                                                       int64_t after_ns)
{
    return (struct ps_clock_sample){ticks, (before_ns + after_ns) / 2,
                                    (after_ns - before_ns) / 2 + 1};
}

static inline void ps_keep_tighter(struct ps_clock_sample *best, struct ps_clock_sample sample)
{
    if (sample.ticks && sample.deviation_ns < best->deviation_ns)
        *best = sample;
}

#endif
