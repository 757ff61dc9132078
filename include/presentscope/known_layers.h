/* The other Vulkan layers that change what ours can see, by the names of their libraries. */
#ifndef PRESENTSCOPE_KNOWN_LAYERS_H
#define PRESENTSCOPE_KNOWN_LAYERS_H

#define PS_GAMESCOPE_LAYER "FROG_gamescope_wsi"
#define PS_LSFG_LAYER "lsfg-vk"
#define PS_LSFG_2_LAYER "lsfg-vk-layer"
#define PS_ARM_WSI_LAYER "window_system_integration"
#define PS_VALIDATION_LAYER "khronos_validation"

#endif
