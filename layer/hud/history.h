/*
 * The last few seconds of one swapchain, in slices of time, so that any frame rate takes the same
 * room. Plain functions. A zeroed history is empty.
 */
#ifndef PS_HUD_HISTORY_H
#define PS_HUD_HISTORY_H

#include "base/time.h"
#include "core/frame.h"

#define PS_SLICE_NS (25 * PS_MS)
#define PS_GRAPH_SLICES 160
#define PS_HISTORY_SLICES 256

enum ps_series {
    PS_ON_SCREEN,        /* from one displayed frame to the next */
    PS_BETWEEN_PRESENTS, /* likewise for presents */
    PS_LATENCY,
    PS_INPUT_LATENCY,
    PS_SERIES,
};

struct ps_tally {
    int64_t sum_ns, count;
    int64_t longest_ns; /* of the intervals that cover any part of the slice */
};

struct ps_slice {
    int64_t number; /* its beginning, in units of PS_SLICE_NS */
    struct ps_tally tallies[PS_SERIES];
    bool has_hitch;
};

struct ps_history {
    struct ps_slice slices[PS_HISTORY_SLICES];
    uint64_t next_frame;
    bool is_estimate; /* the newest display time is */
    int64_t newest_ns[PS_SERIES];
    int64_t previous_shown_ns;            /* 0 if a frame since then has an unknown fate */
    int64_t input_ns, response_to_ns;     /* that wait for a frame to reach the screen */
    int64_t response_ns, response_end_ns; /* the newest answer's latency, and when it was shown */
};

/* Frames come in order. When some are left out, the history starts afresh. */
void ps_history_add(struct ps_history *history, const struct ps_resolved_frame *resolved);
void ps_history_mark_hitch(struct ps_history *history, struct ps_span span);

/* Never NULL: where nothing happened, the slice is empty. */
const struct ps_slice *ps_history_slice(const struct ps_history *history, int64_t number);

/* The mean over so long a time up to the newest value, or 0 if that is older than `since_ns`. */
int64_t ps_history_mean(const struct ps_history *history, enum ps_series series, int64_t over_ns,
                        int64_t since_ns);

#endif
