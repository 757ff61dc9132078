/*
 * Turns an input event's stamp into an instant. No window system says which clock it stamps with.
 * In practice it is CLOCK_MONOTONIC, CLOCK_REALTIME (Weston inside X11) or always 0 (virtual
 * keyboards), so each stamp is believed only on a clock that agrees with the event's arrival. Plain
 * functions.
 */
#ifndef PS_INPUT_STAMPS_H
#define PS_INPUT_STAMPS_H

#include "base/time.h"

struct ps_stamp {
    uint64_t ticks;
    int64_t tick_ns; /* a stamp in milliseconds has 32 bits, and wraps every 49 days */
};

/* An event was not there at `after_ns`, and had come by `by_ns`. */
struct ps_arrival {
    int64_t after_ns, by_ns;
    int64_t realtime_offset_ns; /* CLOCK_REALTIME minus CLOCK_MONOTONIC */
    int64_t stamp_lag_ns;       /* how far the clock that stamps may be behind */
};

/* Lets the span end now. */
void ps_arrival_extend(struct ps_arrival *arrival);

/* Moves on to the span from the previous look until now. */
static inline void ps_arrival_advance(struct ps_arrival *arrival)
{
    arrival->after_ns = arrival->by_ns;
    ps_arrival_extend(arrival);
}

/* The event happened within `error_ns` of `time_ns`. */
struct ps_dated {
    int64_t time_ns, error_ns;
};

/* Without a stamp to believe, it is the arrival that is dated. */
struct ps_dated ps_date(struct ps_stamp stamp, const struct ps_arrival *arrival);

#endif
