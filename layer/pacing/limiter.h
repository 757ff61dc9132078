/* Holds the app until few enough presents are in flight. For the presenting thread. */
#ifndef PS_PACING_LIMITER_H
#define PS_PACING_LIMITER_H

#include <presentscope/settings.h>

#include <stdint.h>

struct ps_present;

struct ps_limiter {
    struct ps_in_flight {
        uint64_t ticket, id;
        int id_version;
    } presents[PS_MAX_QUEUED_LIMIT];
    uint64_t count;
    uint64_t stuck; /* 1 more than the present whose wait timed out, until results flow again */
};

/* Waits, for at most `longest_ns`, after this present has been made. */
void ps_limiter_hold(struct ps_limiter *limiter, const struct ps_present *present,
                     int64_t longest_ns);

#endif
