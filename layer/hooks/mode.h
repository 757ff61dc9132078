/* PRESENTSCOPE_PRESENT_MODE. On the thread that creates the swapchain. */
#ifndef PS_HOOKS_MODE_H
#define PS_HOOKS_MODE_H

#include "driver/chain.h"
#include "driver/device.h"

/* Why the mode that we pass down is not the one in force, or NULL if it is. */
const char *ps_mode_hider(const struct ps_device *device);

/*
 * Edits the VkSwapchainCreateInfoKHR at the chain's root. Returns whether the mode is now ours, and
 * sets `why_not` if it was asked for in vain.
 */
bool ps_mode_override_swapchain(const struct ps_device *device, struct ps_chain *chain,
                                const char **why_not);

/*
 * Offers no target times where our mode will take none. vkd3d-proton would otherwise leave its
 * frame limit to targets that we have to remove. Any thread.
 */
VkResult VKAPI_CALL ps_GetPhysicalDeviceSurfaceCapabilities2KHR(
    VkPhysicalDevice physical, const VkPhysicalDeviceSurfaceInfo2KHR *info,
    VkSurfaceCapabilities2KHR *capabilities);

#endif
