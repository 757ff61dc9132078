/* The submit hooks, which put a timer around each batch. Threads as Vulkan specifies. */
#ifndef PS_GPU_SUBMIT_H
#define PS_GPU_SUBMIT_H

#include <vulkan/vulkan_core.h>

VkResult VKAPI_CALL ps_QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches,
                                   VkFence fence);
VkResult VKAPI_CALL ps_QueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches,
                                    VkFence fence);
VkResult VKAPI_CALL ps_QueueSubmit2KHR(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches,
                                       VkFence fence);

#endif
