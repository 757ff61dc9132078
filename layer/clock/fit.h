/*
 * Maps another clock onto CLOCK_MONOTONIC.
 *
 * A sample is a pair of readings taken at most `deviation_ns` apart. One pair is not enough: a
 * clock 200 ppm fast is 10 us off 50 ms later. So a line is fitted through the recent samples,
 * trusting most those with the smallest deviation. Its error follows from two good samples, one old
 * and one new: if the line can be 3 us off at each, it can be 3 us off between them, and 9 us off
 * one such span beyond them.
 *
 * Plain data without locks: one thread at a time.
 */
#ifndef PS_CLOCK_FIT_H
#define PS_CLOCK_FIT_H

#include "clock/sample.h"

#include <stdbool.h>

#define PS_FIT_SAMPLES 32

struct ps_clock_line {
    uint64_t ticks;
    int64_t monotonic_ns;
    double ns_per_tick;
};

struct ps_clock_fit {
    double nominal_ns_per_tick;
    unsigned valid_bits;

    struct ps_clock_sample samples[PS_FIT_SAMPLES]; /* oldest first */
    unsigned count;
    struct ps_clock_sample
        suspect; /* contradicted the line; the next sample decides who is right */
    bool has_suspect;

    struct ps_clock_line line;
    struct ps_clock_anchor {
        int64_t monotonic_ns;
        int64_t error_ns;
    } early, late;
    int64_t jump_ns, jump_before_ns; /* how far the clock last jumped, and when we noticed */
};

void ps_fit_init(struct ps_clock_fit *fit, double ns_per_tick, unsigned valid_bits);
void ps_fit_add(struct ps_clock_fit *fit, struct ps_clock_sample sample);

/* Whether the rate is known and a sample is as late as `instant_ns`: none need be awaited. */
bool ps_fit_covers(const struct ps_clock_fit *fit, int64_t instant_ns);

/* Returns false when there is no sample, or the error would pass a millisecond. */
bool ps_fit_convert(const struct ps_clock_fit *fit, uint64_t ticks, int64_t *monotonic_ns,
                    int64_t *error_ns);

#endif
