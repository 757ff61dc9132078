/* Joins the HUD and PRESENTSCOPE_WATCH to a swapchain's life. They share one batch on the GPU. */
#include "base/hot.h"
#include "base/say.h"
#include "driver/chain.h"
#include "driver/present.h"
#include "hud/election.h"
#include "hud/hud.h"
#include "watch/watcher.h"

#include <presentscope/samples.h>

#include <stdlib.h>

/* A swapchain's state. A device's is its blender. */
struct images {
    const struct ps_runtime *runtime;
    struct ps_copier *copier;
    struct ps_watcher *watcher; /* NULL unless pixels are watched */
    struct ps_hud *hud;
    const char *hud_fault; /* why there is none */
    uint64_t window, pixels;
};

/* Among the windows of all devices. */
static struct ps_election election;

static bool may_show_hud(const struct ps_settings *settings)
{
    return ps_choice(settings, PS_SETTING_HUD) || ps_choice(settings, PS_SETTING_CONTROL) ||
           ps_choice(settings, PS_SETTING_HOTKEYS);
}

/* A see-through background reads the images too. An app that only `ctl` can reach is spared that.
 */
static bool may_read(const struct ps_settings *settings)
{
    return settings->watch[0] || ps_choice(settings, PS_SETTING_HUD) ||
           ps_choice(settings, PS_SETTING_HOTKEYS);
}

static const char *obstacle(const struct ps_device *device, const VkSwapchainCreateInfoKHR *info)
{
    if (!ps_pixel_format_of(info->imageFormat))
        return "the swapchain's pixel format is not supported";
    if (info->flags & VK_SWAPCHAIN_CREATE_PROTECTED_BIT_KHR)
        return "the swapchain's images are protected";
    if (info->presentMode == VK_PRESENT_MODE_SHARED_DEMAND_REFRESH_KHR ||
        info->presentMode == VK_PRESENT_MODE_SHARED_CONTINUOUS_REFRESH_KHR)
        return "the app and the display share one image";
    return device->set_loader_data ? NULL : "the Vulkan loader is too old";
}

/* The usage cannot be added to later, when the HUD is switched on. */
static void plan_swapchain(struct ps_swapchain_setup *setup, const VkSwapchainCreateInfoKHR *info)
{
    const struct ps_device *device = setup->device;
    VkImageUsageFlags wanted =
        (may_show_hud(setup->settings) ? VK_IMAGE_USAGE_TRANSFER_DST_BIT : 0) |
        (may_read(setup->settings) ? VK_IMAGE_USAGE_TRANSFER_SRC_BIT : 0);
    VkSurfaceCapabilitiesKHR offer;
    if (!(wanted & ~info->imageUsage) || obstacle(device, info) ||
        ps_chain_find(info, PS_IMAGE_USAGE_2) ||
        device->instance->vk.GetPhysicalDeviceSurfaceCapabilitiesKHR(
            device->physical, info->surface, &offer) != VK_SUCCESS)
        return;
    setup->usage |= wanted & offer.supportedUsageFlags;
}

static const char *obstacle_to(const struct ps_swapchain_setup *setup,
                               const VkSwapchainCreateInfoKHR *info, VkImageUsageFlags usage)
{
    const char *reason = obstacle(setup->device, info);
    const struct ps_usage_2 *fixed = ps_chain_find(info, PS_IMAGE_USAGE_2);
    if (reason || (fixed ? fixed->usage : setup->usage) & usage)
        return reason;
    if (fixed)
        return "the app's VkImageUsageFlags2CreateInfoKHR does not allow copies with its images";
    return setup->fault ? setup->fault : "the surface does not allow copies with its images";
}

/*
 * The app's allocator may be called only on the app's threads, and the worker builds a blender. A
 * software renderer would take milliseconds from each frame for it.
 */
