/*
 * Holds the app for a swapchain's cap, queue limit and late starts, and accounts for that time. A
 * pacer belongs to the presenting thread, except `present_waits`, which the app's waiting threads
 * share.
 */
#include "base/thread.h"
#include "driver/words.h"
#include "pacing/cap.h"
#include "pacing/gate.h"
#include "pacing/limiter.h"
#include "pacing/low_latency.h"

#include <stdlib.h>

#define LONGEST_QUEUE_WAIT_NS (250 * PS_MS)
/* How many periods an app that is held in its waits may lead before its presents are held. */
#define WAITING_APP_LEAD 4

/* A device's state. Any thread. */
struct pacing {
    struct ps_device_calls next;
    _Atomic int64_t top_refresh_ns; /* for the next swapchain, until that reports its own */
    atomic_bool has_reflex;
    _Atomic int64_t anti_lag_ns; /* when the app last used it */
};

/* A swapchain's state. */
struct pacer {
    struct pacing *pacing;
    struct ps_swapchain *swapchain;
    struct ps_gate *gate; /* NULL unless a translation layer may be capped */
    bool is_paced;        /* it has to see the next present, whatever the settings are by then */
    struct ps_cap cap;
    struct ps_limiter limiter;
    struct ps_low_latency low_latency;
    struct ps_deadlines present_waits;
    int64_t held_ns, late_held_ns;
};

extern const struct ps_feature ps_pacing_feature;

static bool paces(const struct ps_settings *settings)
{
    return ps_rate_in_force(settings) > 0 || ps_limits_queue(settings) ||
           ps_lowers_latency(settings);
}

static struct pacer *pacer_of(const struct ps_swapchain *swapchain)
{
    return ps_swapchain_state(swapchain, &ps_pacing_feature);
}

static void limit_queue(struct pacer *pacer, const struct ps_settings *settings)
{
    ps_limiter_wait(&pacer->limiter, pacer->swapchain, ps_choice(settings, PS_SETTING_MAX_QUEUED),
                    LONGEST_QUEUE_WAIT_NS + 2 * pacer->cap.pacing.period_ns);
}

/* Makes the waits that were put off. */
static void admit(struct ps_present_call *call)
{
    for (uint32_t i = 0; i < call->info.swapchainCount; i++) {
        struct pacer *pacer = pacer_of(call->presents[i].swapchain);
        if (!pacer || !pacer->limiter.owes_wait)
            continue;
        limit_queue(pacer, call->settings);
        int64_t now_ns = ps_now();
        pacer->late_held_ns += now_ns - call->begin_ns;
        call->begin_ns = now_ns;
    }
}

static bool begin_call(void *state, struct ps_present_call *call)
{
    (void)state;
    /* Pacing steers by what the display reports. */
    call->wants_tickets |= paces(call->settings);
    if (ps_limits_queue(call->settings))
        admit(call);
    return true;
}

static bool is_held_in(const struct pacer *pacer, struct ps_deadlines *waits, int64_t now_ns)
{
    return ps_is_habit(&pacer->cap, atomic_load(&waits->waited_ns), now_ns);
}

/* Both translation layers give up their present waits as soon as they leave the FIFO modes. */
static bool waits_for_present(struct pacer *pacer, int64_t now_ns)
{
    const struct ps_swapchain *swapchain = pacer->swapchain;
    return is_held_in(pacer, &pacer->present_waits, now_ns) &&
           (swapchain->setup.mode_is_ours || ps_mode_takes_targets(swapchain->mode));
}

static void share_deadline(struct pacer *pacer, const struct ps_present *present,
                           int64_t deadline_ns)
{
    struct ps_swapchain *swapchain = present->swapchain;
    const struct ps_frame *frame = &present->frame;
    struct ps_deadline deadline = {ps_deadline_key(swapchain, frame->number), deadline_ns};
    ps_deadlines_add(&pacer->present_waits,
                     (struct ps_point){(uint64_t)swapchain->handle, frame->app_id}, deadline);
    if (pacer->gate && !waits_for_present(pacer, frame->present.begin_ns))
        ps_gate_present(pacer->gate, swapchain->setup.device, present->queue, deadline);
}

