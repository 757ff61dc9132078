/*
 * Holds an app in the waits with which it throttles itself. The presenting thread notes that a
 * present id, or a value of a timeline semaphore, stands for a frame with a deadline. A wait that
 * has reached that value then returns no sooner. Any thread; it starts zeroed.
 */
#ifndef PS_PACING_DEADLINES_H
#define PS_PACING_DEADLINES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define PS_DEADLINE_SLOTS 16
/* A frame's key has its swapchain's number above so many bits, and goes up by 1 with each frame. */
#define PS_FRAME_KEY_BITS 40

/* A swapchain with a present id, or a semaphore with its value. A value of 0 means none. */
struct ps_point {
    uint64_t object, value;
};

/* A time of 0 holds nothing. */
struct ps_deadline {
    uint64_t key;
    int64_t time_ns;
};

/* When the first wait for a frame returned, or was to. */
struct ps_passage {
    int64_t time_ns;
    bool was_held;
};

struct ps_deadlines {
    struct ps_deadline_slot {
        _Atomic uint64_t object, value, key;
        _Atomic int64_t deadline_ns, passed_ns;
    } slots[PS_DEADLINE_SLOTS];
    atomic_uint count;
    _Atomic int64_t waited_ns; /* when a wait last reached one of the points */
    _Atomic int64_t held_ns;   /* not yet counted to a frame */
};

void ps_deadlines_add(struct ps_deadlines *deadlines, struct ps_point point,
                      struct ps_deadline deadline);

/*
 * Gives that frame a new deadline, and the others of its swapchain ones that are a step apart. A
 * wait that is being held keeps to a later deadline, but is not woken for an earlier one.
 */
void ps_deadlines_move(struct ps_deadlines *deadlines, uint64_t key, int64_t deadline_ns,
                       int64_t step_ns);

/* Follows a wait that has succeeded, and keeps to its timeout. */
void ps_deadlines_hold(struct ps_deadlines *deadlines, struct ps_point reached, int64_t begin_ns,
                       uint64_t timeout_ns);

/* Of the same swapchain's frames, or 0. */
uint64_t ps_deadlines_newest_passed(struct ps_deadlines *deadlines, uint64_t key);

struct ps_passage ps_deadlines_passage(struct ps_deadlines *deadlines, uint64_t key);

#endif
