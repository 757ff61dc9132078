#include "pacing/cap.h"

#include "base/say.h"
#include "driver/words.h"
#include "pacing/method.h"
#include "sources/source.h"

#include <stdlib.h>

/* Mesa's first estimates of the refresh can be a percent off. */
#define SETTLING_PRESENTS 20
/* What FPS=auto adds to a refresh: 138 fps at 144 Hz. It leaves room for the sleep's own jitter. */
#define AUTO_MARGIN_NS (300 * PS_US)

static bool is_auto(const struct ps_present *present)
{
    return ps_rate_in_force(present->settings) == PS_AUTO;
}

static double rate_of(const struct ps_cap *cap)
{
    return (double)PS_SECOND / cap->grid.period_ns;
}

static double auto_period(struct ps_cap *cap, struct ps_refresh refresh)
{
    int64_t change_ns = refresh.duration_ns - cap->top_refresh_ns;
    bool has_changed = refresh.duration_ns && llabs(change_ns) > cap->top_refresh_ns / 100;
    /* A driver that does not know the mode may report the rate that our own cap brings about. */
    bool is_credible = refresh.mode == PS_REFRESH_VARIABLE || !cap->top_refresh_ns ||
                       change_ns < 0 || ps_feedback_sees_queue(cap->feedback, true);
    if (refresh.mode == PS_REFRESH_FIXED)
        cap->top_refresh_ns = 0;
    else if (has_changed && is_credible)
        cap->top_refresh_ns = refresh.duration_ns;
    return cap->top_refresh_ns ? (double)(cap->top_refresh_ns + AUTO_MARGIN_NS) : 0;
}

static void start_afresh(struct ps_cap *cap, const struct ps_swapchain *swapchain, double period_ns)
{
    cap->grid = (struct ps_grid){.period_ns = period_ns,
                                 .images = swapchain->track->stream.facts.image_count};
    cap->pacing.period_ns = (int64_t)(period_ns + 0.5);
    cap->pacing.attempt++;
    cap->is_published = false;
}

static void follow_settings(struct ps_cap *cap, const struct ps_present *present)
{
    struct ps_swapchain *swapchain = present->swapchain;
    double rate = ps_rate_in_force(present->settings);
    double period_ns = is_auto(present) ? auto_period(cap, swapchain->refresh)
                       : rate > 0       ? (double)PS_SECOND / rate
                                        : 0;
    bool has_new_rate = (int64_t)(period_ns + 0.5) != cap->pacing.period_ns;
    if (!has_new_rate && swapchain->mode == cap->mode)
        return;
    cap->mode = swapchain->mode;
    cap->failed = 0;
    cap->app_is_faster &= !has_new_rate;
    if (has_new_rate || cap->pacing.method < PS_PACE_SLEEP)
        start_afresh(cap, swapchain, period_ns);
    atomic_store(&swapchain->track->patience_ns, PS_PATIENCE_NS + 8 * cap->pacing.period_ns);
}

static void check_results(struct ps_cap *cap)
{
    enum ps_rate_finding finding = cap->grid.has_run_ahead
                                       ? PS_RATE_TOO_HIGH
                                       : ps_feedback_finding(cap->feedback, cap->pacing.attempt);
    if (finding == PS_RATE_HELD || cap->pacing.method >= PS_PACE_SLEEP)
        return;
    cap->failed |= 1u << cap->pacing.method;
    cap->failure = finding == PS_RATE_TOO_HIGH
                       ? "with the method before, frames came faster than the cap"
                       : "with the method before, frames that were ready came slower than the cap";
    PS_WARN_ONCE("pacing by %s targets gave %s than %g fps; falling back to the next method",
                 ps_pacing_method_name(cap->pacing.method),
                 finding == PS_RATE_TOO_HIGH ? "more" : "less", rate_of(cap));
}

static bool honours_targets(const struct ps_swapchain *swapchain)
{
    return swapchain->setup.device->quirks.targets_need_plain_fifo
               ? swapchain->mode == VK_PRESENT_MODE_FIFO_KHR
               : ps_mode_takes_targets(swapchain->mode);
}

