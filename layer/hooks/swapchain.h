/* The hooks that create and destroy swapchains. Threads as Vulkan specifies. */
#ifndef PS_HOOKS_SWAPCHAIN_H
#define PS_HOOKS_SWAPCHAIN_H

#include <vulkan/vulkan_core.h>

/* Ends our use of a swapchain that is out of its device's map, and frees the record. */
void ps_swapchain_forget(void *record);

VkResult VKAPI_CALL ps_CreateSwapchainKHR(VkDevice device, const VkSwapchainCreateInfoKHR *info,
                                          const VkAllocationCallbacks *allocator,
                                          VkSwapchainKHR *handle);
VkResult VKAPI_CALL ps_CreateSharedSwapchainsKHR(VkDevice device, uint32_t count,
                                                 const VkSwapchainCreateInfoKHR *infos,
                                                 const VkAllocationCallbacks *allocator,
                                                 VkSwapchainKHR *handles);
void VKAPI_CALL ps_DestroySwapchainKHR(VkDevice device, VkSwapchainKHR handle,
                                       const VkAllocationCallbacks *allocator);

#endif
