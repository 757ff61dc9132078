/*
 * The most that a varying duration should be expected to reach. That is its highest value of the
 * last moments, one that it reached twice in the last second, or its usual value plus any peak that
 * keeps coming back. Plain functions; it starts zeroed.
 */
#ifndef PS_PACING_PEAKS_H
#define PS_PACING_PEAKS_H

#include <stdint.h>

#define PS_PEAK_BLOCKS 64

struct ps_peaks {
    struct ps_peak_block {
        int64_t highest_ns, sum_ns, count;
    } blocks[PS_PEAK_BLOCKS];
    unsigned newest;
    int64_t begin_ns;     /* of the newest block */
    int64_t recurring_ns; /* as of the block before, unless raised since */
    int64_t latest_ns, latest_until_ns;
};

void ps_peaks_note(struct ps_peaks *peaks, int64_t now_ns, int64_t value_ns);

/* For a value that is known early, and that will be noted too. */
void ps_peaks_raise(struct ps_peaks *peaks, int64_t value_ns);

int64_t ps_peaks_expected(const struct ps_peaks *peaks);

#endif