static void follow_app_targets(struct ps_cap *cap, const struct ps_present *present)
{
    const VkPresentTimingInfoEXT *timing = present->timing ? present->timing : present->app_timing;
    uint64_t target = timing && timing->targetTime ? timing->targetTime
                      : present->app_google        ? present->app_google->desiredPresentTime
                                                   : 0;
    bool is_relative = timing && timing->targetTime &&
                       timing->flags & VK_PRESENT_TIMING_INFO_PRESENT_AT_RELATIVE_TIME_BIT_EXT;
    uint64_t step_ns = is_relative ? target : target - cap->app_instant;
    cap->app_instant = is_relative ? 0 : target;
    if (!target)
        return;
    uint64_t refresh_ns = (uint64_t)present->swapchain->refresh.duration_ns;
    cap->app_long_steps = refresh_ns && step_ns > refresh_ns * 5 / 4 ? cap->app_long_steps + 1 : 0;
    cap->app_target_ns = present->frame.present.begin_ns;
    cap->app_is_faster |= (double)step_ns < 0.98 * cap->grid.period_ns;
}

/* Targets let the queue fill, which is what these cases must avoid. */
static const char *reason_to_sleep(const struct ps_present *present)
{
    if (present->settings->is_unfocused)
        return "queued frames would delay the return of the focus";
    if (is_auto(present) || ps_lowers_latency(present->settings))
        return "frames would queue up behind target times";
    return present->swapchain->setup.device->quirks.engine_translates
               ? "under DXVK and vkd3d, frames would queue up behind target times"
               : NULL;
}

/*
 * gamescope takes targets only from a layer above its own, and only with the device's other kind of
 * timing. The order of layers is chance, and the picture should be even in either.
 */
static bool may_hold_frame(const struct ps_cap *cap, const struct ps_present *present)
{
    const struct ps_swapchain *swapchain = present->swapchain;
    return swapchain->setup.device->quirks.is_under_gamescope &&
           (present->frame.mode == PS_MODE_FIFO || present->frame.mode == PS_MODE_UNKNOWN) &&
           ps_grid_cycles(&cap->grid, swapchain->refresh);
}

static enum ps_pacing_method choose_method(struct ps_cap *cap, struct ps_present *present,
                                           const char **reason)
{
    struct ps_source *source = present->swapchain->source;
    struct ps_pacing_situation situation = {
        .preference = ps_choice(present->settings, PS_SETTING_PACING),
        .offered = source ? source->targets : 0,
        .unfit = cap->failed,
        .unfit_reason = cap->failure,
        .reason_to_sleep = reason_to_sleep(present),
        .app_sets_targets = ps_is_habit(cap, cap->app_target_ns, present->frame.present.begin_ns),
        .app_is_faster = cap->app_is_faster,
        .mode_takes_targets = honours_targets(present->swapchain),
        .present_takes_target = present->timing || present->google,
        .may_hold_frame = may_hold_frame(cap, present),
    };
    enum ps_pacing_method method = ps_choose_method(&situation, reason);
    if (method != PS_PACE_ABSOLUTE || !source)
        return method;
    if (source->ops->prepare_instant(source, present))
        return method;
    situation.unfit |= 1u << PS_PACE_ABSOLUTE;
    situation.unfit_reason = "the clock of absolute targets cannot be calibrated just now";
    return ps_choose_method(&situation, reason);
}

static void adopt_method(struct ps_cap *cap, const struct ps_swapchain *swapchain,
                         enum ps_pacing_method method, const char *reason)
{
    if (method != cap->pacing.method)
        start_afresh(cap, swapchain, cap->grid.period_ns);
    cap->is_published &= reason == cap->pacing.reason;
    cap->pacing.method = method;
    cap->pacing.reason = reason;
    if (!cap->is_published)
        cap->is_published = ps_track_push_change(
            swapchain->track, &(struct ps_event){.kind = PS_EVENT_PACING, .pacing = cap->pacing});
}

static void warn_if_uneven(struct ps_cap *cap, const struct ps_present *present)
{
    struct ps_refresh refresh = present->swapchain->refresh;
    bool uneven = refresh.duration_ns && refresh.mode != PS_REFRESH_VARIABLE && !is_auto(present) &&
                  present->frame.mode != PS_MODE_IMMEDIATE && !ps_grid_cycles(&cap->grid, refresh);
    cap->uneven_presents = uneven ? cap->uneven_presents + 1 : 0;
    if (cap->uneven_presents == SETTLING_PRESENTS)
        PS_WARN_ONCE("%g fps cannot be shown evenly at %.5g Hz%s", rate_of(cap),
                     (double)PS_SECOND / (double)refresh.duration_ns,
                     refresh.mode == PS_REFRESH_FIXED ? "" : ", unless the refresh is variable");
}

