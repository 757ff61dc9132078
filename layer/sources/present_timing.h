/* The hooks for an app that uses VK_EXT_present_timing itself. Threads as Vulkan specifies. */
#ifndef PS_SOURCES_PRESENT_TIMING_H
#define PS_SOURCES_PRESENT_TIMING_H

#include <vulkan/vulkan_core.h>

VkResult VKAPI_CALL ps_SetSwapchainPresentTimingQueueSizeEXT(VkDevice device,
                                                             VkSwapchainKHR swapchain,
                                                             uint32_t size);
VkResult VKAPI_CALL ps_GetPastPresentationTimingEXT(VkDevice device,
                                                    const VkPastPresentationTimingInfoEXT *info,
                                                    VkPastPresentationTimingPropertiesEXT *out);

#endif
