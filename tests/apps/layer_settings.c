/* The `layer_settings` switch: one setting of each type through VK_EXT_layer_settings. */
#include "layer_settings.h"

#include <stddef.h>

#define OURS "VK_LAYER_PRESENTSCOPE_timing"

const void *chain_layer_settings(const void *next)
{
    static const char *const label = "from the app";
    static const float rate = 59.94f;
    static const double seconds = 500;
    static const uint32_t queued[] = {2, 3};
    static const VkBool32 on = VK_TRUE;
    static const VkLayerSettingEXT ours[] = {
        {OURS, "label", VK_LAYER_SETTING_TYPE_STRING_EXT, 1, &label},
        {OURS, "fps", VK_LAYER_SETTING_TYPE_FLOAT32_EXT, 1, &rate},
        {OURS, "duration", VK_LAYER_SETTING_TYPE_FLOAT64_EXT, 1, &seconds},
        {OURS, "max_queued", VK_LAYER_SETTING_TYPE_UINT32_EXT, 1, queued},
        {OURS, "delay", VK_LAYER_SETTING_TYPE_UINT32_EXT, 2, queued}, /* one value too many */
        {"VK_LAYER_OTHER_layer", "gpu", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &on},
    };
    static const VkLayerSettingEXT stalls = {OURS, "stalls", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1,
                                             &on};
    static VkLayerSettingsCreateInfoEXT lists[] = {
        {VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT, &lists[1], sizeof(ours) / sizeof(*ours),
         ours},
        {VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT, NULL, 1, &stalls},
    };
    lists[1].pNext = next;
    return lists;
}
