/*
 * Holds the app for a swapchain's cap and queue limit, and accounts for that time. It belongs to
 * the presenting thread, except `present_waits`, which the app's waiting threads share.
 */
#ifndef PS_PACING_PACER_H
#define PS_PACING_PACER_H

#include "pacing/cap.h"
#include "pacing/deadlines.h"
#include "pacing/limiter.h"

struct ps_pacer {
    struct ps_cap cap;
    struct ps_limiter limiter;
    struct ps_deadlines present_waits;
    int64_t held_ns, late_held_ns;
};

static inline bool ps_paces(const struct ps_settings *settings)
{
    return settings->value[PS_SETTING_FPS] > 0 || ps_limits_queue(settings);
}

/* Before the swapchain's track is adopted. */
void ps_pacer_init(struct ps_swapchain *swapchain);

/*
 * First in the present, while the queue is limited: makes the waits that were put off. Returns when
 * the present now begins.
 */
int64_t ps_pacer_admit(struct ps_device *device, const VkPresentInfoKHR *info,
                       const struct ps_settings *settings, int64_t begin_ns);

/*
 * Before the driver's call: gives the frame its target, and the time that we held the app. A late
 * sleep happens here, and moves the present's beginning.
 */
void ps_pacer_plan(struct ps_present *present);

/* A present whose target the driver has accepted leaves ps_pacer_hold nothing to do. */
static inline bool ps_pacer_may_hold(const struct ps_present *presents, uint32_t count)
{
    return count > 1 || presents->result < 0 || ps_limits_queue(presents->settings) ||
           !ps_has_driver_target(presents);
}

/* After the present, just before the app goes on to sample its input. */
void ps_pacer_hold(const struct ps_present *presents, uint32_t count);

#endif
