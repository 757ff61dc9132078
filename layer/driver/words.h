/* Vulkan's values in the core's terms. Plain functions. */
#ifndef PS_DRIVER_WORDS_H
#define PS_DRIVER_WORDS_H

#include "clock/clock.h"

#include <vulkan/vulkan_core.h>

enum ps_present_mode ps_present_mode_of(VkPresentModeKHR mode);
struct ps_domain ps_domain_of(VkTimeDomainKHR kind, uint64_t id);

static inline bool ps_mode_takes_targets(VkPresentModeKHR mode)
{
    return mode == VK_PRESENT_MODE_FIFO_KHR || mode == VK_PRESENT_MODE_FIFO_RELAXED_KHR ||
           mode == VK_PRESENT_MODE_FIFO_LATEST_READY_KHR;
}

#endif
