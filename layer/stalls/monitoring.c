#include "stalls/monitoring.h"

#include "base/hot.h"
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
    return ps_monitor_retain(ps_settings_of(device->runtime), post_sample, device->runtime);
}

static void detach(void *monitor)
{
    ps_monitor_release(monitor);
}

static void *attach_swapchain(void *monitor, struct ps_swapchain *swapchain,
                              const VkSwapchainCreateInfoKHR *app_info)
{
    (void)app_info;
    ps_monitor_start(monitor, swapchain->setup.device->pci);
    return NULL;
}

PS_HOT static bool begin_call(void *monitor, struct ps_present_call *call)
{
    ps_pulse_present(ps_monitor_pulse(monitor), call->begin_ns);
    return false;
}

const struct ps_feature ps_monitor_feature = {
    .attach = attach,
    .detach = detach,
    .attach_swapchain = attach_swapchain,
    .begin_call = begin_call,
};
