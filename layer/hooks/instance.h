/* The hooks that create and destroy an instance. Threads as Vulkan specifies. */
#ifndef PS_HOOKS_INSTANCE_H
#define PS_HOOKS_INSTANCE_H

#include <vulkan/vulkan_core.h>

VkResult VKAPI_CALL ps_CreateInstance(const VkInstanceCreateInfo *info,
                                      const VkAllocationCallbacks *allocator, VkInstance *handle);
void VKAPI_CALL ps_DestroyInstance(VkInstance handle, const VkAllocationCallbacks *allocator);

#endif
