/* PRESENTSCOPE_PRESENT_MODE. On the thread that creates the swapchain. */
#ifndef PS_PACING_MODE_H
#define PS_PACING_MODE_H

#include "chain.h"
#include "device.h"

static inline bool ps_mode_takes_targets(VkPresentModeKHR mode)
{
    return mode == VK_PRESENT_MODE_FIFO_KHR || mode == VK_PRESENT_MODE_FIFO_RELAXED_KHR ||
           mode == VK_PRESENT_MODE_FIFO_LATEST_READY_KHR;
}

/* Edits the VkSwapchainCreateInfoKHR at the chain's root. Returns whether the mode is now ours. */
bool ps_mode_override_swapchain(const struct ps_device *device, struct ps_chain *chain);

#endif
