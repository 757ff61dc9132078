#include "painter.h"

#include <wayland-client.h>
#include <xcb/xcb.h>
#include <xdg-shell.h>

#include <vulkan/vulkan_wayland.h>
#include <vulkan/vulkan_xcb.h>

#include <string.h>
#include <unistd.h>

static struct wl_compositor *compositor;
static struct xdg_wm_base *shell;

static void on_ping(void *data, struct xdg_wm_base *base, uint32_t serial)
{
    xdg_wm_base_pong(base, serial);
}

static void on_configure(void *is_configured, struct xdg_surface *role, uint32_t serial)
{
    xdg_surface_ack_configure(role, serial);
    *(bool *)is_configured = true;
}

static void on_global(void *data, struct wl_registry *registry, uint32_t name,
                      const char *interface, uint32_t version)
{
    static const struct xdg_wm_base_listener listener = {on_ping};
    if (strcmp(interface, wl_compositor_interface.name) == 0)
        compositor = wl_registry_bind(registry, name, &wl_compositor_interface, 4);
    if (strcmp(interface, xdg_wm_base_interface.name) == 0) {
        shell = wl_registry_bind(registry, name, &xdg_wm_base_interface, 1);
        xdg_wm_base_add_listener(shell, &listener, NULL);
    }
}

static void on_global_remove(void *data, struct wl_registry *registry, uint32_t name)
{
}

void open_wayland_window(struct window *window)
{
    static const struct wl_registry_listener globals = {on_global, on_global_remove};
    static const struct xdg_surface_listener configures = {on_configure};
    static bool is_configured;
    NEED(window->display = wl_display_connect(NULL));
    wl_registry_add_listener(wl_display_get_registry(window->display), &globals, NULL);
    wl_display_roundtrip(window->display);
    NEED(compositor && shell);

    struct wl_surface *surface = wl_compositor_create_surface(compositor);
    struct xdg_surface *role = xdg_wm_base_get_xdg_surface(shell, surface);
    xdg_surface_add_listener(role, &configures, &is_configured);
    struct xdg_toplevel *toplevel = xdg_surface_get_toplevel(role);
    if (window->is_full)
        xdg_toplevel_set_fullscreen(toplevel, NULL);
    wl_surface_commit(surface);
    while (!is_configured)
        NEED(wl_display_dispatch(window->display) >= 0);

    VkWaylandSurfaceCreateInfoKHR info = {VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR,
                                          .display = window->display, .surface = surface};
    VK(vkCreateWaylandSurfaceKHR(window->instance, &info, NULL, &window->surface));
}

void handle_events(const struct window *window)
{
    if (window->display)
        wl_display_dispatch_pending(window->display);
}

static xcb_atom_t atom_of(xcb_connection_t *connection, const char *name)
{
    xcb_intern_atom_reply_t *reply =
        xcb_intern_atom_reply(connection, xcb_intern_atom(connection, 0, strlen(name), name), NULL);
    NEED(reply);
    xcb_atom_t atom = reply->atom;
    free(reply);
    return atom;
}

void open_x11_window(struct window *window)
{
    xcb_connection_t *connection = xcb_connect(NULL, NULL);
    NEED(!xcb_connection_has_error(connection));
    const xcb_screen_t *screen = xcb_setup_roots_iterator(xcb_get_setup(connection)).data;
    xcb_window_t id = xcb_generate_id(connection);
    xcb_create_window(connection, XCB_COPY_FROM_PARENT, id, screen->root, 0, 0, window->size.width,
                      window->size.height, 0, XCB_WINDOW_CLASS_INPUT_OUTPUT, screen->root_visual, 0,
                      NULL);
    xcb_atom_t full = atom_of(connection, "_NET_WM_STATE_FULLSCREEN");
    xcb_change_property(connection, XCB_PROP_MODE_REPLACE, id, atom_of(connection, "_NET_WM_STATE"),
                        XCB_ATOM_ATOM, 32, window->is_full, &full);
    xcb_map_window(connection, id);
    xcb_flush(connection);
    /*
     * No event says that a window manager has finished placing the window and fading it in. For 2 s
     * more, Weston holds back its advice on buffers, which makes Mesa ask for a new swapchain.
     */
    sleep(3);

    VkXcbSurfaceCreateInfoKHR info = {VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR,
                                      .connection = connection, .window = id};
    VK(vkCreateXcbSurfaceKHR(window->instance, &info, NULL, &window->surface));
}

void open_whole_display(struct window *window)
{
    VkDisplayPropertiesKHR display;
    VkDisplayModePropertiesKHR mode;
    uint32_t count = 1;
    VK(vkGetPhysicalDeviceDisplayPropertiesKHR(window->gpu, &count, &display));
    NEED(count == 1);
    VK(vkGetDisplayModePropertiesKHR(window->gpu, display.display, &count, &mode));
    VkDisplaySurfaceCreateInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_DISPLAY_SURFACE_CREATE_INFO_KHR,
        .displayMode = mode.displayMode,
        .transform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .alphaMode = VK_DISPLAY_PLANE_ALPHA_OPAQUE_BIT_KHR,
        .imageExtent = mode.parameters.visibleRegion,
    };
    VK(vkCreateDisplayPlaneSurfaceKHR(window->instance, &info, NULL, &window->surface));
}
