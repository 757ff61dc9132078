/* How translation layers fit themselves to the driver: its extensions, a stage, and targets. */
#include "app.h"

#include <string.h>

#define MARGIN_NS 500000

static bool is_offered(const struct instance *instance, const char *name)
{
    static VkExtensionProperties extensions[1024];
    uint32_t count = COUNT(extensions);
    CHECK(instance->vk.EnumerateDeviceExtensionProperties(instance->gpu, NULL, &count, extensions));
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(extensions[i].extensionName, name) == 0)
            return true;
    return false;
}

void adapt_script(const struct instance *instance)
{
    if (script.ids == 2 && !is_offered(instance, "VK_KHR_present_wait2"))
        script.ids = 1;
    if (script.ids == 1 && !is_offered(instance, "VK_KHR_present_wait"))
        script.ids = 0;
    if (script.ids != 2 || !is_offered(instance, "VK_EXT_present_timing"))
        script.timing = script.swap_interval = 0;
}

void adapt_to_surface(struct window *window)
{
    const struct instance *instance = window->player->device->instance;
    VkPhysicalDeviceSurfaceInfo2KHR surface = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SURFACE_INFO_2_KHR,
                                               NULL, window->surface};
    VkPresentTimingSurfaceCapabilitiesEXT timing = {
        VK_STRUCTURE_TYPE_PRESENT_TIMING_SURFACE_CAPABILITIES_EXT};
    VkSurfaceCapabilities2KHR capabilities = {VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_2_KHR,
                                              &timing};
    instance->vk.GetPhysicalDeviceSurfaceCapabilities2KHR(instance->gpu, &surface, &capabilities);
    window->targets = (struct targets){.absolute = timing.presentAtAbsoluteTimeSupported,
                                       .relative = timing.presentAtRelativeTimeSupported};

    /* The last of the display's stages, but pixel out is enough for relative targets. */
    unsigned stages = timing.presentStageQueries & ~VK_PRESENT_STAGE_QUEUE_OPERATIONS_END_BIT_EXT;
    if (window->targets.relative && stages & VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_OUT_BIT_EXT)
        stages = VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_OUT_BIT_EXT;
    window->stages = stages ? 1u << (31 - __builtin_clz(stages)) : 0;
}

void adapt_note_record(struct window *window, const VkPastPresentationTimingEXT *record)
{
    struct targets *targets = &window->targets;
    if (!record->presentStageCount || !record->pPresentStages[0].time)
        return;
    pthread_mutex_lock(&window->player->lock);
    if (record->timeDomainId == window->domain_id) {
        targets->shown_id = record->presentId;
        targets->shown = record->pPresentStages[0].time;
    }
    pthread_mutex_unlock(&window->player->lock);
}

/* Adds up the durations, and with a grid to keep to, moves an eighth of the way back to it. */
static uint64_t next_instant_locked(struct targets *targets, uint64_t id, int64_t duration,
                                    int64_t refresh, bool has_grid)
{
    int64_t soonest = targets->shown + (int64_t)(id - 1 - targets->shown_id) * refresh;
    int64_t instant = (soonest > targets->last ? soonest : targets->last) + duration;
    int64_t off_grid = (instant - targets->shown + refresh / 2) % refresh - refresh / 2;
    int64_t step = has_grid ? off_grid / 8 : 0;
    targets->last = instant - (step > MARGIN_NS    ? MARGIN_NS
                               : step < -MARGIN_NS ? -MARGIN_NS
                                                   : step);
    return instant;
}

void adapt_set_target(struct window *window, uint64_t id, VkPresentTimingInfoEXT *timing)
{
    const struct device *device = window->player->device;
    struct targets *targets = &window->targets;
    VkSwapchainTimingPropertiesEXT refresh = {VK_STRUCTURE_TYPE_SWAPCHAIN_TIMING_PROPERTIES_EXT};
    device->vk.GetSwapchainTimingPropertiesEXT(device->handle, window->swapchain, &refresh, NULL);
    bool variable = refresh.refreshInterval == UINT64_MAX, unknown = !refresh.refreshInterval;
    int64_t duration = refresh.refreshDuration * script.swap_interval - (unknown ? MARGIN_NS : 0);
    if (script.limit && duration < NS_PER_S / script.limit)
        duration = NS_PER_S / script.limit;
    timing->targetTimeDomainPresentStage = window->stages;
    timing->flags = 0;

    pthread_mutex_lock(&window->player->lock);
    if (targets->shown && refresh.refreshDuration && (targets->absolute || targets->relative)) {
        if (!variable && !unknown)
            timing->flags |= VK_PRESENT_TIMING_INFO_PRESENT_AT_NEAREST_REFRESH_CYCLE_BIT_EXT;
        if (!targets->relative || (targets->absolute && variable)) {
            timing->targetTime =
                next_instant_locked(targets, id, duration, refresh.refreshDuration, !variable);
        } else {
            timing->flags |= VK_PRESENT_TIMING_INFO_PRESENT_AT_RELATIVE_TIME_BIT_EXT;
            timing->targetTime = duration;
        }
    }
    pthread_mutex_unlock(&window->player->lock);
}