static void set_target(struct ps_cap *cap, struct ps_present *present)
{
    struct ps_frame *frame = &present->frame;
    struct ps_refresh refresh = present->swapchain->refresh;
    int64_t now_ns = frame->present.begin_ns;
    cap->grid_before = cap->grid;
    if (cap->pacing.method == PS_PACE_SLEEP) {
        frame->target_kind = PS_TARGET_DEADLINE;
        frame->target_ns = ps_grid_next_deadline(&cap->grid, now_ns);
        return;
    }
    if (cap->pacing.method == PS_PACE_LATE_SLEEP) {
        frame->target_kind = PS_TARGET_PRESENT;
        frame->target_ns = may_hold_frame(cap, present)
                               ? ps_grid_next_present_in_step(&cap->grid, now_ns, refresh,
                                                              ps_feedback_shown(cap->feedback))
                               : ps_grid_next_present(&cap->grid, now_ns);
        return;
    }
    bool is_relative = cap->pacing.method == PS_PACE_RELATIVE;
    frame->target_kind = is_relative ? PS_TARGET_AFTER_PREVIOUS : PS_TARGET_INSTANT;
    frame->target_ns = is_relative ? ps_grid_next_duration(&cap->grid, now_ns, refresh)
                                   : ps_grid_next_instant(&cap->grid, now_ns, refresh,
                                                          ps_feedback_shown(cap->feedback));
    /* A driver may take half a refresh off such a target, even where the refresh is variable. */
    present->to_nearest_refresh = refresh.mode == PS_REFRESH_FIXED;
    present->margin_ns = ps_grid_margin(&cap->grid, refresh, is_relative);
}

static const char *why_no_effect(const struct ps_cap *cap, const struct ps_present *present)
{
    struct ps_refresh refresh = present->swapchain->refresh;
    if (cap->pacing.period_ns == 0 && is_auto(present)) {
        if (refresh.mode == PS_REFRESH_FIXED)
            return "auto is for a variable refresh, and this display's is fixed";
        return present->frame.number < SETTLING_PRESENTS
                   ? NULL
                   : "auto needs the display's highest rate, which is not reported; name a rate";
    }
    if (cap->pacing.period_ns == 0)
        return NULL;
    if (cap->pacing.method == PS_PACE_APP)
        return "the app's own targets keep it at or under that rate";
    if (is_auto(present) && ps_feedback_sees_queue(cap->feedback, false))
        return "frames come slower than the display's highest rate, and queue all the same";
    bool has_vsync =
        present->frame.mode == PS_MODE_FIFO || present->frame.mode == PS_MODE_FIFO_RELAXED;
    return has_vsync && cap->grid.period_ns < 0.98 * (double)refresh.duration_ns
               ? "vsync already holds the app to the refresh rate, which is lower"
               : NULL;
}

static void pace(struct ps_cap *cap, struct ps_present *present)
{
    check_results(cap);
    const char *reason;
    enum ps_pacing_method method = choose_method(cap, present, &reason);
    adopt_method(cap, present->swapchain, method, reason);
    if (method == PS_PACE_APP)
        return;
    if (!present->settings->is_unfocused)
        warn_if_uneven(cap, present);
    set_target(cap, present);
}

void ps_cap_plan(struct ps_cap *cap, struct ps_present *present)
{
    follow_settings(cap, present);
    follow_app_targets(cap, present);
    if (cap->pacing.period_ns)
        pace(cap, present);
    else if (cap->pacing.reason)
        adopt_method(cap, present->swapchain, PS_PACE_OFF, "the cap was turned off");
    ps_swapchain_no_effect(present->swapchain, PS_SETTING_FPS, why_no_effect(cap, present));
    if (cap->pacing.period_ns)
        ps_swapchain_no_effect(present->swapchain, PS_SETTING_PACING, NULL);
}
