#include "pacing/pacer.h"

#include "base/config.h"
#include "base/hot.h"
#include "base/thread.h"
#include "base/time.h"
#include "pacing/mode.h"
#include "sources/source.h"

#define LONGEST_QUEUE_WAIT_NS (250 * PS_MS)
/* An app that has set a target, or waited for a present, is taken to keep at it this long. */
#define HABIT_NS PS_SECOND
/* How many periods an app that is held in its waits may lead before its presents are held. */
#define WAITING_APP_LEAD 3
/* Mesa's first estimates of the refresh can be a percent off. */
#define SETTLING_PRESENTS 20

bool ps_pacer_init(struct ps_pacer *pacer)
{
    double rate = ps_config.value[PS_SETTING_FPS];
    pacer->grid.period_ns = rate > 0 ? (double)PS_SECOND / rate : 0;
    return rate > 0 || ps_choice(PS_SETTING_MAX_QUEUED);
}

static bool is_habit(const struct ps_pacer *pacer, int64_t last_ns, int64_t now_ns)
{
    return last_ns && now_ns - last_ns < HABIT_NS + (int64_t)pacer->grid.period_ns;
}

static bool honours_targets(const struct ps_swapchain *swapchain)
{
    /* Mesa ignores them in the other FIFO modes on Wayland, which may lie beneath any surface. */
    return swapchain->setup.device->is_mesa ? swapchain->mode == VK_PRESENT_MODE_FIFO_KHR
                                            : ps_mode_takes_targets(swapchain->mode);
}

static void choose_method(struct ps_present *present)
{
    struct ps_swapchain *swapchain = present->swapchain;
    struct ps_pacer *pacer = &swapchain->pacer;
    const VkPresentTimingInfoEXT *timing = present->timing ? present->timing : present->app_timing;
    int64_t now_ns = present->frame.present.begin_ns;
    if ((timing && timing->targetTime) ||
        (present->app_google && present->app_google->desiredPresentTime))
        pacer->app_target_ns = now_ns;

    struct ps_pacing_situation situation = {
        .wanted = ps_choice(PS_SETTING_PACING),
        .targets = swapchain->source ? swapchain->source->targets : 0,
        .app_sets_targets = is_habit(pacer, pacer->app_target_ns, now_ns),
        .mode_takes_targets = honours_targets(swapchain),
        .present_takes_target = present->timing || present->google,
    };
    const char *reason;
    enum ps_method method = ps_choose_method(&situation, &reason);
    if (method != pacer->method) {
        pacer->grid = (struct ps_grid){.period_ns = pacer->grid.period_ns};
        pacer->logged_reason = NULL;
    }
    pacer->method = method;

    struct ps_event event = {
        .kind = PS_EVENT_PACING,
        .pacing = {ps_method_name(method), reason, (int64_t)(pacer->grid.period_ns + 0.5)}};
    if (reason != pacer->logged_reason && ps_track_push_change(swapchain->track, &event))
        pacer->logged_reason = reason;
}

static void warn_if_uneven(struct ps_swapchain *swapchain)
{
    struct ps_pacer *pacer = &swapchain->pacer;
    struct ps_refresh refresh = swapchain->refresh;
    bool uneven = refresh.duration_ns && refresh.mode != PS_REFRESH_VARIABLE &&
                  swapchain->mode != VK_PRESENT_MODE_IMMEDIATE_KHR &&
                  !ps_grid_cycles(&pacer->grid, refresh);
    pacer->uneven_presents = uneven ? pacer->uneven_presents + 1 : 0;
    if (pacer->uneven_presents == SETTLING_PRESENTS)
        PS_WARN_ONCE("%g fps cannot be shown evenly at %.5g Hz%s", ps_config.value[PS_SETTING_FPS],
                     (double)PS_SECOND / (double)refresh.duration_ns,
                     refresh.mode == PS_REFRESH_FIXED ? "" : ", unless the refresh is variable");
}

static void set_deadline(struct ps_pacer *pacer, struct ps_present *present)
{
    present->deadline_ns = ps_grid_next_deadline(&pacer->grid, present->frame.present.begin_ns);
    present->frame.target_ns = present->deadline_ns;
    if (present->frame.app_id) {
        unsigned slot = pacer->slot_count++ % PS_PACER_SLOTS;
        atomic_store(&pacer->slots[slot].id, 0);
        atomic_store(&pacer->slots[slot].deadline_ns, present->deadline_ns);
        atomic_store(&pacer->slots[slot].id, present->frame.app_id);
    }
}

