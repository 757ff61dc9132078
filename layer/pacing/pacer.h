/*
 * Holds the app for a swapchain's cap and queue limit, and accounts for that time. It belongs to
 * the presenting thread, except the atomic members, which the app's present waits share.
 */
#ifndef PS_PACING_PACER_H
#define PS_PACING_PACER_H

#include "pacing/cap.h"
#include "pacing/limiter.h"

#define PS_PACER_SLOTS 16

struct ps_pacer {
    struct ps_cap cap;
    struct ps_limiter limiter;
    int64_t held_ns;

    /* When sleeping: the deadlines of the latest presents, for the app's waits on them. */
    struct {
        _Atomic uint64_t id;
        _Atomic int64_t deadline_ns;
    } slots[PS_PACER_SLOTS];
    unsigned slot_count;
    _Atomic int64_t app_waited_ns, wait_held_ns;
};

static inline bool ps_paces(const struct ps_settings *settings)
{
    return settings->value[PS_SETTING_FPS] > 0 || settings->value[PS_SETTING_MAX_QUEUED] > 0;
}

/* Before the swapchain's track is adopted. */
void ps_pacer_init(struct ps_swapchain *swapchain);

/* First in the present: makes the waits that were put off. Returns when the present now begins. */
int64_t ps_pacer_admit(struct ps_device *device, const VkPresentInfoKHR *info,
                       const struct ps_settings *settings, int64_t begin_ns);

/* Before the driver's call: gives the frame its target, and the time that we held the app. */
void ps_pacer_plan(struct ps_present *present);

/* After the present, just before the app goes on to sample its input. */
void ps_pacer_hold(const struct ps_present *presents, uint32_t count);

/* After the app's own wait for this present id has succeeded. Any thread. */
void ps_pacer_hold_wait(struct ps_pacer *pacer, uint64_t id, int64_t begin_ns, uint64_t timeout_ns);

#endif
