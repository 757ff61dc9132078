/*
 * Holds an app in the waits with which it throttles itself. The presenting thread notes that a
 * present id, or a value of a timeline semaphore, stands for a frame with a deadline. A wait that
 * has reached that value then returns no sooner. Any thread; it starts zeroed.
 */
#ifndef PS_PACING_DEADLINES_H
#define PS_PACING_DEADLINES_H

#include <stdatomic.h>
#include <stdint.h>

#define PS_DEADLINE_SLOTS 16

/* A swapchain with a present id, or a semaphore with its value. A value of 0 means none. */
struct ps_point {
    uint64_t object, value;
};

struct ps_deadlines {
    struct {
        _Atomic uint64_t object, value;
        _Atomic int64_t deadline_ns;
    } slots[PS_DEADLINE_SLOTS];
    atomic_uint count;
    _Atomic int64_t waited_ns; /* when a wait last reached one of the points */
    _Atomic int64_t held_ns;   /* not yet counted to a frame */
};

void ps_deadlines_add(struct ps_deadlines *deadlines, struct ps_point point, int64_t deadline_ns);

/* Follows a wait that has succeeded, and keeps to its timeout. */
void ps_deadlines_hold(struct ps_deadlines *deadlines, struct ps_point reached, int64_t begin_ns,
                       uint64_t timeout_ns);

#endif
