/* VK_EXT_layer_settings. On the thread that creates the instance. */
#ifndef PS_HOOKS_LAYER_SETTINGS_H
#define PS_HOOKS_LAYER_SETTINGS_H

#include <stdbool.h>
#include <vulkan/vulkan_core.h>

/* As ps_process_configure, with what the chain holds for this layer. */
bool ps_configure_for_instance(const VkInstanceCreateInfo *info);

#endif
