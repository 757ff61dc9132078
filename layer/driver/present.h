/* A present under way. It lives on the presenting thread's stack. */
#ifndef PS_DRIVER_PRESENT_H
#define PS_DRIVER_PRESENT_H

#include "driver/swapchain.h"

/* One swapchain's part of a vkQueuePresentKHR. */
struct ps_present {
    struct ps_swapchain *swapchain;     /* NULL if we have no record of it */
    const struct ps_settings *settings; /* the one snapshot that this call goes by */
    VkQueue queue;
    struct ps_frame frame;
    VkResult result;
    uint64_t ticket; /* 0 if nobody wants to know what becomes of it */
    uint64_t id;     /* as the driver gets it, or 0 */
    enum ps_id_version id_version;

    /*
     * This swapchain's elements of the timing structures, filled with the app's where it gave any.
     * NULL where the structure cannot be sent. A source that changes one sets `edited`.
     */
    VkPresentTimingInfoEXT *timing;
    VkPresentTimeGOOGLE *google;
    const VkPresentTimingInfoEXT *app_timing;
    const VkPresentTimeGOOGLE *app_google;
    bool edited;

    /* How the source is to pass the frame's target on. */
    bool to_nearest_refresh;
    int64_t margin_ns; /* so much earlier, lest the target just miss its refresh */
};

static inline bool ps_has_driver_target(const struct ps_present *present)
{
    return present->frame.target_kind == PS_TARGET_INSTANT ||
           present->frame.target_kind == PS_TARGET_AFTER_PREVIOUS;
}

#endif
