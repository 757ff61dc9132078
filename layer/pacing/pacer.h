/*
 * Applies PRESENTSCOPE_FPS and PRESENTSCOPE_MAX_QUEUED to a swapchain, which owns the pacer. It
 * belongs to the presenting thread, except the atomic members, which the app's present waits share.
 */
#ifndef PS_PACING_PACER_H
#define PS_PACING_PACER_H

#include "pacing/grid.h"
#include "pacing/limiter.h"
#include "pacing/method.h"

#include <stdatomic.h>

#define PS_PACER_SLOTS 16

struct ps_pacer {
    struct ps_grid grid;
    struct ps_limiter limiter;
    enum ps_method method;
    const char *logged_reason;
    int64_t app_target_ns; /* when the app last gave a target */
    int64_t held_ns;
    unsigned uneven_presents;

    /* When sleeping: the deadlines of the latest presents, for the app's waits on them. */
    struct {
        _Atomic uint64_t id;
        _Atomic int64_t deadline_ns;
    } slots[PS_PACER_SLOTS];
    unsigned slot_count;
    _Atomic int64_t app_waited_ns, wait_held_ns;
};

/* Returns whether there is anything to do. */
bool ps_pacer_init(struct ps_pacer *pacer);

/* Before the present: gives the frame its target, and the time that we held the app before it. */
void ps_pacer_plan(struct ps_present *present);

/* After the present, just before the app goes on to sample its input. */
void ps_pacer_hold(const struct ps_present *presents, uint32_t count);

VkResult VKAPI_CALL ps_WaitForPresentKHR(VkDevice device, VkSwapchainKHR swapchain, uint64_t id,
                                         uint64_t timeout);
VkResult VKAPI_CALL ps_WaitForPresent2KHR(VkDevice device, VkSwapchainKHR swapchain,
                                          const VkPresentWait2InfoKHR *info);

#endif