/* The waits that let a translation layer's game start a frame, or NULL. */
static struct ps_deadlines *games_waits(struct pacer *pacer, int64_t now_ns)
{
    if (!pacer->gate)
        return NULL;
    if (waits_for_present(pacer, now_ns))
        return &pacer->present_waits;
    return is_held_in(pacer, &pacer->gate->deadlines, now_ns) ? &pacer->gate->deadlines : NULL;
}

static const char *own_pacing(struct pacer *pacer, int64_t now_ns)
{
    if (atomic_load(&pacer->pacing->has_reflex))
        return "the app paces itself by Reflex";
    return ps_is_habit(&pacer->cap, atomic_load(&pacer->pacing->anti_lag_ns), now_ns)
               ? "the app paces itself by Anti-Lag"
               : NULL;
}

/* A plan keeps to the cap, and so takes the place of its deadline. */
static void plan_start(struct pacer *pacer, struct ps_present *present)
{
    struct ps_frame *frame = &present->frame;
    int64_t now_ns = frame->present.begin_ns;
    int64_t deadline_ns =
        ps_low_latency_plan(&pacer->low_latency, present, &pacer->cap, games_waits(pacer, now_ns),
                            own_pacing(pacer, now_ns));
    if (deadline_ns && frame->target_kind == PS_TARGET_DEADLINE)
        frame->target_ns = pacer->cap.grid.last_ns = deadline_ns;
    else if (pacer->gate && frame->target_kind != PS_TARGET_DEADLINE)
        share_deadline(pacer, present, pacer->low_latency.waits ? deadline_ns : 0);
}

static void sleep_late(struct pacer *pacer, struct ps_frame *frame)
{
    if (frame->target_ns <= frame->present.begin_ns)
        return;
    ps_sleep_until(frame->target_ns);
    int64_t now_ns = ps_now();
    pacer->late_held_ns += now_ns - frame->present.begin_ns;
    frame->present.begin_ns = now_ns;
}

static void count_holds(struct pacer *pacer, struct ps_frame *frame)
{
    struct ps_gate *gate = pacer->gate;
    frame->held_ns = pacer->held_ns + pacer->late_held_ns;
    frame->late_held_ns = pacer->late_held_ns;
    frame->wait_held_ns = ps_max(atomic_exchange(&pacer->present_waits.held_ns, 0),
                                 gate ? atomic_exchange(&gate->deadlines.held_ns, 0) : 0);
    pacer->held_ns = pacer->late_held_ns = 0;
}

/* Gives the frame its target, and the time that we held the app. A late sleep moves its beginning.
 */
static void before_present(void *state, struct ps_present *present)
{
    struct pacer *pacer = state;
    if (!pacer->is_paced && !paces(present->settings))
        return;
    pacer->is_paced = paces(present->settings);
    if (!ps_limits_queue(present->settings)) {
        pacer->limiter = (struct ps_limiter){0};
        ps_swapchain_no_effect(pacer->swapchain, PS_SETTING_MAX_QUEUED, NULL);
    }

    ps_cap_plan(&pacer->cap, present);
    if (ps_rate_in_force(present->settings) == PS_AUTO)
        atomic_store(&pacer->pacing->top_refresh_ns, pacer->cap.top_refresh_ns);
    if (ps_lowers_latency(present->settings))
        plan_start(pacer, present);
    else if (pacer->low_latency.planner || pacer->low_latency.plan.reason)
        ps_low_latency_stop(&pacer->low_latency, pacer->swapchain);
    if (present->frame.target_kind == PS_TARGET_DEADLINE)
        share_deadline(pacer, present, present->frame.target_ns);
    else if (present->frame.target_kind == PS_TARGET_PRESENT)
        sleep_late(pacer, &present->frame);
    count_holds(pacer, &present->frame);
}

