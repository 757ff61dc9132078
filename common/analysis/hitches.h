/* Finds hitches and their causes. Pure: the result depends on the span alone. */
#ifndef PRESENTSCOPE_ANALYSIS_HITCHES_H
#define PRESENTSCOPE_ANALYSIS_HITCHES_H

#include "analysis/metrics.h"

#include <presentscope/causes.h>

/* What was seen, and so what a hitch's `measured` and `usual` are. */
enum evidence {
    EVIDENCE_CPU_TIME,
    EVIDENCE_UNEVEN_CPU_TIME, /* `usual` is the previous frame's */
    EVIDENCE_COMPILE_TIME,
    EVIDENCE_GPU_TIME,
    EVIDENCE_SYNC_TIME,
    EVIDENCE_BLOCKED_TIME,
    EVIDENCE_HELD_TIME,
    EVIDENCE_NEW_SWAPCHAIN, /* the time between the presents */
    EVIDENCE_READY_WAIT,    /* from ready to displayed */
    EVIDENCE_LATENCY,       /* the ready time is not known */
    EVIDENCE_NONE,
};

struct hitch {
    size_t index;   /* the frame that ended it */
    size_t culprit; /* the frame that the evidence is about */
    double begin, duration, expected;
    bool displayed; /* it lies between displayed frames, not between presents */
    enum ps_cause cause;
    struct ps_finding finding; /* what the kernel and the sensors say of the suspect */
    bool recurs;               /* see rhythm.h */

    /* Where Vulkan's own times show that the frame spent too long. */
    enum ps_cause suspect;
    enum evidence evidence;
    double measured, usual;
    bool missed_refresh; /* the evidence is short of the hitch, which waited for the next refresh */
};

/* Slow intervals that are no hitches, since they come every few frames without fail. */
struct cadence {
    size_t count, period;
    double total_time;
};

struct hitches {
    struct cadence cadence;
    struct hitch *items; /* in order of time; the caller frees them */
    size_t count;
    bool searched; /* the series was long enough to tell */
};

/* Between displayed frames, and between presents where those are unknown; or only the latter. */
struct hitches find_hitches(struct span span, bool displayed, double median_display_interval);

#endif
