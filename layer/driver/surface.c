#include "driver/surface.h"

#include "driver/chain.h"

#include <stdlib.h>

void ps_surface_free(void *surface)
{
    if (surface)
        ps_x11_drop(((struct ps_surface *)surface)->x11_receiver);
    free(surface);
}

const char *ps_window_system(const struct ps_surface *surface)
{
    static const char *const names[PS_SURFACE_KINDS] = {
        [PS_SURFACE_WAYLAND] = "wayland",   [PS_SURFACE_XCB] = "x11",
        [PS_SURFACE_XLIB] = "x11",          [PS_SURFACE_DISPLAY] = "display",
        [PS_SURFACE_HEADLESS] = "headless",
    };
    return surface ? names[surface->kind] : "unknown";
}

struct ps_surface_offer ps_surface_query(const struct ps_device *device, VkSurfaceKHR surface)
{
    const VkPhysicalDeviceSurfaceInfo2KHR info = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SURFACE_INFO_2_KHR, .surface = surface};
    VkSurfaceCapabilities2KHR all = {.sType = VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_2_KHR};
    VkPresentTimingSurfaceCapabilitiesEXT timing = {
        .sType = VK_STRUCTURE_TYPE_PRESENT_TIMING_SURFACE_CAPABILITIES_EXT};
    VkSurfaceCapabilitiesPresentId2KHR id2 = {
        .sType = VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_PRESENT_ID_2_KHR};
    VkSurfaceCapabilitiesPresentWait2KHR wait2 = {
        .sType = VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_PRESENT_WAIT_2_KHR};

    const struct ps_extensions *can = &device->can;
    if (can->timing)
        ps_chain_link(&all, &timing);
    if (can->id2)
        ps_chain_link(&all, &id2);
    if (can->wait2)
        ps_chain_link(&all, &wait2);
    if (!all.pNext)
        return (struct ps_surface_offer){0};
    if (device->instance->vk.GetPhysicalDeviceSurfaceCapabilities2KHR(device->physical, &info,
                                                                      &all) != VK_SUCCESS)
        return (struct ps_surface_offer){0};

    return (struct ps_surface_offer){
        .timing = timing.presentTimingSupported,
        .absolute_targets = timing.presentAtAbsoluteTimeSupported && device->added.absolute_targets,
        .relative_targets = timing.presentAtRelativeTimeSupported && device->added.relative_targets,
        .id2 = id2.presentId2Supported,
        .wait2 = id2.presentId2Supported && wait2.presentWait2Supported,
        .stages = timing.presentStageQueries & (PS_STAGE_BIT(PS_VULKAN_STAGES) - 1),
    };
}
