/*
 * The bottleneck and the last hitch of a swapchain, while the app runs. The rules that name them
 * are the command's. The command also sees the frames after a hitch, and traces a delay back
 * through the queue, so it can name a cause that is unknown here. The worker only.
 */
#ifndef PS_SYSTEM_LIVE_H
#define PS_SYSTEM_LIVE_H

#include "core/frame.h"
#include "system/monitor.h"

#include <presentscope/bound.h>

#define PS_LIVE_FRAMES (8 * PS_BLOCK_FRAMES)

/* docs/metrics.md defines these. */
enum ps_live_metric {
    PS_LIVE_FRAME_TIME,
    PS_LIVE_INTERVAL, /* on screen */
    PS_LIVE_LATENCY,
    PS_LIVE_CPU,
    PS_LIVE_COMPILE,
    PS_LIVE_HELD,
    PS_LIVE_SYNC,
    PS_LIVE_BLOCKED,
    PS_LIVE_GPU,
    PS_LIVE_READY_WAIT,
    PS_LIVE_OTHER_SYNC,
    PS_LIVE_GPU_AT_LEAST,
    PS_LIVE_METRICS,
};

struct ps_live_frame {
    float values[PS_LIVE_METRICS]; /* nanoseconds, or NAN */
    int64_t present_ns;
    bool is_discarded;
};

struct ps_live_verdict {
    enum ps_bound bound;
    int64_t hitch_ns, hitch_end_ns; /* 0 until there has been one */
    enum ps_cause cause;
    char thread[PS_THREAD_NAME_SIZE]; /* the one to blame, or empty */
};

/* It starts zeroed. Its owner sets `is_translated`, from ps_engine_translates(). */
struct ps_live {
    bool is_translated;
    uint64_t count, unblamed;
    struct ps_live_frame frames[PS_LIVE_FRAMES];
    int64_t present_end_ns, ready_ns, shown_ns; /* of the newest frame that had them */
    struct ps_pace pace;                        /* what the swapchain says of itself */

    struct ps_suspicion suspicion; /* about the last hitch */
    int64_t slow_present_ns;
    bool is_settled; /* its close-up has been seen */
    struct ps_live_verdict verdict;
};

void ps_live_frame(struct ps_live *live, const struct ps_stream *stream,
                   const struct ps_resolved_frame *resolved);

/* It takes some tens of microseconds. `monitor` may be NULL. */
struct ps_live_verdict ps_live_verdict(struct ps_live *live, struct ps_monitor *monitor);

#endif
