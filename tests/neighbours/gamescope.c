/*
 * Calls the driver as gamescope's layer does: an X11 window gets a Wayland surface on a private
 * connection, then an XCB one to fall back on, and every swapchain is MAILBOX. The compositor in
 * GAMESCOPE_WAYLAND_DISPLAY may be any, and shows nothing of that surface. Where the real one reads
 * the window's properties, this makes another round trip. One window.
 */
#include "stand_in.h"

#include <stdlib.h>
#include <string.h>
#include <wayland-client.h>
#include <xcb/xcb.h>

#include <vulkan/vulkan_wayland.h>
#include <vulkan/vulkan_xcb.h>

static struct wl_compositor *compositor;
static VkSurfaceKHR fallback;

static void on_global(void *data, struct wl_registry *registry, uint32_t name,
                      const char *interface, uint32_t version)
{
    if (strcmp(interface, wl_compositor_interface.name) == 0)
        compositor = wl_registry_bind(registry, name, &wl_compositor_interface, 4);
}

static VkResult VKAPI_CALL create_surface(VkInstance instance,
                                          const VkXcbSurfaceCreateInfoKHR *info,
                                          const VkAllocationCallbacks *allocator,
                                          VkSurfaceKHR *surface)
{
    static const struct wl_registry_listener listener = {on_global};
    static VkWaylandSurfaceCreateInfoKHR wayland = {
        VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR};
    free(xcb_get_input_focus_reply(info->connection, xcb_get_input_focus(info->connection), NULL));
    wayland.display = wl_display_connect(getenv(stand_in.active_if));
    wl_registry_add_listener(wl_display_get_registry(wayland.display), &listener, NULL);
    wl_display_roundtrip(wayland.display);
    wayland.surface = wl_compositor_create_surface(compositor);
    VkResult result =
        NEXT_OF_INSTANCE(CreateWaylandSurfaceKHR)(instance, &wayland, allocator, surface);
    return result < 0 ? result
                      : NEXT_OF_INSTANCE(CreateXcbSurfaceKHR)(instance, info, allocator, &fallback);
}

static void VKAPI_CALL destroy_surface(VkInstance instance, VkSurfaceKHR surface,
                                       const VkAllocationCallbacks *allocator)
{
    NEXT_OF_INSTANCE(DestroySurfaceKHR)(instance, fallback, allocator);
    NEXT_OF_INSTANCE(DestroySurfaceKHR)(instance, surface, allocator);
}

static VkResult VKAPI_CALL create_swapchain(VkDevice device, const VkSwapchainCreateInfoKHR *info,
                                            const VkAllocationCallbacks *allocator,
                                            VkSwapchainKHR *swapchain)
{
    VkSwapchainCreateInfoKHR ours = *info;
    ours.presentMode = VK_PRESENT_MODE_MAILBOX_KHR;
    return NEXT(CreateSwapchainKHR)(device, &ours, allocator, swapchain);
}

const struct stand_in stand_in = {
    .instance_extension = VK_KHR_WAYLAND_SURFACE_EXTENSION_NAME,
    .active_if = "GAMESCOPE_WAYLAND_DISPLAY",
    .hooks = {HOOK(CreateXcbSurfaceKHR, create_surface), HOOK(DestroySurfaceKHR, destroy_surface),
              HOOK(CreateSwapchainKHR, create_swapchain)},
};
