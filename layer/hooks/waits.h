/* The hooks for the app's own present waits, which are timed and paced. Any thread. */
#ifndef PS_HOOKS_WAITS_H
#define PS_HOOKS_WAITS_H

#include <vulkan/vulkan_core.h>

VkResult VKAPI_CALL ps_WaitForPresentKHR(VkDevice device, VkSwapchainKHR swapchain, uint64_t id,
                                         uint64_t timeout);
VkResult VKAPI_CALL ps_WaitForPresent2KHR(VkDevice device, VkSwapchainKHR swapchain,
                                          const VkPresentWait2InfoKHR *info);

#endif
