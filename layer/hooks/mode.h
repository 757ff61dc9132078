/* PRESENTSCOPE_PRESENT_MODE. On the thread that creates the swapchain. */
#ifndef PS_HOOKS_MODE_H
#define PS_HOOKS_MODE_H

#include "driver/chain.h"
#include "driver/device.h"

/* Edits the VkSwapchainCreateInfoKHR at the chain's root. Returns whether the mode is now ours. */
bool ps_mode_override_swapchain(const struct ps_device *device, struct ps_chain *chain);

#endif
