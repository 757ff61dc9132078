/* The hooks that create and destroy a device, and get its queues. Threads as Vulkan specifies. */
#ifndef PS_HOOKS_DEVICE_H
#define PS_HOOKS_DEVICE_H

#include <vulkan/vulkan_core.h>

VkResult VKAPI_CALL ps_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                    const VkAllocationCallbacks *allocator, VkDevice *handle);
void VKAPI_CALL ps_DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator);
void VKAPI_CALL ps_GetDeviceQueue(VkDevice handle, uint32_t family, uint32_t index, VkQueue *queue);
void VKAPI_CALL ps_GetDeviceQueue2(VkDevice handle, const VkDeviceQueueInfo2 *info, VkQueue *queue);

#endif
