/* The hooks for the app's own waits, which are timed and paced. Any thread. */
#ifndef PS_HOOKS_WAITS_H
#define PS_HOOKS_WAITS_H

#include <vulkan/vulkan_core.h>

VkResult VKAPI_CALL ps_WaitForPresentKHR(VkDevice device, VkSwapchainKHR swapchain, uint64_t id,
                                         uint64_t timeout);
VkResult VKAPI_CALL ps_WaitForPresent2KHR(VkDevice device, VkSwapchainKHR swapchain,
                                          const VkPresentWait2InfoKHR *info);

/* For a device with a gate. They also do what the GPU timer's and the stall ledger's hooks do. */
VkResult VKAPI_CALL ps_gated_QueueSubmit2(VkQueue queue, uint32_t count,
                                          const VkSubmitInfo2 *batches, VkFence fence);
VkResult VKAPI_CALL ps_gated_WaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo *info,
                                            uint64_t timeout);

#endif
