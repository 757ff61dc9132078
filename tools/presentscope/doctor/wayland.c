#include "doctor/window.h"

#include "xdg-shell.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

#include <vulkan/vulkan_wayland.h>

/* The generated headers' functions would link libwayland, so only their tables are used. */
#define WL(name) ((__typeof__(wl_##name) *)dlsym(library, "wl_" #name))
#define SEND(object, ...) WL(proxy_marshal)((void *)(object), __VA_ARGS__)
#define CREATE(parent, request, ...)                                                               \
    WL(proxy_marshal_constructor)((void *)(parent), request, __VA_ARGS__)
#define LISTEN(object, listener) WL(proxy_add_listener)(object, (void *)&(listener), NULL)

#define COMPOSITOR_VERSION 4 /* drivers may use wl_surface.damage_buffer */

static void *library;
static struct wl_display *display;
static struct wl_proxy *compositor, *shell;
static bool configured;

static struct wl_proxy *bind_global(void *registry, uint32_t name,
                                    const struct wl_interface *interface, uint32_t version)
{
    return WL(proxy_marshal_constructor_versioned)(registry, WL_REGISTRY_BIND, interface, version,
                                                   name, interface->name, version, NULL);
}

static void on_global(void *data, struct wl_registry *registry, uint32_t name,
                      const char *interface, uint32_t version)
{
    (void)data;
    if (strcmp(interface, wl_compositor_interface.name) == 0 && version >= COMPOSITOR_VERSION)
        compositor = bind_global(registry, name, &wl_compositor_interface, COMPOSITOR_VERSION);
    if (strcmp(interface, xdg_wm_base_interface.name) == 0)
        shell = bind_global(registry, name, &xdg_wm_base_interface, 1);
}

static void on_global_remove(void *data, struct wl_registry *registry, uint32_t name)
{
    (void)data, (void)registry, (void)name;
}

static void on_ping(void *data, struct xdg_wm_base *base, uint32_t serial)
{
    (void)data;
    SEND(base, XDG_WM_BASE_PONG, serial);
}

static void on_configure(void *data, struct xdg_surface *window, uint32_t serial)
{
    (void)data;
    SEND(window, XDG_SURFACE_ACK_CONFIGURE, serial);
    configured = true;
}

static const struct wl_registry_listener registry_listener = {on_global, on_global_remove};
static const struct xdg_wm_base_listener shell_listener = {on_ping};
static const struct xdg_surface_listener window_listener = {on_configure};

static const char *connect_to_compositor(void)
{
    static const char gone[] = "the compositor that WAYLAND_DISPLAY names does not answer";

    library = dlopen("libwayland-client.so.0", RTLD_NOW);
    if (!library)
        return "libwayland-client is not installed";
    display = WL(display_connect)(NULL);
    if (!display)
        return gone;
    LISTEN(CREATE(display, WL_DISPLAY_GET_REGISTRY, &wl_registry_interface, NULL),
           registry_listener);
    if (WL(display_roundtrip)(display) < 0)
        return gone;
    if (!compositor || !shell)
        return "the compositor offers no windows (xdg_wm_base)";
    LISTEN(shell, shell_listener);
    return NULL;
}

static VkResult create_surface(PFN_vkGetInstanceProcAddr find, VkInstance instance,
                               VkSurfaceKHR *surface)
{
    struct wl_proxy *content =
        CREATE(compositor, WL_COMPOSITOR_CREATE_SURFACE, &wl_surface_interface, NULL);
    struct wl_proxy *window =
        CREATE(shell, XDG_WM_BASE_GET_XDG_SURFACE, &xdg_surface_interface, NULL, content);
    struct wl_proxy *top = CREATE(window, XDG_SURFACE_GET_TOPLEVEL, &xdg_toplevel_interface, NULL);
    VkWaylandSurfaceCreateInfoKHR info = {VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR,
                                          .display = display, .surface = (void *)content};
    PFN_vkCreateWaylandSurfaceKHR create = (void *)find(instance, "vkCreateWaylandSurfaceKHR");

    LISTEN(window, window_listener);
    SEND(top, XDG_TOPLEVEL_SET_TITLE, "presentscope doctor");
    /* Tiling compositors let a window of fixed size float, so the user's layout stays. */
    SEND(top, XDG_TOPLEVEL_SET_MIN_SIZE, WINDOW_SIZE, WINDOW_SIZE);
    SEND(top, XDG_TOPLEVEL_SET_MAX_SIZE, WINDOW_SIZE, WINDOW_SIZE);
    SEND(content, WL_SURFACE_COMMIT);
    while (!configured) {
        if (WL(display_dispatch)(display) < 0)
            return VK_ERROR_SURFACE_LOST_KHR;
    }
    return create(instance, &info, NULL, surface);
}

/* Sway shows no new frame while it waits for the answer to a `configure`. */
static void handle_events(void)
{
    WL(display_dispatch_pending)(display);
}

const struct window_system wayland_system = {
    .label = "Wayland",
    .variable = "WAYLAND_DISPLAY",
    .server = "the compositor that WAYLAND_DISPLAY names",
    .extension = VK_KHR_WAYLAND_SURFACE_EXTENSION_NAME,
    .connect = connect_to_compositor,
    .create_surface = create_surface,
    .handle_events = handle_events,
};
