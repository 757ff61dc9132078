/* The answering app's Wayland window. */
#include "answering.h"
#include "pointer-constraints.h"
#include "xdg-shell.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>
#include <wayland-client.h>

#include <vulkan/vulkan_wayland.h>

static struct wl_display *display;
static struct wl_compositor *compositor;
static struct xdg_wm_base *shell;
static struct zwp_pointer_constraints_v1 *constraints;
static struct wl_pointer *pointer;
static struct wl_surface *window;
static bool is_configured;
static void *objects[16];
static size_t object_count;

static int on_message(const void *unused, void *proxy, uint32_t opcode,
                      const struct wl_message *message, union wl_argument *arguments);

static void *keep(void *proxy)
{
    must(object_count < COUNT(objects), "a compositor with one seat");
    wl_proxy_add_dispatcher(proxy, on_message, NULL, NULL);
    return objects[object_count++] = proxy;
}

static void on_global(struct wl_registry *registry, uint32_t name, const char *interface)
{
    if (strcmp(interface, wl_compositor_interface.name) == 0)
        compositor = keep(wl_registry_bind(registry, name, &wl_compositor_interface, 1));
    else if (strcmp(interface, xdg_wm_base_interface.name) == 0)
        shell = keep(wl_registry_bind(registry, name, &xdg_wm_base_interface, 1));
    else if (strcmp(interface, zwp_pointer_constraints_v1_interface.name) == 0)
        constraints =
            keep(wl_registry_bind(registry, name, &zwp_pointer_constraints_v1_interface, 1));
    else if (strcmp(interface, wl_seat_interface.name) == 0)
        keep(wl_registry_bind(registry, name, &wl_seat_interface, 1));
}

static void on_capabilities(struct wl_seat *seat, uint32_t capabilities)
{
    static uint32_t had;
    if (capabilities & ~had & WL_SEAT_CAPABILITY_KEYBOARD)
        keep(wl_seat_get_keyboard(seat));
    if (capabilities & ~had & WL_SEAT_CAPABILITY_POINTER)
        pointer = keep(wl_seat_get_pointer(seat));
    had = capabilities;
}

static int on_message(const void *unused, void *proxy, uint32_t opcode,
                      const struct wl_message *message, union wl_argument *arguments)
{
    char name[96];
    snprintf(name, sizeof(name), "%s.%s", wl_proxy_get_class(proxy), message->name);
#define IS(wanted) (strcmp(name, wanted) == 0)
    if (IS("wl_registry.global")) {
        on_global(proxy, arguments[0].u, arguments[1].s);
    } else if (IS("xdg_wm_base.ping")) {
        xdg_wm_base_pong(proxy, arguments[0].u);
    } else if (IS("xdg_surface.configure")) {
        xdg_surface_ack_configure(proxy, arguments[0].u);
        is_configured = true;
    } else if (IS("wl_seat.capabilities")) {
        on_capabilities(proxy, arguments[0].u);
    } else if (IS("wl_keyboard.keymap")) {
        close(arguments[1].h);
    } else if (IS("wl_keyboard.enter") || IS("wl_keyboard.leave")) {
        on_focus(IS("wl_keyboard.enter"));
    } else if (IS("wl_keyboard.key") || IS("wl_pointer.button")) {
        on_event(message->name, arguments[2].u, arguments[3].u);
    } else if (IS("zwp_locked_pointer_v1.locked")) {
        printf("{\"type\":\"locked\"}\n");
    } else if (IS("wl_pointer.motion")) {
        on_event("motion", wl_fixed_to_int(arguments[1].f), false);
    }
    return 0;
}

static VkSurfaceKHR open_window(VkInstance instance)
{
    display = wl_display_connect(NULL);
    must(display, "wl_display_connect");
    keep(wl_display_get_registry(display));
    MUST(wl_display_roundtrip(display));
    window = keep(wl_compositor_create_surface(compositor));
    keep(xdg_surface_get_toplevel(keep(xdg_wm_base_get_xdg_surface(shell, window))));
    wl_surface_commit(window);
    while (!is_configured)
        MUST(wl_display_roundtrip(display));

    VkSurfaceKHR surface;
    VkWaylandSurfaceCreateInfoKHR info = {VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR,
                                          .display = display, .surface = window};
    MUST(vkCreateWaylandSurfaceKHR(instance, &info, NULL, &surface));
    return surface;
}

static void read_events(void)
{
    while (wl_display_prepare_read(display) != 0)
        MUST(wl_display_dispatch_pending(display));
    wl_display_flush(display);
    if (poll(&(struct pollfd){wl_display_get_fd(display), POLLIN}, 1, 0) > 0)
        MUST(wl_display_read_events(display));
    else
        wl_display_cancel_read(display);
    MUST(wl_display_dispatch_pending(display));
}

void wayland_lock_pointer(void)
{
    keep(zwp_pointer_constraints_v1_lock_pointer(constraints, window, pointer, NULL,
                                                 ZWP_POINTER_CONSTRAINTS_V1_LIFETIME_PERSISTENT));
}

static void close_window(void)
{
    MUST(wl_display_roundtrip(display));
    while (object_count)
        wl_proxy_destroy(objects[--object_count]);
    wl_display_disconnect(display);
}

const struct window_system wayland = {"VK_KHR_wayland_surface", open_window, read_events,
                                      close_window};