PS_ASIDE void ps_pacer_plan(struct ps_present *present)
{
    struct ps_swapchain *swapchain = present->swapchain;
    struct ps_pacer *pacer = &swapchain->pacer;
    struct ps_refresh refresh = swapchain->refresh;
    present->frame.held_ns = pacer->held_ns;
    present->frame.wait_held_ns = atomic_exchange(&pacer->wait_held_ns, 0);
    if (pacer->grid.period_ns == 0)
        return;

    choose_method(present);
    if (pacer->method == PS_METHOD_APP)
        return;
    warn_if_uneven(swapchain);
    if (pacer->method == PS_METHOD_SLEEP) {
        set_deadline(pacer, present);
        return;
    }
    present->to_nearest_refresh = refresh.mode == PS_REFRESH_FIXED || !refresh.duration_ns ||
                                  ps_grid_cycles(&pacer->grid, refresh);
    present->frame.target_ns =
        pacer->method == PS_METHOD_RELATIVE
            ? -ps_grid_next_duration(&pacer->grid, refresh)
            : ps_grid_next_instant(&pacer->grid, present->frame.present.begin_ns, refresh,
                                   atomic_load(&swapchain->track->last_display_ns));
}

static void hold(const struct ps_present *present)
{
    struct ps_pacer *pacer = &present->swapchain->pacer;
    int64_t period_ns = (int64_t)pacer->grid.period_ns;
    if (ps_choice(PS_SETTING_MAX_QUEUED))
        ps_limiter_hold(&pacer->limiter, present, LONGEST_QUEUE_WAIT_NS + 2 * period_ns);

    /* Where a wait paces the app, holding its presenting thread would only make frames older. */
    bool app_waits =
        is_habit(pacer, atomic_load(&pacer->app_waited_ns), present->frame.present.end_ns);
    if (present->deadline_ns && present->frame.result >= 0)
        ps_sleep_until(present->deadline_ns - (app_waits ? WAITING_APP_LEAD * period_ns : 0));
}

PS_ASIDE void ps_pacer_hold(const struct ps_present *presents, uint32_t count)
{
    int64_t begin_ns = ps_now();
    bool may_hold = ps_choice(PS_SETTING_MAX_QUEUED);
    for (uint32_t i = 0; i < count; i++) {
        if (presents[i].swapchain)
            hold(&presents[i]);
        may_hold |= presents[i].deadline_ns != 0;
    }
    int64_t held_ns = may_hold ? ps_now() - begin_ns : 0;
    for (uint32_t i = 0; i < count; i++) {
        if (presents[i].swapchain)
            presents[i].swapchain->pacer.held_ns = held_ns;
    }
}

static void hold_wait(struct ps_swapchain *swapchain, uint64_t id, int64_t begin_ns,
                      uint64_t timeout_ns)
{
    if (!swapchain || id == 0 || timeout_ns == 0)
        return;
    struct ps_pacer *pacer = &swapchain->pacer;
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

VkResult VKAPI_CALL ps_WaitForPresentKHR(VkDevice device, VkSwapchainKHR swapchain, uint64_t id,
                                         uint64_t timeout)
{
    struct ps_device *record = ps_device_of(device);
    int64_t begin_ns = ps_now();
    VkResult result = record->vk.WaitForPresentKHR(device, swapchain, id, timeout);
    if (result == VK_SUCCESS)
        hold_wait(ps_swapchain_of(record, swapchain), id, begin_ns, timeout);
    return result;
}

VkResult VKAPI_CALL ps_WaitForPresent2KHR(VkDevice device, VkSwapchainKHR swapchain,
                                          const VkPresentWait2InfoKHR *info)
{
    struct ps_device *record = ps_device_of(device);
    int64_t begin_ns = ps_now();
    VkResult result = record->vk.WaitForPresent2KHR(device, swapchain, info);
    if (result == VK_SUCCESS)
        hold_wait(ps_swapchain_of(record, swapchain), info->presentId, begin_ns, info->timeout);
    return result;
}
