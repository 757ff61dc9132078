/*
 * A layer that stands in for a driver with VK_NV_low_latency2 and VK_AMD_anti_lag, which lavapipe
 * lacks. It prints each call that reaches it.
 */
#include "stand_in.h"

#include <stdio.h>
#include <time.h>

static void VKAPI_CALL set_marker(VkDevice device, VkSwapchainKHR swapchain,
                                  const VkSetLatencyMarkerInfoNV *info)
{
    printf("{\"type\":\"provided\"}\n");
}

static VkResult VKAPI_CALL set_sleep_mode(VkDevice device, VkSwapchainKHR swapchain,
                                          const VkLatencySleepModeInfoNV *info)
{
    return VK_SUCCESS;
}

/* A driver holds the app here. */
static void VKAPI_CALL update_anti_lag(VkDevice device, const VkAntiLagDataAMD *data)
{
    struct timespec now;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    clock_gettime(CLOCK_MONOTONIC, &now);
    printf("{\"type\":\"provided\",\"end_ns\":%lld}\n", now.tv_sec * 1000000000LL + now.tv_nsec);
}

/* Lavapipe lacks present ids too, and Mesa 25 crashes on one. */
static VkResult VKAPI_CALL present(VkQueue queue, const VkPresentInfoKHR *info)
{
    VkPresentInfoKHR plain = *info;
    plain.pNext = NULL;
    return NEXT(QueuePresentKHR)(queue, &plain);
}

const struct stand_in stand_in = {
    .hooks = {HOOK(SetLatencyMarkerNV, set_marker), HOOK(SetLatencySleepModeNV, set_sleep_mode),
              HOOK(AntiLagUpdateAMD, update_anti_lag), HOOK(QueuePresentKHR, present)},
};
