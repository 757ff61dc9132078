/* The hook for an app that uses VK_GOOGLE_display_timing itself. Threads as Vulkan specifies. */
#ifndef PS_SOURCES_DISPLAY_TIMING_H
#define PS_SOURCES_DISPLAY_TIMING_H

#include <vulkan/vulkan_core.h>

VkResult VKAPI_CALL ps_GetPastPresentationTimingGOOGLE(VkDevice device, VkSwapchainKHR swapchain,
                                                       uint32_t *count,
                                                       VkPastPresentationTimingGOOGLE *timings);

#endif