static bool can_blend(const struct ps_swapchain_setup *setup, const VkSwapchainCreateInfoKHR *info)
{
    return !setup->device->has_allocator && !ps_is_software_renderer(setup->device->gpu_name) &&
           !obstacle_to(setup, info, VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
}

static const char *start_watcher(struct images *images, struct ps_swapchain *swapchain,
                                 const VkSwapchainCreateInfoKHR *info,
                                 const struct ps_image_facts *image, struct ps_region region)
{
    const char *reason = obstacle_to(&swapchain->setup, info, VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
    if (reason)
        return reason;
    region = ps_region_within(region, image->extent.width, image->extent.height);
    if (!region.width)
        return "the region lies outside the image";
    images->watcher = ps_watcher_create(swapchain->track, image, region);
    if (!images->watcher)
        ps_warn_out_of_memory();
    return NULL;
}

static void cannot_watch(struct ps_swapchain *swapchain, const char *reason)
{
    ps_swapchain_no_effect(swapchain, PS_SETTING_WATCH, reason);
    PS_WARN_ONCE("cannot watch the pixels: %s", reason);
}

static void cannot_show_hud(struct ps_swapchain *swapchain, const char *reason)
{
    ps_swapchain_no_effect(swapchain, PS_SETTING_HUD, reason);
    PS_WARN_ONCE("cannot show the HUD: %s", reason);
}

static void *attach(struct ps_device *device)
{
    const struct ps_settings *settings = ps_settings_of(device->runtime);
    struct ps_blender *blender =
        settings->watch[0] || may_show_hud(settings) ? ps_new_state(sizeof(*blender)) : NULL;
    if (blender)
        ps_blender_init(blender, device);
    return blender;
}

static void detach(void *blender)
{
    ps_blender_finish(blender);
}

static void *attach_swapchain(void *blender, struct ps_swapchain *swapchain,
                              const VkSwapchainCreateInfoKHR *app_info)
{
    const struct ps_swapchain_setup *setup = &swapchain->setup;
    struct images *images = ps_new_state(sizeof(*images));
    if (!images)
        return NULL;
    images->runtime = setup->device->runtime;
    images->window = (uint64_t)app_info->surface;
    images->pixels = (uint64_t)app_info->imageExtent.width * app_info->imageExtent.height;
    images->copier = ps_copier_create(setup->device, swapchain->handle, blender);
    if (!images->copier) {
        ps_warn_out_of_memory();
        free(images);
        return NULL;
    }

    struct ps_region region;
    bool watches = ps_region_parse(&region, setup->settings->watch);
    const struct ps_image_facts image = {ps_pixel_format_of(app_info->imageFormat),
                                         app_info->imageColorSpace, app_info->imageExtent,
                                         app_info->preTransform};
    const char *reason =
        watches ? start_watcher(images, swapchain, app_info, &image, region) : NULL;
    if (reason)
        cannot_watch(swapchain, reason);
    if (!may_show_hud(setup->settings))
        return images;
    images->hud_fault = obstacle_to(setup, app_info, VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    if (!images->hud_fault)
        images->hud = ps_hud_create(swapchain->track, setup->device, &image,
                                    can_blend(setup, app_info) ? blender : NULL);
    if (!images->hud_fault && !images->hud)
        ps_warn_out_of_memory();
    return images;
}

static void detach_swapchain(void *state)
{
    struct images *images = state;
    struct ps_copier *copier = images->copier;
    ps_window_may_close(&election, images->window);
    ps_copier_wait(copier);
    if (images->hud)
        ps_hud_stop(images->hud);
    if (images->watcher) {
        ps_watcher_collect(images->watcher, copier);
        ps_watcher_stop(images->watcher);
    }
}

static void free_swapchain(void *state)
{
    struct images *images = state;
    if (!images->runtime->is_inherited)
        ps_copier_destroy(images->copier);
    free(images);
}

/* A compositor that is told of the app's changes alone would miss ours. */
static void damage_everything(struct ps_present_call *call)
{
    const VkPresentRegionsKHR *regions =
        ps_chain_find(&call->info, VK_STRUCTURE_TYPE_PRESENT_REGIONS_KHR);
    VkPresentRegionsKHR *ours =
        regions && regions->pRegions ? ps_chain_edit(&call->chain, regions->sType) : NULL;
    if (ours)
        ours->pRegions = NULL;
}

PS_HOT static bool begin_call(void *state, struct ps_present_call *call)
{
    (void)state;
    bool shows_hud = ps_hud_is_shown(call->device->runtime, call->settings, call->begin_ns);
    call->wants_tickets |= shows_hud;
    return shows_hud || call->settings->watch[0];
}

/* Submits this frame's copies, and makes the present wait for them. */
static void before_present(void *state, struct ps_present *present)
{
    struct images *images = state;
    struct ps_swapchain *swapchain = present->swapchain;
    struct ps_copier *copier = images->copier;
    const struct ps_frame *frame = &present->frame;
    struct ps_copy copies[PS_COPY_DIRECTIONS];
    struct ps_copy *read = &copies[PS_FROM_IMAGE], *write = &copies[PS_TO_IMAGE];
    memset(copies, 0, sizeof(copies));

    ps_copier_poll(copier);
    if (images->watcher)
        ps_watcher_collect(images->watcher, copier);
    if (images->watcher && present->ticket)
        *read = ps_watcher_plan(images->watcher, copier);
    bool shows_hud =
        ps_hud_is_shown(images->runtime, present->settings, frame->present.begin_ns) &&
        ps_is_main_window(&election, images->window, images->pixels, frame->present.begin_ns);
    if (shows_hud && images->hud)
        *write = ps_hud_plan(images->hud, copier, frame->number, present->settings);
    if (shows_hud && images->hud_fault && ps_choice(present->settings, PS_SETTING_HUD))
        cannot_show_hud(swapchain, images->hud_fault);
    if (!read->buffer && !write->buffer)
        return;

    const char *fault =
        ps_copier_submit(copier, present->queue, present->image, copies, &present->call->info);
    if (read->buffer && fault)
        cannot_watch(swapchain, fault);
    else if (read->buffer)
        ps_watcher_expect(images->watcher, frame);
    if (write->buffer && fault)
        cannot_show_hud(swapchain, fault);
    else if (write->buffer)
        damage_everything(present->call);
}

static void end_call(void *state, struct ps_present_call *call)
{
    (void)state;
    bool ran_out = call->result == VK_ERROR_OUT_OF_HOST_MEMORY ||
                   call->result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
    if (ran_out && call->info.pWaitSemaphores != call->app_info->pWaitSemaphores)
        ps_return_semaphores(call->device, call->queue, &call->info, call->app_info);
}

const struct ps_feature ps_image_feature = {
    .attach = attach,
    .detach = detach,
    .free_device = free,
    .plan_swapchain = plan_swapchain,
    .attach_swapchain = attach_swapchain,
    .detach_swapchain = detach_swapchain,
    .free_swapchain = free_swapchain,
    .begin_call = begin_call,
    .before_present = before_present,
    .end_call = end_call,
};
