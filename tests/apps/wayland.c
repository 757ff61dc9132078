/* Wayland windows, on the desktop's compositor or the app's own. All share one connection. */
#include "app.h"
#include "xdg-shell.h"

#include <malloc.h>
#include <string.h>
#include <wayland-client.h>

#include <vulkan/vulkan_wayland.h>

/* Guarded by the lock, which is also held while events are dispatched. */
static struct wl_display *display;
static struct wl_compositor *compositor;
static struct xdg_wm_base *shell;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void round_trip(void)
{
    bool connected = wl_display_roundtrip(display) >= 0;
    check_result(connected ? VK_SUCCESS : VK_ERROR_SURFACE_LOST_KHR, "the Wayland connection");
}

static void on_ping(void *data, struct xdg_wm_base *base, uint32_t serial)
{
    xdg_wm_base_pong(base, serial);
}

static void on_global(void *data, struct wl_registry *registry, uint32_t name,
                      const char *interface, uint32_t version)
{
    static const struct xdg_wm_base_listener listener = {on_ping};
    if (strcmp(interface, wl_compositor_interface.name) == 0) {
        compositor = wl_registry_bind(registry, name, &wl_compositor_interface, 1);
    } else if (strcmp(interface, xdg_wm_base_interface.name) == 0) {
        shell = wl_registry_bind(registry, name, &xdg_wm_base_interface, 1);
        xdg_wm_base_add_listener(shell, &listener, NULL);
    }
}

static void connect_to_compositor(void)
{
    static const struct wl_registry_listener listener = {on_global};
    display = script.surface == SURFACE_DESKTOP ? wl_display_connect(NULL)
                                                : wl_display_connect_to_fd(compositor_start());
    check_result(display ? VK_SUCCESS : VK_ERROR_INITIALIZATION_FAILED, "wl_display_connect");
    struct wl_registry *registry = wl_display_get_registry(display);
    wl_registry_add_listener(registry, &listener, NULL);
    round_trip();
    wl_registry_destroy(registry);
}

static void on_configure(void *data, struct xdg_surface *surface, uint32_t serial)
{
    xdg_surface_ack_configure(surface, serial);
    ((struct window *)data)->configured = true;
}

static void on_size(void *data, struct xdg_toplevel *toplevel, int32_t width, int32_t height,
                    struct wl_array *states)
{
    ((struct window *)data)->extent = (VkExtent2D){width, height};
}

static void await_configure(struct window *window)
{
    for (window->configured = false; !window->configured;)
        round_trip();
}

static void map(struct window *window)
{
    static const struct xdg_surface_listener surface_listener = {on_configure};
    static const struct xdg_toplevel_listener toplevel_listener = {on_size};
    window->xdg_surface = xdg_wm_base_get_xdg_surface(shell, window->wl_surface);
    window->toplevel = xdg_surface_get_toplevel(window->xdg_surface);
    xdg_surface_add_listener(window->xdg_surface, &surface_listener, window);
    xdg_toplevel_add_listener(window->toplevel, &toplevel_listener, window);
    wl_surface_commit(window->wl_surface);
    await_configure(window);
}

static void unmap(const struct window *window)
{
    xdg_toplevel_destroy(window->toplevel);
    xdg_surface_destroy(window->xdg_surface);
}

void wayland_surface_create(struct window *window)
{
    const struct instance *instance = window->player->device->instance;
    pthread_mutex_lock(&lock);
    if (!display)
        connect_to_compositor();
    window->wl_surface = wl_compositor_create_surface(compositor);
    if (shell)
        map(window);
    round_trip();
    VkWaylandSurfaceCreateInfoKHR info = {VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR,
                                          .display = display, .surface = window->wl_surface};
    pthread_mutex_unlock(&lock);
    PFN_vkCreateWaylandSurfaceKHR create = (PFN_vkCreateWaylandSurfaceKHR)instance->get_proc_addr(
        instance->handle, "vkCreateWaylandSurfaceKHR");
    CHECK(create(instance->handle, &info, NULL, &window->surface));
}

void wayland_surface_destroy(struct window *window)
{
    pthread_mutex_lock(&lock);
    if (shell)
        unmap(window);
    wl_surface_destroy(window->wl_surface);
    pthread_mutex_unlock(&lock);
}

void wayland_event(struct window *window, int kind)
{
    pthread_mutex_lock(&lock);
    if (kind == EVENT_MAXIMIZE) {
        xdg_toplevel_set_maximized(window->toplevel);
        await_configure(window);
    } else if (kind == EVENT_HIDE) {
        xdg_toplevel_set_minimized(window->toplevel);
    } else if (kind == EVENT_SHOW) {
        /* No request undoes minimising; a window that is mapped anew is visible. */
        unmap(window);
        wl_surface_attach(window->wl_surface, NULL, 0, 0);
        wl_surface_commit(window->wl_surface);
        map(window);
    } else {
        round_trip();
        compositor_add_global();
    }
    round_trip();
    pthread_mutex_unlock(&lock);
}

int wayland_take_events(void)
{
    pthread_mutex_lock(&lock);
    if (wl_display_prepare_read(display) == 0)
        wl_display_read_events(display);
    wl_display_dispatch_pending(display);
    wl_display_flush(display);
    pthread_mutex_unlock(&lock);
    return wl_display_get_fd(display);
}

void wayland_disconnect(void)
{
    pthread_mutex_lock(&lock);
    if (shell)
        wl_proxy_destroy((struct wl_proxy *)shell);
    wl_compositor_destroy(compositor);
    wl_display_disconnect(display);
    display = NULL;
    pthread_mutex_unlock(&lock);
}

/* No sanitizer sees into libwayland, so the memory is used again, which makes a late call crash. */
void wayland_disconnect_and_reuse(void)
{
    static void *reused;
    uintptr_t address = (uintptr_t)display;
    size_t size = malloc_usable_size(display);
    wayland_disconnect();
    reused = malloc(size);
    if (reused)
        explicit_bzero(reused, size);
    report("{\"type\":\"disconnected\",\"reused\":%s}",
           (uintptr_t)reused == address ? "true" : "false");
}
