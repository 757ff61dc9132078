/*
 * The least that a layer which asks the compositor must do: request feedback for each commit, and
 * destroy it when the answer has come. It serves one surface, and keeps nothing.
 */
#include "presentation-time.h"
#include "shim.h"

#include <string.h>
#include <vulkan/vulkan_wayland.h>
#include <wayland-client.h>

static struct wl_display *display;
static struct wl_surface *surface;
static struct wl_event_queue *queue;
static struct wp_presentation *presentation;

static int on_global(const void *unused, void *registry, uint32_t opcode,
                     const struct wl_message *message, union wl_argument *arguments)
{
    (void)unused, (void)opcode;
    if (strcmp(message->name, "global") == 0 && strcmp(arguments[1].s, "wp_presentation") == 0)
        presentation = wl_registry_bind(registry, arguments[0].u, &wp_presentation_interface, 1);
    return 0;
}

static VkResult create_surface(VkInstance instance, const VkWaylandSurfaceCreateInfoKHR *info,
                               const VkAllocationCallbacks *allocator, VkSurfaceKHR *created)
{
    display = info->display;
    surface = info->surface;
    queue = wl_display_create_queue(display);
    struct wl_proxy *registry = (struct wl_proxy *)wl_display_get_registry(display);
    wl_proxy_set_queue(registry, queue);
    wl_proxy_add_dispatcher(registry, on_global, NULL, NULL);
    wl_display_roundtrip_queue(display, queue);
    PFN_vkCreateWaylandSurfaceKHR create =
        (PFN_vkCreateWaylandSurfaceKHR)shim_next_create_wayland_surface;
    return create(instance, info, allocator, created);
}

static int on_feedback(const void *unused, void *feedback, uint32_t opcode,
                       const struct wl_message *message, union wl_argument *arguments)
{
    (void)unused, (void)message, (void)arguments;
    /* The first event, sync_output, is not yet the answer. */
    if (opcode > 0)
        wl_proxy_destroy(feedback);
    return 0;
}

static VkResult present(VkQueue presenting, const VkPresentInfoKHR *info)
{
    wl_proxy_add_dispatcher((struct wl_proxy *)wp_presentation_feedback(presentation, surface),
                            on_feedback, NULL, NULL);
    VkResult result = shim_next.QueuePresentKHR(presenting, info);
    wl_display_dispatch_queue_pending(display, queue);
    return result;
}

const struct shim_hook shim_hooks[] = {
    SHIM_HOOK(CreateWaylandSurfaceKHR, create_surface),
    SHIM_HOOK(QueuePresentKHR, present),
    {0},
};
