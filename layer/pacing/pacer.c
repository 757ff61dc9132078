#include "pacing/pacer.h"

#include "base/hot.h"
#include "base/thread.h"
#include "driver/words.h"
#include "pacing/gate.h"

#define LONGEST_QUEUE_WAIT_NS (250 * PS_MS)
/* How many periods an app that is held in its waits may lead before its presents are held. */
#define WAITING_APP_LEAD 4

void ps_pacer_init(struct ps_swapchain *swapchain)
{
    struct ps_cap *cap = &swapchain->pacer->cap;
    if (ps_may_cap(swapchain->setup.settings))
        cap->feedback = ps_feedback_create();
    if (cap->feedback)
        ps_subscribe(&swapchain->track->subscribers, &cap->feedback->subscriber);
}

static void limit_queue(struct ps_swapchain *swapchain, const struct ps_settings *settings)
{
    struct ps_pacer *pacer = swapchain->pacer;
    ps_limiter_wait(&pacer->limiter, swapchain, ps_choice(settings, PS_SETTING_MAX_QUEUED),
                    LONGEST_QUEUE_WAIT_NS + 2 * pacer->cap.pacing.period_ns);
}

PS_ASIDE int64_t ps_pacer_admit(struct ps_device *device, const VkPresentInfoKHR *info,
                                const struct ps_settings *settings, int64_t begin_ns)
{
    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        struct ps_swapchain *swapchain = ps_swapchain_of(device, info->pSwapchains[i]);
        if (!swapchain || !swapchain->pacer->limiter.owes_wait)
            continue;
        limit_queue(swapchain, settings);
        int64_t now_ns = ps_now();
        swapchain->pacer->late_held_ns += now_ns - begin_ns;
        begin_ns = now_ns;
    }
    return begin_ns;
}

static bool is_held_in(const struct ps_pacer *pacer, struct ps_deadlines *waits, int64_t now_ns)
{
    return ps_is_habit(&pacer->cap, atomic_load(&waits->waited_ns), now_ns);
}

static void share_deadline(const struct ps_present *present)
{
    struct ps_swapchain *swapchain = present->swapchain;
    struct ps_pacer *pacer = swapchain->pacer;
    const struct ps_frame *frame = &present->frame;
    ps_deadlines_add(&pacer->present_waits,
                     (struct ps_point){(uint64_t)swapchain->handle, frame->app_id},
                     frame->target_ns);
    /* Both translation layers give up their present waits as soon as they leave the FIFO modes. */
    bool waits_for_present =
        is_held_in(pacer, &pacer->present_waits, frame->present.begin_ns) &&
        (swapchain->setup.mode_is_ours || ps_mode_takes_targets(swapchain->mode));
    if (swapchain->setup.device->gate && !waits_for_present)
        ps_gate_present(swapchain->setup.device, present->queue, frame->target_ns);
}

static void sleep_late(struct ps_pacer *pacer, struct ps_frame *frame)
{
    if (frame->target_ns <= frame->present.begin_ns)
        return;
    ps_sleep_until(frame->target_ns);
    int64_t now_ns = ps_now();
    pacer->late_held_ns += now_ns - frame->present.begin_ns;
    frame->present.begin_ns = now_ns;
}

static void count_holds(struct ps_swapchain *swapchain, struct ps_frame *frame)
{
    struct ps_pacer *pacer = swapchain->pacer;
    struct ps_gate *gate = swapchain->setup.device->gate;
    frame->held_ns = pacer->held_ns + pacer->late_held_ns;
    frame->late_held_ns = pacer->late_held_ns;
    frame->wait_held_ns = ps_max(atomic_exchange(&pacer->present_waits.held_ns, 0),
                                 gate ? atomic_exchange(&gate->deadlines.held_ns, 0) : 0);
    pacer->held_ns = pacer->late_held_ns = 0;
}

PS_ASIDE void ps_pacer_plan(struct ps_present *present)
{
    struct ps_swapchain *swapchain = present->swapchain;
    struct ps_pacer *pacer = swapchain->pacer;
    swapchain->is_paced = ps_paces(present->settings);
    if (!ps_limits_queue(present->settings)) {
        pacer->limiter = (struct ps_limiter){0};
        ps_swapchain_no_effect(swapchain, PS_SETTING_MAX_QUEUED, NULL);
    }

    ps_cap_plan(&pacer->cap, present);
    if (present->frame.target_kind == PS_TARGET_DEADLINE)
        share_deadline(present);
    else if (present->frame.target_kind == PS_TARGET_PRESENT)
        sleep_late(pacer, &present->frame);
    count_holds(swapchain, &present->frame);
}

/* Returns whether it may have held the app. */
static bool hold(const struct ps_present *present, bool ends_round)
{
    struct ps_pacer *pacer = present->swapchain->pacer;
    const struct ps_frame *frame = &present->frame;
    bool is_limited = ps_limits_queue(present->settings);
    if (is_limited)
        ps_limiter_count(&pacer->limiter, present);
    if (is_limited && ends_round)
        limit_queue(present->swapchain, present->settings);
    if (frame->target_kind != PS_TARGET_NONE && present->result < 0)
        ps_cap_take_back(&pacer->cap);
    if (frame->target_kind != PS_TARGET_DEADLINE || present->result < 0)
        return is_limited;

    /* Where a wait paces the app, holding its presenting thread would only make frames older. */
    struct ps_gate *gate = present->swapchain->setup.device->gate;
    bool app_waits = is_held_in(pacer, &pacer->present_waits, frame->present.end_ns) ||
                     (gate && is_held_in(pacer, &gate->deadlines, frame->present.end_ns));
    int64_t period_ns = pacer->cap.pacing.period_ns;
    int64_t lead_ns = app_waits ? WAITING_APP_LEAD * period_ns : 0;
    /* An app that has stopped waiting does not pay back its lead in one long frame. */
    pacer->cap.grid.last_ns =
        ps_min(frame->target_ns, frame->present.end_ns + lead_ns + 2 * period_ns);
    ps_sleep_until(pacer->cap.grid.last_ns - lead_ns);
    return true;
}

PS_ASIDE void ps_pacer_hold(const struct ps_present *presents, uint32_t count)
{
    int64_t begin_ns = ps_now(), newest = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (presents[i].swapchain)
            newest = ps_max(newest, presents[i].swapchain->track->stream.facts.number);
    }
    bool ends_round = ps_limiter_ends_round((uint32_t)newest, begin_ns), was_held = false;
    for (uint32_t i = 0; i < count; i++) {
        if (presents[i].swapchain)
            was_held |= hold(&presents[i], ends_round);
    }
    int64_t held_ns = was_held ? ps_now() - begin_ns : 0;
    for (uint32_t i = 0; i < count; i++) {
        if (presents[i].swapchain)
            presents[i].swapchain->pacer->held_ns = held_ns;
    }
}
