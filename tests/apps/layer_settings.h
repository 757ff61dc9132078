#ifndef SCRIPTED_APP_LAYER_SETTINGS_H
#define SCRIPTED_APP_LAYER_SETTINGS_H

#include <vulkan/vulkan_core.h>

/* Returns the new start of an instance's chain. */
const void *chain_layer_settings(const void *next);

#endif
