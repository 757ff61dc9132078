/*
 * Pacing's feedback: a subscriber to one swapchain that checks whether the targets give the rate.
 * Its track owns it. The worker writes it, and the presenting thread reads the atomic members.
 *
 * It adds up by how much frames stay longer or shorter than a period. Only frames that were ready
 * in good time count, so a slow app is not held against the method, and the sum leaks away, so
 * neither is an occasional late refresh.
 *
 * On request, it also hands each frame's result to the presenting thread.
 */
#ifndef PS_PACING_FEEDBACK_H
#define PS_PACING_FEEDBACK_H

#include "core/subscriber.h"
#include "pacing/result.h"

enum ps_rate_finding {
    PS_RATE_HELD,
    PS_RATE_TOO_HIGH,
    PS_RATE_TOO_LOW,
};

/* When a recent frame was shown, and when it was due. */
struct ps_shown {
    int64_t shown_ns, due_ns;
};

struct ps_feedback {
    struct ps_subscriber subscriber;
    _Atomic int64_t shown_ns, due_ns;
    _Atomic uint64_t finding; /* a PS_PAIR: the attempt that it is about, and the finding */
    /* For how many frames in a row the cap was out of reach, and they waited in line all the same.
     */
    atomic_uint queued, queued_for_display;
    _Atomic(struct ps_results *) results;

    uint32_t attempt;
    uint64_t previous_number;
    int64_t previous_shown_ns, excess_ns;
    bool previous_counts;
};

/* Returns NULL when out of memory. It frees itself when its swapchain has ended. */
struct ps_feedback *ps_feedback_create(void);

/* These take NULL for feedback that knows nothing. */
struct ps_shown ps_feedback_shown(const struct ps_feedback *feedback);
enum ps_rate_finding ps_feedback_finding(const struct ps_feedback *feedback, uint32_t attempt);

/* Whether frames keep waiting in line at a rate under the cap's: anywhere, or once they are ready.
 */
bool ps_feedback_sees_queue(const struct ps_feedback *feedback, bool for_display);

/* Returns false when out of memory. Results that are not taken in time are dropped. */
bool ps_feedback_keep_results(struct ps_feedback *feedback);

/* After that. Returns false if there is none just now. */
bool ps_feedback_take(struct ps_feedback *feedback, struct ps_result *result);

#endif
