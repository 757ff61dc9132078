/* The part of the naming of pipelines that the loader looks up through the instance. Any thread. */
#ifndef PS_STALLS_PIPELINES_H
#define PS_STALLS_PIPELINES_H

#include <vulkan/vulkan_core.h>

/* For any device, whether or not its pipelines are named. */
VkResult VKAPI_CALL ps_SetDebugUtilsObjectNameEXT(VkDevice device,
                                                  const VkDebugUtilsObjectNameInfoEXT *info);

#endif
