/* Holds the app until few enough presents are in flight. For the presenting thread. */
#ifndef PS_PACING_LIMITER_H
#define PS_PACING_LIMITER_H

#include "driver/present.h"
#include "pacing/screen_wait.h"

struct ps_limiter {
    struct ps_in_flight {
        uint64_t ticket, id; /* the ticket is 0 unless a report will answer it */
        enum ps_id_version id_version;
        uint32_t serial; /* its frame's number, plus 1 */
        bool has_target;
    } presents[PS_MAX_QUEUED_LIMIT];
    uint64_t count;
    bool owes_wait;
    int64_t usual_ns; /* the longest recent wait */
    struct ps_screen_wait screen_wait;

    /* The present whose wait timed out. The limit rests until frames are shown again. */
    struct ps_in_flight stuck;
    bool is_stuck;
};

/* Follows each present. */
void ps_limiter_count(struct ps_limiter *limiter, const struct ps_present *present);

/* Before the next one, waits until fewer than `most` are in flight, for at most `longest_ns`. */
void ps_limiter_wait(struct ps_limiter *limiter, struct ps_swapchain *swapchain, unsigned most,
                     int64_t longest_ns);

/*
 * A thread that presents several windows in turn would lose a refresh to the wait after each. So it
 * waits only after its newest swapchain, which is then what this returns true for. Any thread.
 */
bool ps_limiter_ends_round(uint32_t swapchain, int64_t now_ns);

#endif
