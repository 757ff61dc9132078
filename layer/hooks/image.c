#include "hooks/image.h"

#include "base/hot.h"
#include "base/say.h"
#include "driver/chain.h"
#include "watch/watcher.h"

static bool may_show_hud(const struct ps_settings *settings)
{
    return ps_choice(settings, PS_SETTING_HUD) || ps_choice(settings, PS_SETTING_CONTROL) ||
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

VkImageUsageFlags ps_image_usage(const struct ps_swapchain_setup *setup,
                                 const VkSwapchainCreateInfoKHR *info)
{
    const struct ps_device *device = setup->device;
    VkImageUsageFlags wanted =
        (may_show_hud(setup->settings) ? VK_IMAGE_USAGE_TRANSFER_DST_BIT : 0) |
        (setup->settings->watch[0] ? VK_IMAGE_USAGE_TRANSFER_SRC_BIT : 0);
    VkSurfaceCapabilitiesKHR offer;
    if (!(wanted & ~info->imageUsage) || obstacle(device, info) ||
        device->instance->vk.GetPhysicalDeviceSurfaceCapabilitiesKHR(
            device->physical, info->surface, &offer) != VK_SUCCESS)
        return info->imageUsage;
    return info->imageUsage | (wanted & offer.supportedUsageFlags);
}

static const char *obstacle_to(const struct ps_swapchain_setup *setup,
                               const VkSwapchainCreateInfoKHR *info, VkImageUsageFlags usage)
{
    const char *reason = obstacle(setup->device, info);
    if (reason || setup->usage & usage)
        return reason;
    return setup->fault ? setup->fault : "the surface does not allow copies with its images";
}

static const char *start_watcher(struct ps_swapchain *swapchain,
                                 const VkSwapchainCreateInfoKHR *info,
                                 const struct ps_image_facts *image, struct ps_region region)
{
    const char *reason = obstacle_to(&swapchain->setup, info, VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
    if (reason)
        return reason;
    region = ps_region_within(region, image->extent.width, image->extent.height);
    if (!region.width)
        return "the region lies outside the image";
    swapchain->watcher = ps_watcher_create(swapchain->track, image, region);
    if (!swapchain->watcher)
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

void ps_image_start(struct ps_swapchain *swapchain, const VkSwapchainCreateInfoKHR *app_info)
{
    const struct ps_swapchain_setup *setup = &swapchain->setup;
    struct ps_region region;
    bool watches = ps_region_parse(&region, setup->settings->watch);
    if (!watches && !may_show_hud(setup->settings))
        return;
    swapchain->copier = ps_copier_create(setup->device, swapchain->handle);
    if (!swapchain->copier) {
        ps_warn_out_of_memory();
        return;
    }

    const struct ps_image_facts image = {ps_pixel_format_of(app_info->imageFormat),
                                         app_info->imageColorSpace, app_info->imageExtent};
    const char *reason = watches ? start_watcher(swapchain, app_info, &image, region) : NULL;
    if (reason)
        cannot_watch(swapchain, reason);
    if (!may_show_hud(setup->settings))
        return;
    swapchain->hud_fault = obstacle_to(setup, app_info, VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    if (!swapchain->hud_fault)
        swapchain->hud = ps_hud_create(swapchain->track, setup->device, &image);
    if (!swapchain->hud_fault && !swapchain->hud)
        ps_warn_out_of_memory();
}

struct ps_copier *ps_image_stop(struct ps_swapchain *swapchain)
{
    struct ps_copier *copier = swapchain->copier;
    swapchain->copier = NULL;
    if (!copier || swapchain->setup.device->runtime->is_inherited)
        return NULL;
    ps_copier_wait(copier);
    if (swapchain->hud)
        ps_hud_stop(swapchain->hud);
    if (swapchain->watcher) {
        ps_watcher_collect(swapchain->watcher, copier);
        ps_watcher_stop(swapchain->watcher);
    }
    return copier;
}

/* A compositor that is told of the app's changes alone would miss ours. */
static void damage_everything(VkPresentInfoKHR *info, struct ps_image_edits *edits)
{
    const VkPresentRegionsKHR *regions = ps_chain_find(info, VK_STRUCTURE_TYPE_PRESENT_REGIONS_KHR);
    if (!regions || !regions->pRegions)
        return;
    struct ps_chain chain = ps_chain_begin(info, edits->storage, sizeof(edits->storage));
    const void *before = info->pNext;
    VkPresentRegionsKHR *ours = ps_chain_edit(&chain, regions->sType);
    if (ours)
        ours->pRegions = NULL;
    else
        info->pNext = before;
}

PS_ASIDE void ps_image_present(const struct ps_present *present, uint32_t image,
                               VkPresentInfoKHR *info, struct ps_image_edits *edits)
{
    struct ps_swapchain *swapchain = present->swapchain;
    struct ps_copier *copier = swapchain->copier;
    const struct ps_frame *frame = &present->frame;
    struct ps_copy copies[PS_COPY_DIRECTIONS];
    struct ps_copy *read = &copies[PS_FROM_IMAGE], *write = &copies[PS_TO_IMAGE];
    memset(copies, 0, sizeof(copies));

    ps_copier_poll(copier);
    if (swapchain->watcher)
        ps_watcher_collect(swapchain->watcher, copier);
    if (swapchain->watcher && present->ticket)
        *read = ps_watcher_plan(swapchain->watcher, copier);
    if (swapchain->hud && ps_image_shows_hud(present))
        *write = ps_hud_plan(swapchain->hud, copier, frame->number, present->settings);
    if (swapchain->hud_fault && ps_choice(present->settings, PS_SETTING_HUD))
        cannot_show_hud(swapchain, swapchain->hud_fault);
    if (!read->buffer && !write->buffer)
        return;

    const char *fault = ps_copier_submit(copier, present->queue, image, copies, info);
    if (read->buffer && fault)
        cannot_watch(swapchain, fault);
    else if (read->buffer)
        ps_watcher_expect(swapchain->watcher, frame);
    if (write->buffer && fault)
        cannot_show_hud(swapchain, fault);
    else if (write->buffer)
        damage_everything(info, edits);
}

PS_ASIDE void ps_image_undo(VkQueue queue, const VkPresentInfoKHR *ours,
                            const VkPresentInfoKHR *app, VkResult result)
{
    if (ours->pWaitSemaphores != app->pWaitSemaphores &&
        (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY))
        ps_return_semaphores(ps_device_of(queue), queue, ours, app);
}
