/* Decides what may be claimed about a frame, and converts its times. No Vulkan calls, no locks. */
#ifndef PS_RECORD_RESOLVE_H
#define PS_RECORD_RESOLVE_H

#include "record/track.h"

struct ps_evidence {
    const struct ps_frame *frame, *next;          /* NULL if none has been presented */
    unsigned stages;                              /* what the source offers */
    const struct ps_report *report, *next_report; /* NULL if not yet filed */
    int64_t now_ns, refresh_ns;
    const char *overdue_reason; /* if set, there is no more time to wait */
};

enum ps_resolution {
    PS_RESOLVED,
    PS_AWAITS_REPORT,
    PS_AWAITS_CLOCK,
};

enum ps_resolution ps_resolve(const struct ps_evidence *evidence, struct ps_clock_set *clocks,
                              struct ps_outcome *outcome);

#endif
