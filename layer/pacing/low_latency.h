/*
 * PRESENTSCOPE_LOW_LATENCY on one swapchain: gives the planner its facts, and says why it stands
 * back. It belongs to the presenting thread, and starts zeroed.
 */
#ifndef PS_PACING_LOW_LATENCY_H
#define PS_PACING_LOW_LATENCY_H

#include "pacing/cap.h"
#include "pacing/deadlines.h"
#include "pacing/planner.h"

struct ps_low_latency {
    struct ps_planner *planner; /* NULL while the setting is off */
    struct ps_plan plan;
    int64_t start_ns, held_ns; /* of the frame that the presenting thread went on to */
    bool follows;              /* its thread is held for another window */

    /* The waits in which the game is held, if it is, and how many frames it runs ahead of them. */
    struct ps_deadlines *waits;
    uint64_t first_waited;
    int64_t lead;
};

static inline uint64_t ps_deadline_key(const struct ps_swapchain *swapchain, uint64_t number)
{
    return ((uint64_t)swapchain->track->stream.facts.number << PS_FRAME_KEY_BITS) + number;
}

/*
 * Plans the next frame's start, after the cap has had its turn. `waits` are those that let the game
 * start a frame, or NULL. Returns when the app is to go on from this frame, or 0 for at once.
 */
int64_t ps_low_latency_plan(struct ps_low_latency *low, struct ps_present *present,
                            const struct ps_cap *cap, struct ps_deadlines *waits,
                            const char *own_pacing);

/* Whether the plan is kept by holding the presenting thread. */
static inline bool ps_low_latency_holds_present(const struct ps_low_latency *low)
{
    return low->plan.rule && !low->waits;
}

/* The last thing in a present. */
void ps_low_latency_hold(struct ps_low_latency *low, bool follows);

/* The setting is off. */
void ps_low_latency_stop(struct ps_low_latency *low, struct ps_swapchain *swapchain);

#endif
