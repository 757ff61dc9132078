#include "surface.h"

#include "base/config.h"
#include "chain.h"
#include "device.h"

#include <vulkan/vulkan_wayland.h>

#include <stdlib.h>
#include <string.h>

static VkResult create(enum ps_native_surface kind, VkInstance handle, const void *info,
                       const VkAllocationCallbacks *allocator, VkSurfaceKHR *created)
{
    struct ps_instance *instance = ps_instance_of(handle);
    VkResult result = instance->create_surface[kind](handle, info, allocator, created);
    if (result != VK_SUCCESS)
        return result;

    struct ps_surface *surface = calloc(1, sizeof(*surface));
    if (!surface || !ps_map_add(&instance->surfaces, (uint64_t)*created, surface)) {
        ps_warn_out_of_memory();
        free(surface);
        return result;
    }
    surface->kind = kind;
    if (kind == PS_SURFACE_WAYLAND) {
        const VkWaylandSurfaceCreateInfoKHR *wayland = info;
        surface->wl_display = wayland->display;
        surface->wl_surface = wayland->surface;
    }
    return result;
}

#define DEFINE_HOOK(name, kind)                                                                    \
    static VkResult VKAPI_CALL name(VkInstance instance, const void *info,                         \
                                    const VkAllocationCallbacks *allocator, VkSurfaceKHR *surface) \
    {                                                                                              \
        return create(kind, instance, info, allocator, surface);                                   \
    }

DEFINE_HOOK(create_wayland, PS_SURFACE_WAYLAND)
DEFINE_HOOK(create_xcb, PS_SURFACE_XCB)
DEFINE_HOOK(create_xlib, PS_SURFACE_XLIB)
DEFINE_HOOK(create_display, PS_SURFACE_DISPLAY)
DEFINE_HOOK(create_headless, PS_SURFACE_HEADLESS)

static const struct {
    const char *function, *window_system;
    ps_create_surface_function hook;
} kinds[PS_SURFACE_KINDS] = {
    [PS_SURFACE_WAYLAND] = {"vkCreateWaylandSurfaceKHR", "wayland", create_wayland},
    [PS_SURFACE_XCB] = {"vkCreateXcbSurfaceKHR", "x11", create_xcb},
    [PS_SURFACE_XLIB] = {"vkCreateXlibSurfaceKHR", "x11", create_xlib},
    [PS_SURFACE_DISPLAY] = {"vkCreateDisplayPlaneSurfaceKHR", "display", create_display},
    [PS_SURFACE_HEADLESS] = {"vkCreateHeadlessSurfaceEXT", "headless", create_headless},
};

void ps_surface_load_functions(struct ps_instance *instance)
{
    for (int kind = 0; kind < PS_SURFACE_KINDS; kind++) {
        instance->create_surface[kind] =
            (ps_create_surface_function)instance->vk.GetInstanceProcAddr(instance->handle,
                                                                         kinds[kind].function);
    }
}

PFN_vkVoidFunction ps_surface_hook(const char *name)
{
    for (int kind = 0; kind < PS_SURFACE_KINDS; kind++) {
        if (strcmp(name, kinds[kind].function) == 0)
            return (PFN_vkVoidFunction)kinds[kind].hook;
    }
    return NULL;
}

void VKAPI_CALL ps_DestroySurfaceKHR(VkInstance instance, VkSurfaceKHR surface,
                                     const VkAllocationCallbacks *allocator)
{
    struct ps_instance *record = ps_instance_of(instance);
    free(ps_map_remove(&record->surfaces, (uint64_t)surface));
    record->vk.DestroySurfaceKHR(instance, surface, allocator);
}

const char *ps_window_system(const struct ps_surface *surface)
{
    return surface ? kinds[surface->kind].window_system : "unknown";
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

    const struct ps_abilities *can = &device->can;
    if (can->timing)
        ps_chain_link(&all, &timing);
    if (can->id2)
        ps_chain_link(&all, &id2);
    if (can->wait2)
        ps_chain_link(&all, &wait2);
    if (!all.pNext || device->instance->vk.GetPhysicalDeviceSurfaceCapabilities2KHR(
                          device->physical, &info, &all) != VK_SUCCESS)
        return (struct ps_surface_offer){0};

    return (struct ps_surface_offer){
        .timing = timing.presentTimingSupported,
        .absolute_targets = timing.presentAtAbsoluteTimeSupported && can->absolute_targets,
        .relative_targets = timing.presentAtRelativeTimeSupported && can->relative_targets,
        .id2 = id2.presentId2Supported,
        .wait2 = id2.presentId2Supported && wait2.presentWait2Supported,
        .stages = timing.presentStageQueries & (PS_STAGE_BIT(PS_VULKAN_STAGES) - 1),
    };
}