/* Returns whether it may have held the app. */
static bool hold(struct pacer *pacer, const struct ps_present *present, bool ends_round)
{
    const struct ps_frame *frame = &present->frame;
    bool is_limited = ps_limits_queue(present->settings);
    if (is_limited)
        ps_limiter_count(&pacer->limiter, present);
    if (is_limited && ends_round)
        limit_queue(pacer, present->settings);
    if (frame->target_kind != PS_TARGET_NONE && present->result < 0)
        ps_cap_take_back(&pacer->cap);
    if (frame->target_kind != PS_TARGET_DEADLINE || present->result < 0 ||
        pacer->low_latency.plan.rule)
        return is_limited;

    /* Where a wait paces the app, holding its presenting thread would only make frames older. */
    struct ps_gate *gate = pacer->gate;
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

/* Holds the app just before it goes on to sample its input. */
static void end_call(void *state, struct ps_present_call *call)
{
    (void)state;
    const struct ps_present *presents = call->presents;
    uint32_t count = call->info.swapchainCount;
    /* A present whose target the driver has accepted leaves nothing to do. */
    bool is_left_to_driver = count == 1 && presents->result >= 0 &&
                             !ps_limits_queue(call->settings) &&
                             !ps_lowers_latency(call->settings) && ps_has_driver_target(presents);
    if (!paces(call->settings) || is_left_to_driver)
        return;

    int64_t begin_ns = ps_now(), newest = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (presents[i].swapchain)
            newest = ps_max(newest, presents[i].swapchain->track->stream.facts.number);
    }
    bool ends_round = ps_limiter_ends_round((uint32_t)newest, begin_ns), was_held = false;
    for (uint32_t i = 0; i < count; i++) {
        struct pacer *pacer = pacer_of(presents[i].swapchain);
        if (pacer)
            was_held |= hold(pacer, &presents[i], ends_round);
    }
    for (uint32_t i = 0; i < count && ps_lowers_latency(call->settings); i++) {
        struct pacer *pacer = pacer_of(presents[i].swapchain);
        if (!pacer || presents[i].result < 0)
            continue;
        ps_low_latency_hold(&pacer->low_latency,
                            !ends_round || pacer->swapchain->track->stream.facts.number != newest);
        was_held |= pacer->low_latency.held_ns > 0;
    }
    int64_t held_ns = was_held ? ps_now() - begin_ns : 0;
    for (uint32_t i = 0; i < count; i++) {
        struct pacer *pacer = pacer_of(presents[i].swapchain);
        if (pacer)
            pacer->held_ns = held_ns;
    }
}

static void after_wait(struct ps_device *device, VkSwapchainKHR handle, uint64_t id,
                       int64_t begin_ns, uint64_t timeout_ns)
{
    struct pacer *pacer = pacer_of(ps_swapchain_of(device, handle));
    if (pacer)
        ps_deadlines_hold(&pacer->present_waits, (struct ps_point){(uint64_t)handle, id}, begin_ns,
                          timeout_ns);
}

static VkResult VKAPI_CALL paced_WaitForPresentKHR(VkDevice handle, VkSwapchainKHR swapchain,
                                                   uint64_t id, uint64_t timeout)
{
    struct ps_device *device = ps_device_of(handle);
    const struct pacing *pacing = ps_device_state(device, &ps_pacing_feature);
    int64_t begin_ns = ps_now();
    VkResult result = pacing->next.WaitForPresentKHR(handle, swapchain, id, timeout);
    if (result == VK_SUCCESS)
        after_wait(device, swapchain, id, begin_ns, timeout);
    return result;
}

