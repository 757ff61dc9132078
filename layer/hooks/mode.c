#include "hooks/mode.h"

#include "base/say.h"
#include "driver/words.h"
#include "runtime/process.h"

static const VkPresentModeKHR forced_modes[] = {
    [PS_OVERRIDE_IMMEDIATE] = VK_PRESENT_MODE_IMMEDIATE_KHR,
    [PS_OVERRIDE_MAILBOX] = VK_PRESENT_MODE_MAILBOX_KHR,
    [PS_OVERRIDE_FIFO] = VK_PRESENT_MODE_FIFO_KHR,
    [PS_OVERRIDE_FIFO_RELAXED] = VK_PRESENT_MODE_FIFO_RELAXED_KHR,
};

static bool is_offered(VkPhysicalDevice physical, VkSurfaceKHR surface, VkPresentModeKHR mode)
{
    VkPresentModeKHR modes[16];
    uint32_t count = PS_COUNT(modes);
    if (ps_instance_of(physical)->vk.GetPhysicalDeviceSurfacePresentModesKHR(physical, surface,
                                                                             &count, modes) < 0)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (modes[i] == mode)
            return true;
    }
    return false;
}

/* An app that lists its modes may have sized the swapchain for them, and ours may need more. */
static void fit_image_count(const struct ps_device *device, VkSwapchainCreateInfoKHR *info)
{
    VkSurfacePresentModeKHR mode = {VK_STRUCTURE_TYPE_SURFACE_PRESENT_MODE_KHR, NULL,
                                    info->presentMode};
    VkPhysicalDeviceSurfaceInfo2KHR surface = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SURFACE_INFO_2_KHR,
                                               &mode, info->surface};
    VkSurfaceCapabilities2KHR found = {.sType = VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_2_KHR};
    if (!device->instance->can_query)
        return;
    VkResult result = device->instance->vk.GetPhysicalDeviceSurfaceCapabilities2KHR(
        device->physical, &surface, &found);
    if (result == VK_SUCCESS && info->minImageCount < found.surfaceCapabilities.minImageCount)
        info->minImageCount = found.surfaceCapabilities.minImageCount;
}

const char *ps_mode_hider(const struct ps_device *device)
{
    if (device->quirks.gamescope_hides_mode)
        return "gamescope's layer lies above presentscope's, and tells gamescope the app's own "
               "mode";
    if (device->quirks.generates_beneath)
        return "lsfg-vk lies beneath presentscope's layer, and chooses the mode";
    return NULL;
}

bool ps_mode_override_swapchain(const struct ps_device *device, struct ps_chain *chain,
                                const char **why_not)
{
    const VkStructureType list_type = VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_MODES_CREATE_INFO_KHR;
    VkSwapchainCreateInfoKHR *info = (VkSwapchainCreateInfoKHR *)chain->root;
    int choice = ps_choice(ps_settings_of(device->runtime), PS_SETTING_PRESENT_MODE);
    *why_not = NULL;
    if (choice == PS_OVERRIDE_APP)
        return false;

    bool is_shared = info->presentMode == VK_PRESENT_MODE_SHARED_DEMAND_REFRESH_KHR ||
                     info->presentMode == VK_PRESENT_MODE_SHARED_CONTINUOUS_REFRESH_KHR;
    bool has_list = ps_chain_find(info, list_type);
    const char *fault = is_shared ? "the app draws to a shared image" : ps_mode_hider(device);
    if (!fault && !is_offered(device->physical, info->surface, forced_modes[choice]))
        fault = "the surface does not offer it";
    VkSwapchainPresentModesCreateInfoKHR *list =
        has_list && !fault ? ps_chain_edit(chain, list_type) : NULL;
    if (has_list && !fault && !list)
        fault = "the app's modes follow a structure newer than this layer";
    *why_not = fault;
    if (fault) {
        PS_WARN_ONCE("not using present mode %s: %s",
                     ps_present_mode_names[ps_present_mode_of(forced_modes[choice])], fault);
        return false;
    }

    info->presentMode = forced_modes[choice];
    if (list) {
        list->presentModeCount = 1;
        list->pPresentModes = &forced_modes[choice];
        fit_image_count(device, info);
    }
    return true;
}

VkResult VKAPI_CALL ps_GetPhysicalDeviceSurfaceCapabilities2KHR(
    VkPhysicalDevice physical, const VkPhysicalDeviceSurfaceInfo2KHR *info,
    VkSurfaceCapabilities2KHR *capabilities)
{
    const struct ps_instance *instance = ps_instance_of(physical);
    VkResult result =
        instance->vk.GetPhysicalDeviceSurfaceCapabilities2KHR(physical, info, capabilities);
    VkPresentTimingSurfaceCapabilitiesEXT *timing =
        (VkPresentTimingSurfaceCapabilitiesEXT *)ps_chain_find(
            capabilities, VK_STRUCTURE_TYPE_PRESENT_TIMING_SURFACE_CAPABILITIES_EXT);
    if (result != VK_SUCCESS || !timing || !info->surface || instance->disabled)
        return result;
    int choice = ps_choice(ps_settings_of(ps_process_runtime()), PS_SETTING_PRESENT_MODE);
    if (choice != PS_OVERRIDE_APP && !ps_mode_takes_targets(forced_modes[choice]) &&
        is_offered(physical, info->surface, forced_modes[choice]))
        timing->presentAtAbsoluteTimeSupported = timing->presentAtRelativeTimeSupported = VK_FALSE;
    return result;
}
