/*
 * No interval is measured across frames that are unknown, lost or missing. Leaving that time out
 * would hide any freeze in it, so rates and lows also take in what a gap is known to hold.
 */
#ifndef PRESENTSCOPE_ANALYSIS_GAPS_H
#define PRESENTSCOPE_ANALYSIS_GAPS_H

#include "analysis/metrics.h"

/* The intervals that gaps add to a series, and the long gaps, in which anything may have been. */
struct gaps {
    size_t added;
    double added_time, added_frames, longest_added;
    size_t long_count;
    double long_time;
};

struct gap_search {
    struct span span;
    double mean_frame_time, mean_display_interval, median_latency; /* of what was measured */
    bool at_worst; /* a long gap is one interval, as if nothing had been presented or shown */
};

/* Both write only intervals that are slower than the mean, at most one a frame, to `times`. */
struct gaps find_present_gaps(const struct gap_search *search, double *times);
struct gaps find_display_gaps(const struct gap_search *search, double *times);

#endif