static VkResult VKAPI_CALL paced_WaitForPresent2KHR(VkDevice handle, VkSwapchainKHR swapchain,
                                                    const VkPresentWait2InfoKHR *info)
{
    struct ps_device *device = ps_device_of(handle);
    const struct pacing *pacing = ps_device_state(device, &ps_pacing_feature);
    int64_t begin_ns = ps_now();
    VkResult result = pacing->next.WaitForPresent2KHR(handle, swapchain, info);
    if (result == VK_SUCCESS)
        after_wait(device, swapchain, info->presentId, begin_ns, info->timeout);
    return result;
}

static VkResult VKAPI_CALL paced_SetLatencySleepModeNV(VkDevice handle, VkSwapchainKHR swapchain,
                                                       const VkLatencySleepModeInfoNV *info)
{
    struct pacing *pacing = ps_device_state(ps_device_of(handle), &ps_pacing_feature);
    VkResult result = pacing->next.SetLatencySleepModeNV(handle, swapchain, info);
    if (result == VK_SUCCESS)
        atomic_store(&pacing->has_reflex,
                     info && (info->lowLatencyMode || info->minimumIntervalUs));
    return result;
}

static void VKAPI_CALL paced_AntiLagUpdateAMD(VkDevice handle, const VkAntiLagDataAMD *data)
{
    struct pacing *pacing = ps_device_state(ps_device_of(handle), &ps_pacing_feature);
    atomic_store(&pacing->anti_lag_ns,
                 data && data->mode == VK_ANTI_LAG_MODE_OFF_AMD ? 0 : ps_now());
    pacing->next.AntiLagUpdateAMD(handle, data);
}

static void *attach(struct ps_device *device)
{
    const struct ps_settings *settings = ps_settings_of(device->runtime);
    bool is_needed =
        ps_may_cap(settings) || ps_may_limit(settings) || ps_choice(settings, PS_SETTING_PACING);
    struct pacing *pacing = is_needed ? ps_new_state(sizeof(*pacing)) : NULL;
    if (pacing && ps_may_cap(settings)) {
        pacing->next = device->hooked;
        PS_HOOK(device, SetLatencySleepModeNV, paced_SetLatencySleepModeNV);
        PS_HOOK(device, AntiLagUpdateAMD, paced_AntiLagUpdateAMD);
        PS_HOOK(device, WaitForPresentKHR, paced_WaitForPresentKHR);
        PS_HOOK(device, WaitForPresent2KHR, paced_WaitForPresent2KHR);
    }
    return pacing;
}

static void *attach_swapchain(void *state, struct ps_swapchain *swapchain,
                              const VkSwapchainCreateInfoKHR *app_info)
{
    (void)app_info;
    const struct ps_settings *settings = swapchain->setup.settings;
    if (ps_choice(settings, PS_SETTING_PACING) && settings->value[PS_SETTING_FPS] == 0)
        ps_swapchain_no_effect(swapchain, PS_SETTING_PACING, "no frame rate is set");
    struct pacer *pacer = ps_new_state(sizeof(*pacer));
    if (!pacer)
        return NULL;
    if (paces(settings))
        ps_wake(swapchain->setup.device, &ps_pacing_feature);
    pacer->pacing = state;
    pacer->swapchain = swapchain;
    pacer->cap.top_refresh_ns = atomic_load(&pacer->pacing->top_refresh_ns);
    pacer->gate = ps_device_state(swapchain->setup.device, &ps_gate_feature);
    if (ps_may_cap(settings))
        pacer->cap.feedback = ps_feedback_create();
    if (pacer->cap.feedback)
        ps_subscribe(&swapchain->track->subscribers, &pacer->cap.feedback->subscriber);
    return pacer;
}

static void free_swapchain(void *state)
{
    free(((struct pacer *)state)->low_latency.planner);
    free(state);
}

const struct ps_feature ps_pacing_feature = {
    .attach = attach,
    .starts_asleep = true,
    .free_device = free,
    .attach_swapchain = attach_swapchain,
    .free_swapchain = free_swapchain,
    .begin_call = begin_call,
    .before_present = before_present,
    .end_call = end_call,
};
