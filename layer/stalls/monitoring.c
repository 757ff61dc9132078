#include "stalls/monitoring.h"

#include "base/hot.h"
#include "base/identity.h"
#include "base/loaded.h"
#include "base/sandbox.h"
#include "core/visibility.h"
#include "driver/present.h"

/* Presents outside a capture do not wake the worker, so the notes would pile up. */
static void post_sample(void *owner, struct ps_note *note)
{
    struct ps_runtime *runtime = owner;
    ps_hub_post(&runtime->hub, note);
    ps_worker_nudge(&runtime->worker);
}

static void *attach(struct ps_device *device)
{
    const struct ps_settings *settings = ps_settings_of(device->runtime);
    struct ps_monitoring *monitoring = PS_TAKE_ROOM(device->room, sizeof(*monitoring));
    if (!monitoring)
        return NULL;
    monitoring->monitor = ps_monitor_retain(settings, post_sample, device->runtime);
    if (ps_choice(settings, PS_SETTING_STACKS))
        monitoring->profiler = ps_profiler_retain(post_sample, device->runtime);
    return monitoring->monitor || monitoring->profiler ? monitoring : NULL;
}

static void detach(void *state)
{
    const struct ps_monitoring *monitoring = state;
    ps_monitor_release(monitoring->monitor);
    if (monitoring->profiler)
        ps_profiler_release(monitoring->profiler);
}

/* The app's connection to its display server, or -1. */
static int socket_of(const struct ps_surface *surface)
{
    if (ps_is_x11(surface))
        return surface->x11.server.address.ss_family ? surface->x11.app_socket : -1;
    int (*get_socket)(struct wl_display *) =
        ps_is_wayland(surface) ? (int (*)(struct wl_display *))ps_loaded_function(
                                     "libwayland-client.so.0", "wl_display_get_fd")
                               : NULL;
    return get_socket ? get_socket(surface->wl_display) : -1;
}

static void describe_window(const struct ps_swapchain_setup *setup)
{
    int socket = ps_is_sandboxed() ? -1 : socket_of(setup->surface);
    if (socket < 0)
        return;
    atomic_store(&ps_visibility.display_inode, ps_identify(socket).inode);
    atomic_store(&ps_visibility.server_pid, ps_x11_server_behind(socket).pid);
    atomic_store(&ps_visibility.is_wayland, ps_is_wayland(setup->surface));
    atomic_store(&ps_visibility.has_software_gpu, ps_is_software_renderer(setup->device->gpu_name));
}

static void *attach_swapchain(void *state, struct ps_swapchain *swapchain,
                              const VkSwapchainCreateInfoKHR *app_info)
{
    const struct ps_monitoring *monitoring = state;
    (void)app_info;
    if (monitoring->monitor) {
        describe_window(&swapchain->setup);
        ps_monitor_start(monitoring->monitor, swapchain->setup.settings,
                         swapchain->setup.device->pci);
    }
    if (monitoring->profiler)
        ps_profiler_start(monitoring->profiler);
    return NULL;
}

PS_HOT static bool begin_call(void *state, struct ps_present_call *call)
{
    const struct ps_monitoring *monitoring = state;
    if (monitoring->monitor)
        ps_pulse_present(&ps_pulse, call->begin_ns);
    if (PS_RARELY(monitoring->profiler))
        ps_profiler_present(monitoring->profiler, call->begin_ns);
    return false;
}

const struct ps_feature ps_monitor_feature = {
    .attach = attach,
    .detach = detach,
    .attach_swapchain = attach_swapchain,
    .begin_call = begin_call,
};
