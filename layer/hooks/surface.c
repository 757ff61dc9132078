#include "hooks/surface.h"

#include "base/say.h"
#include "driver/surface.h"

#include <xcb/xcb.h>

#include <vulkan/vulkan_wayland.h>
#include <vulkan/vulkan_xcb.h>

#include <stdlib.h>
#include <string.h>

/* VkXlibSurfaceCreateInfoKHR, whose header would need Xlib's. */
struct xlib_surface_info {
    VkStructureType sType;
    const void *pNext;
    VkFlags flags;
    void *dpy;
    unsigned long window;
};

/*
 * For an X11 window, gamescope's layer makes a Wayland surface on a private connection, which gets
 * the swapchain but no input. Its next call makes an XCB surface for the window itself.
 */
static void pair_for_gamescope(struct ps_instance *instance, VkSurfaceKHR handle,
                               const struct ps_surface *surface)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static VkSurfaceKHR latest;
    static pthread_t creator;

    pthread_mutex_lock(&lock);
    struct ps_surface *wayland = ps_map_find(&instance->surfaces, (uint64_t)latest);
    if (surface->kind == PS_SURFACE_XCB && pthread_equal(creator, pthread_self()) &&
        ps_is_wayland(wayland))
        wayland->input_x11 = surface->x11;
    latest = handle;
    creator = pthread_self();
    pthread_mutex_unlock(&lock);
}

static VkResult create(enum ps_native_surface kind, VkInstance handle, const void *info,
                       const VkAllocationCallbacks *allocator, VkSurfaceKHR *created)
{
    struct ps_instance *instance = ps_instance_of(handle);
    VkResult result = instance->create_surface[kind](handle, info, allocator, created);
    if (result != VK_SUCCESS)
        return result;

    struct ps_surface *surface = calloc(1, sizeof(*surface));
    bool is_kept = surface ? ps_map_add(&instance->surfaces, (uint64_t)*created, surface) : false;
    if (!is_kept) {
        ps_warn_out_of_memory();
        free(surface);
        return result;
    }
    surface->kind = kind;
    if (kind == PS_SURFACE_WAYLAND) {
        const VkWaylandSurfaceCreateInfoKHR *wayland = info;
        surface->wl_display = wayland->display;
        surface->wl_surface = wayland->surface;
    } else if (kind == PS_SURFACE_XCB) {
        const VkXcbSurfaceCreateInfoKHR *xcb = info;
        surface->x11 = ps_x11_window_of_xcb(xcb->connection, xcb->window);
    } else if (kind == PS_SURFACE_XLIB) {
        const struct xlib_surface_info *xlib = info;
        surface->x11 = ps_x11_window_of_xlib(xlib->dpy, xlib->window);
    }
    if (ps_is_beneath_gamescope(&instance->neighbours))
        pair_for_gamescope(instance, *created, surface);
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
    const char *function;
    ps_create_surface_function hook;
} kinds[PS_SURFACE_KINDS] = {
    [PS_SURFACE_WAYLAND] = {"vkCreateWaylandSurfaceKHR", create_wayland},
    [PS_SURFACE_XCB] = {"vkCreateXcbSurfaceKHR", create_xcb},
    [PS_SURFACE_XLIB] = {"vkCreateXlibSurfaceKHR", create_xlib},
    [PS_SURFACE_DISPLAY] = {"vkCreateDisplayPlaneSurfaceKHR", create_display},
    [PS_SURFACE_HEADLESS] = {"vkCreateHeadlessSurfaceEXT", create_headless},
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
    ps_surface_free(ps_map_remove(&record->surfaces, (uint64_t)surface));
    record->vk.DestroySurfaceKHR(instance, surface, allocator);
}
