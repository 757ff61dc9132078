/* The acquire and present hooks. Threads as Vulkan specifies. */
#ifndef PS_HOOKS_PRESENT_H
#define PS_HOOKS_PRESENT_H

#include <vulkan/vulkan_core.h>

VkResult VKAPI_CALL ps_AcquireNextImageKHR(VkDevice device, VkSwapchainKHR swapchain,
                                           uint64_t timeout, VkSemaphore semaphore, VkFence fence,
                                           uint32_t *image);
VkResult VKAPI_CALL ps_AcquireNextImage2KHR(VkDevice device, const VkAcquireNextImageInfoKHR *info,
                                            uint32_t *image);
VkResult VKAPI_CALL ps_QueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *app_info);

#endif
