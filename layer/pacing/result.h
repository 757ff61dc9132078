/* What became of a frame, as far as the choice of later frames' starts needs it. 0 is absent. */
#ifndef PS_PACING_RESULT_H
#define PS_PACING_RESULT_H

#include "core/frame.h"

struct ps_result {
    uint64_t number;
    struct ps_span acquire, present;
    int64_t present_wait_ns; /* the presenting thread's own, for earlier frames */
    int64_t ready_ns, shown_ns;
    int64_t gpu_busy_ns, gpu_queued_ns;
};

#endif
