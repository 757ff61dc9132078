#include "hooks/layer_settings.h"

#include "runtime/process.h"

#include <presentscope/names.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MOST_SETTINGS 128
#define NUMBER_SIZE 32

/* printf would write the app's decimal point. A float is no more exact than these places. */
static const char *decimal(char text[NUMBER_SIZE], double value)
{
    if (!(value >= 0 && value < 1e9))
        return NULL;
    int64_t parts = (int64_t)(value * 1e4 + 0.5);
    snprintf(text, NUMBER_SIZE, parts % 10000 ? "%" PRId64 ".%04" PRId64 : "%" PRId64,
             parts / 10000, parts % 10000);
    return text;
}

static const char *value_of(const VkLayerSettingEXT *setting, char text[NUMBER_SIZE])
{
    const void *value = setting->pValues;
    if (setting->valueCount != 1 || !value)
        return setting->valueCount ? NULL : "";
    switch (setting->type) {
    case VK_LAYER_SETTING_TYPE_STRING_EXT:
        return *(const char *const *)value;
    case VK_LAYER_SETTING_TYPE_BOOL32_EXT:
        return *(const VkBool32 *)value ? "1" : "off";
    case VK_LAYER_SETTING_TYPE_INT32_EXT:
        return decimal(text, *(const int32_t *)value);
    case VK_LAYER_SETTING_TYPE_UINT32_EXT:
        return decimal(text, *(const uint32_t *)value);
    case VK_LAYER_SETTING_TYPE_INT64_EXT:
        return decimal(text, (double)*(const int64_t *)value);
    case VK_LAYER_SETTING_TYPE_UINT64_EXT:
        return decimal(text, (double)*(const uint64_t *)value);
    case VK_LAYER_SETTING_TYPE_FLOAT32_EXT:
        return decimal(text, *(const float *)value);
    case VK_LAYER_SETTING_TYPE_FLOAT64_EXT:
        return decimal(text, *(const double *)value);
    default:
        return NULL;
    }
}

static bool is_ours(const VkLayerSettingEXT *setting)
{
    return setting->pLayerName && setting->pSettingName &&
           strcmp(setting->pLayerName, PS_LAYER_NAME) == 0;
}

bool ps_configure_for_instance(const VkInstanceCreateInfo *info)
{
    struct ps_app_setting ours[MOST_SETTINGS];
    char numbers[MOST_SETTINGS][NUMBER_SIZE];
    size_t count = 0;
    for (const VkBaseInStructure *node = info->pNext; node; node = node->pNext) {
        if (node->sType != VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT)
            continue;
        const VkLayerSettingsCreateInfoEXT *list = (const VkLayerSettingsCreateInfoEXT *)node;
        for (uint32_t i = 0; i < list->settingCount && count < MOST_SETTINGS; i++) {
            const VkLayerSettingEXT *setting = &list->pSettings[i];
            if (!is_ours(setting))
                continue;
            ours[count] =
                (struct ps_app_setting){setting->pSettingName, value_of(setting, numbers[count])};
            count++;
        }
    }
    return ps_process_configure(ours, count);
}
