/* Decides what may be claimed about a frame, and converts its times. Plain functions. */
#ifndef PS_CORE_RESOLVE_H
#define PS_CORE_RESOLVE_H

#include "core/track.h"

struct ps_evidence {
    const struct ps_frame *frame, *next; /* NULL if none has been presented */
    bool is_next_under_way;              /* it has a ticket, whether or not it is in `next` yet */
    unsigned stages;                     /* what the source offers */
    bool times_replaced_frames, hides_tearing;
    enum ps_estimate estimate;                    /* unless the report has its own */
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

/* Whether a gap is a whole number of refreshes. None is while the refresh is not known. */
static inline bool ps_is_on_grid(uint64_t gap_ns, int64_t refresh_ns, int64_t tolerance_ns)
{
    return refresh_ns > 0 &&
           (gap_ns + (uint64_t)tolerance_ns) % (uint64_t)refresh_ns <= 2 * (uint64_t)tolerance_ns;
}

/* Whether `shown_after` is worth looking for: the report itself does not give the frame's fate. */
bool ps_neighbours_can_tell(const struct ps_evidence *evidence);

/* Why a time for this stage does not prove that the frame was shown, or NULL. */
const char *ps_doubt_display(const struct ps_frame *frame, const struct ps_outcome *outcome,
                             enum ps_stage shown);

enum ps_resolution ps_resolve(const struct ps_evidence *evidence, struct ps_clock_set *clocks,
                              struct ps_outcome *outcome);

#endif
