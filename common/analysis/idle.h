/* The time in which no frame was due, which no figure holds against the app. */
#ifndef PRESENTSCOPE_ANALYSIS_IDLE_H
#define PRESENTSCOPE_ANALYSIS_IDLE_H

#include "analysis/frame.h"

struct idle_time {
    double waiting, hidden;
};

static inline bool may_idle(struct span span)
{
    return span.machine && span.machine->idle.count;
}

/* `machine` may be NULL. */
struct idle_time idle_parts(const struct machine *machine, double from, double to);

static inline double idle_between(struct span span, double from, double to)
{
    if (!may_idle(span))
        return 0;
    struct idle_time idle = idle_parts(span.machine, from, to);
    return idle.waiting + idle.hidden;
}

/* Since the present before. */
static inline double idle_before(struct span span, size_t index)
{
    return may_idle(span) && index > 0 ? idle_between(span, span.frames[index - 1].present_begin,
                                                      span.frames[index].present_begin)
                                       : 0;
}

/* What an interval leaves without its idle time. That is a frame only if it was a slow one. */
static inline double without_idle(double interval, double idle)
{
    return !(idle > 0) ? interval : interval - idle > PS_LONGEST_WAKING_NS ? interval - idle : NAN;
}

/* The index of the first span that ends after that instant, or their count. */
size_t first_idle_after(struct ps_idle_spans spans, double instant);

/* Spans come in order. Each overrules what earlier ones said of the time since its beginning. */
void add_idle(struct ps_idle_spans *spans, struct ps_idle idle);

/* An ongoing span has lasted until that sign of life. A wait for events ends with a present. */
void prolong_idle(struct ps_idle_spans *spans, double instant, bool is_present);

void forget_idle(struct ps_idle_spans *spans, double instant);

#endif
