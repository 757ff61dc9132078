#include "pacing/pacer.h"

#include "base/hot.h"
#include "base/thread.h"

#define LONGEST_QUEUE_WAIT_NS (250 * PS_MS)
/* How many periods an app that is held in its waits may lead before its presents are held. */
#define WAITING_APP_LEAD 3

void ps_pacer_init(struct ps_swapchain *swapchain)
{
    struct ps_cap *cap = &swapchain->pacer->cap;
    if (ps_may_cap(swapchain->setup.settings))
        cap->watch = ps_watch_create();
    if (cap->watch)
        ps_subscribe(&swapchain->track->subscribers, &cap->watch->subscriber);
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
    for (uint32_t i = 0; ps_choice(settings, PS_SETTING_MAX_QUEUED) && i < info->swapchainCount;
         i++) {
        struct ps_swapchain *swapchain = ps_swapchain_of(device, info->pSwapchains[i]);
        if (!swapchain || !swapchain->pacer->limiter.owes_wait)
            continue;
        limit_queue(swapchain, settings);
        int64_t now_ns = ps_now();
        swapchain->pacer->held_ns += now_ns - begin_ns;
        begin_ns = now_ns;
    }
    return begin_ns;
}

static void share_deadline(struct ps_pacer *pacer, const struct ps_frame *frame)
{
    unsigned slot = pacer->slot_count++ % PS_PACER_SLOTS;
    atomic_store(&pacer->slots[slot].id, 0);
    atomic_store(&pacer->slots[slot].deadline_ns, frame->target_ns);
    atomic_store(&pacer->slots[slot].id, frame->app_id);
}

PS_ASIDE void ps_pacer_plan(struct ps_present *present)
{
    struct ps_pacer *pacer = present->swapchain->pacer;
    struct ps_frame *frame = &present->frame;
    present->swapchain->is_paced = ps_paces(present->settings);
    frame->held_ns = pacer->held_ns;
    frame->wait_held_ns = atomic_exchange(&pacer->wait_held_ns, 0);
    pacer->held_ns = 0;
    if (!ps_choice(present->settings, PS_SETTING_MAX_QUEUED))
        pacer->limiter = (struct ps_limiter){0};

    ps_cap_plan(&pacer->cap, present);
    if (frame->target_kind == PS_TARGET_DEADLINE && frame->app_id)
        share_deadline(pacer, frame);
}

/* Returns whether it may have held the app. */
static bool hold(const struct ps_present *present, bool ends_round)
{
    struct ps_pacer *pacer = present->swapchain->pacer;
    const struct ps_frame *frame = &present->frame;
    bool is_limited = ps_choice(present->settings, PS_SETTING_MAX_QUEUED);
    if (is_limited)
        ps_limiter_count(&pacer->limiter, present);
    if (is_limited && ends_round)
        limit_queue(present->swapchain, present->settings);
    if (frame->target_kind != PS_TARGET_DEADLINE || present->result < 0)
        return is_limited;

    /* Where a wait paces the app, holding its presenting thread would only make frames older. */
    bool app_waits =
        ps_is_habit(&pacer->cap, atomic_load(&pacer->app_waited_ns), frame->present.end_ns);
    ps_sleep_until(frame->target_ns -
                   (app_waits ? WAITING_APP_LEAD * pacer->cap.pacing.period_ns : 0));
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

void ps_pacer_hold_wait(struct ps_pacer *pacer, uint64_t id, int64_t begin_ns, uint64_t timeout_ns)
{
    if (id == 0 || timeout_ns == 0)
        return;
    int64_t now_ns = ps_now(), deadline_ns = 0;
    for (int slot = 0; slot < PS_PACER_SLOTS; slot++) {
        int64_t slot_ns = atomic_load(&pacer->slots[slot].deadline_ns);
        if (atomic_load(&pacer->slots[slot].id) == id)
            deadline_ns = slot_ns;
    }
    atomic_store(&pacer->app_waited_ns, now_ns);
    if (deadline_ns > now_ns) {
        ps_sleep_until(timeout_ns < (uint64_t)(deadline_ns - begin_ns)
                           ? begin_ns + (int64_t)timeout_ns
                           : deadline_ns);
        atomic_fetch_add(&pacer->wait_held_ns, ps_now() - now_ns);
    }
}
