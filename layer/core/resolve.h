/* Decides what may be claimed about a frame, and converts its times. Plain functions. */
#ifndef PS_CORE_RESOLVE_H
#define PS_CORE_RESOLVE_H

#include "core/track.h"

struct ps_evidence {
    const struct ps_frame *frame, *next; /* NULL if none has been presented */
    unsigned stages;                     /* what the source offers */
    bool times_replaced_frames;
    const struct ps_report *report, *next_report; /* NULL if not yet filed */
    const struct ps_report *shown_before;         /* the last displayed frame's; else empty */
    const struct ps_report *shown_after;          /* the next displayed frame's, if it is known */
    int64_t now_ns, refresh_ns;
    const char *overdue_reason; /* if set, there is no more time to wait */
};

enum ps_resolution {
    PS_RESOLVED,
    PS_AWAITS_REPORT,
    PS_AWAITS_CLOCK,
};

/* Whether `shown_after` is worth looking for: the report itself does not give the frame's fate. */
bool ps_neighbours_can_tell(const struct ps_evidence *evidence);

enum ps_resolution ps_resolve(const struct ps_evidence *evidence, struct ps_clock_set *clocks,
                              struct ps_outcome *outcome);

#endif
