/* What the sensors' readers share. Plain functions. */
#ifndef PS_SYSTEM_COUNTER_H
#define PS_SYSTEM_COUNTER_H

#include <math.h>

#define PS_KIB_PER_MIB 1024.0
#define PS_BYTES_PER_MIB (1024.0 * 1024.0)
#define PS_WATTS_PER_UJ_PER_NS 1000

/* By how much a counter has grown since it was last seen; NAN the first time, or if it fell. */
static inline double ps_growth(double *last, double now)
{
    double growth = now - *last;
    *last = now;
    return growth >= 0 ? growth : NAN;
}

/* The first source that has a value gives it. */
static inline void ps_offer_value(double *value, double candidate)
{
    if (isnan(*value) && isfinite(candidate) && candidate >= 0)
        *value = candidate;
}

/* For clocks, temperatures and powers, whose 0 is a part that sleeps or a sensor that is stuck. */
static inline void ps_offer_nonzero(double *value, double candidate)
{
    ps_offer_value(value, candidate > 0 ? candidate : NAN);
}

/* Adds a part to a sum, which is absent until it has one. */
static inline void ps_add_part(double *sum, double part)
{
    if (isfinite(part))
        *sum = (isnan(*sum) ? 0 : *sum) + part;
}

#endif
