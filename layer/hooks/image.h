/*
 * Joins the HUD and PRESENTSCOPE_WATCH to a swapchain's life. They share one batch on the GPU. Each
 * call comes from the thread that has the swapchain.
 */
#ifndef PS_HOOKS_IMAGE_H
#define PS_HOOKS_IMAGE_H

#include "driver/present.h"
#include "hud/hud.h"

/* The usage to ask the driver for. It cannot be added to later, when the HUD is switched on. */
VkImageUsageFlags ps_image_usage(const struct ps_swapchain_setup *setup,
                                 const VkSwapchainCreateInfoKHR *info);

/* Before the track is adopted, and after the annotator of presses is on it. */
void ps_image_start(struct ps_swapchain *swapchain, const VkSwapchainCreateInfoKHR *app_info);

/* Before the track is closed. Returns NULL, or what to destroy once the driver's swapchain is. */
struct ps_copier *ps_image_stop(struct ps_swapchain *swapchain);

static inline bool ps_image_shows_hud(const struct ps_present *present)
{
    const struct ps_swapchain *swapchain = present->swapchain;
    return swapchain->copier && ps_hud_is_shown(swapchain->setup.device->runtime, present->settings,
                                                present->frame.present.begin_ns);
}

static inline bool ps_image_is_wanted(const struct ps_present *present)
{
    return present->swapchain->watcher || ps_image_shows_hud(present);
}

/* Room for our copies of the app's structures. It lives as long as the call. */
struct ps_image_edits {
    uint64_t storage[48];
};

/* Submits this frame's copies, and makes the caller's `info` wait for them. */
void ps_image_present(const struct ps_present *present, uint32_t image, VkPresentInfoKHR *info,
                      struct ps_image_edits *edits);

/* After a present that failed with this result. */
void ps_image_undo(VkQueue queue, const VkPresentInfoKHR *ours, const VkPresentInfoKHR *app,
                   VkResult result);

#endif
