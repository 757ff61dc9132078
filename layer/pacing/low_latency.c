#include "pacing/low_latency.h"

#include "base/thread.h"

#include <stdlib.h>

/* A game that runs further ahead of its waits is not held by them. */
#define MOST_LEAD (PS_DEADLINE_SLOTS - 4)
/* So many long steps between an app's targets are a limit of its own, and no hitch. */
#define LIMITED_STEPS 20

static const char *why_stand_back(const struct ps_low_latency *low,
                                  const struct ps_present *present, const struct ps_cap *cap)
{
    const struct ps_swapchain *swapchain = present->swapchain;
    const struct ps_quirks *quirks = &swapchain->setup.device->quirks;
    /* Translation layers give a target to every frame with vsync, which asks for nothing more. */
    bool is_plain_vsync =
        quirks->engine_translates && (cap->app_long_steps < LIMITED_STEPS || cap->app_is_faster);
    if (ps_is_habit(cap, cap->app_target_ns, present->frame.present.begin_ns) && !is_plain_vsync)
        return "the app paces itself by target times";
    if (quirks->generates_above || quirks->generates_beneath)
        return "another layer generates frames, and paces them";
    if (present->frame.target_kind && present->frame.target_kind != PS_TARGET_DEADLINE)
        return "PRESENTSCOPE_PACING names a method that does not hold the frame's start";
    return low->follows ? "its thread is paced by a newer window" : NULL;
}

static enum ps_vsync vsync_of(enum ps_present_mode mode)
{
    if (mode == PS_MODE_UNKNOWN)
        return PS_VSYNC_HIDDEN;
    return mode == PS_MODE_FIFO || mode == PS_MODE_FIFO_RELAXED ? PS_VSYNC_ON : PS_VSYNC_OFF;
}

static void leave_waits(struct ps_low_latency *low, const struct ps_swapchain *swapchain)
{
    if (low->waits)
        ps_deadlines_move(low->waits, ps_deadline_key(swapchain, 0), 0, 0);
    low->waits = NULL;
}

/*
 * A translation layer lets its game run some frames ahead of the one that it waits for, and does
 * not say how many. While a wait is held, the game uses them up, which shows the number.
 */
static void follow_waits(struct ps_low_latency *low, const struct ps_swapchain *swapchain,
                         struct ps_deadlines *waits, struct ps_presenting *frame)
{
    if (!waits || (waits != low->waits && low->lead <= MOST_LEAD)) {
        leave_waits(low, swapchain);
        low->first_waited = ps_deadline_key(swapchain, frame->number);
        low->waits = waits;
        low->lead = 1;
    }
    if (!low->waits)
        return;
    uint64_t key = ps_deadline_key(swapchain, frame->number);
    uint64_t passed = ps_deadlines_newest_passed(waits, key);
    low->lead = ps_max(low->lead,
                       (int64_t)(key - (passed > low->first_waited ? passed : low->first_waited)));
    if (low->lead > MOST_LEAD) {
        leave_waits(low, swapchain);
        return;
    }
    struct ps_passage passage = ps_deadlines_passage(waits, key - (uint64_t)low->lead);
    if (passage.time_ns) {
        frame->start_ns = ps_min(passage.time_ns, frame->begin_ns);
        frame->held_ns = passage.was_held ? low->lead * low->plan.step_ns : 0;
    }
}

static void consult_planner(struct ps_low_latency *low, const struct ps_present *present,
                            const struct ps_cap *cap, struct ps_deadlines *waits)
{
    struct ps_presenting frame = {
        .number = present->frame.number,
        .start_ns = low->start_ns,
        .held_ns = low->held_ns,
        .begin_ns = present->frame.present.begin_ns,
        .refresh = present->swapchain->refresh,
        .vsync = vsync_of(present->frame.mode),
        .cap_ns = present->frame.target_kind ? cap->grid.period_ns : 0,
    };
    if (frame.cap_ns > 0 && ps_rate_in_force(present->settings) == PS_AUTO)
        frame.refresh = (struct ps_refresh){cap->top_refresh_ns, PS_REFRESH_VARIABLE};
    follow_waits(low, present->swapchain, waits, &frame);
    for (struct ps_result result; ps_feedback_take(cap->feedback, &result);)
        ps_planner_learn(low->planner, &result);
    low->plan = ps_planner_plan(low->planner, &frame);
}

static void forget(struct ps_low_latency *low, const struct ps_swapchain *swapchain)
{
    leave_waits(low, swapchain);
    free(low->planner);
    *low = (struct ps_low_latency){.follows = low->follows};
}

int64_t ps_low_latency_plan(struct ps_low_latency *low, struct ps_present *present,
                            const struct ps_cap *cap, struct ps_deadlines *waits,
                            const char *own_pacing)
{
    struct ps_swapchain *swapchain = present->swapchain;
    present->frame.start_rule = (uint8_t)low->plan.rule;
    present->frame.aim_ns = low->planner ? low->planner->aim_ns : 0;
    present->frame.unheld_ns = low->plan.unheld_ns;

    const char *reason = own_pacing ? own_pacing : why_stand_back(low, present, cap);
    if (!reason && !low->planner && ps_feedback_keep_results(cap->feedback))
        low->planner = ps_new_state(sizeof(*low->planner));
    if (reason || !low->planner) {
        forget(low, swapchain);
        low->plan.reason = reason ? reason : "there was no memory for it";
    } else {
        consult_planner(low, present, cap, waits);
    }
    atomic_store(&swapchain->track->steers_starts, low->planner != NULL);
    ps_swapchain_no_effect(swapchain, PS_SETTING_LOW_LATENCY, low->plan.reason);

    const struct ps_plan *plan = &low->plan;
    if (low->waits && (plan->rule || present->frame.start_rule))
        ps_deadlines_move(
            low->waits, ps_deadline_key(swapchain, present->frame.number) + 1 - (uint64_t)low->lead,
            plan->start_ns, plan->step_ns);
    if (!plan->rule)
        return 0;
    return ps_max(plan->start_ns + (low->waits ? (low->lead - 1) * plan->step_ns : 0),
                  present->frame.present.begin_ns);
}

void ps_low_latency_hold(struct ps_low_latency *low, bool follows)
{
    int64_t now_ns = ps_now();
    low->follows = follows;
    low->held_ns =
        ps_low_latency_holds_present(low) && !follows ? ps_max(low->plan.start_ns - now_ns, 0) : 0;
    low->start_ns = now_ns + low->held_ns;
    if (low->held_ns)
        ps_sleep_until(low->start_ns);
}

void ps_low_latency_stop(struct ps_low_latency *low, struct ps_swapchain *swapchain)
{
    forget(low, swapchain);
    atomic_store(&swapchain->track->steers_starts, false);
    ps_swapchain_no_effect(swapchain, PS_SETTING_LOW_LATENCY, NULL);
}
