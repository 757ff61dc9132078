/*
 * Tells slow frames from ordinary ones, in one pass with a bounded look ahead. The usual pace is
 * learned from ordinary frames alone, so no number of slow frames can make one of them look usual.
 * Only a lasting change of rate or a steady cadence does, and is_steady defines both.
 */
#ifndef PRESENTSCOPE_ANALYSIS_PACE_H
#define PRESENTSCOPE_ANALYSIS_PACE_H

#include "analysis/metrics.h"

#define PACE_FRAMES 32
#define NEVER_EXCUSED (100 * NS_PER_MS) /* in a run that has been smooth */
#define LASTING_FRAMES 1000

/* Three seconds of a very low rate are too few frames, and a fast app needs no long look ahead. */
static inline bool is_lasting(double time, size_t frames)
{
    return frames >= (time >= 3 * NS_PER_S ? 90 : LASTING_FRAMES);
}

/* Slow frames that keep coming. If they last and are steady, they become the usual pace. */
struct spell {
    double usual, time, last_slow;
    double intervals[PACE_FRAMES]; /* the latest */
    uint32_t count, slow, mild, regular, calm, last_calm;
    bool is_foreseen; /* to end without becoming usual */
};

/* What one series of intervals has shown so far. It starts zeroed, and may be copied. */
struct pace {
    double ordinary[PACE_FRAMES]; /* the latest */
    double ordinary_time;         /* of all */
    double beat;                  /* the long interval of a cadence, or 0 */
    uint32_t count, since_beat;
    bool is_known, was_smooth;
    struct spell spell;
};

/* The long intervals of a steady cadence. */
struct cadence {
    size_t count, frames; /* `frames` counts the short intervals between them too */
    double total_time;
};

static inline double cadence_period(const struct cadence *cadence)
{
    return round((double)cadence->frames / cadence->count);
}

struct slow_frame {
    size_t index;
    double duration, expected;
};

/* Goes through a span's display intervals or its frame times. Zero what is not named. */
struct pace_walk {
    struct span span;
    bool displayed;
    struct pace pace;
    struct cadence cadence;
    size_t next;       /* frame */
    bool is_early;     /* the span is too short to be sure of the first pace */
    bool has_seen_end; /* in looking ahead */
};

/* Finds the next slow frame before frame `end`. It looks ahead to the end of the span. */
bool next_slow_frame(struct pace_walk *walk, size_t end, struct slow_frame *slow);

/* The interval that would now be usual; NAN before the walk has met one. */
double usual_interval(const struct pace *pace);

#endif
