/* A present under way. It lives on the presenting thread's stack. */
#ifndef PS_DRIVER_PRESENT_H
#define PS_DRIVER_PRESENT_H

#include "driver/chain.h"
#include "driver/swapchain.h"

/* One swapchain's part of a vkQueuePresentKHR. */
struct ps_present {
    struct ps_swapchain *swapchain;     /* NULL if we have no record of it */
    const struct ps_settings *settings; /* the one snapshot that this call goes by */
    struct ps_present_call *call;
    VkQueue queue;
    uint32_t image;
    struct ps_frame frame;
    const struct ps_stalls *stalls; /* NULL unless they are counted */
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

/* A whole vkQueuePresentKHR. Each array has an element for each swapchain. */
struct ps_present_call {
    struct ps_device *device;
    const struct ps_settings *settings;
    VkQueue queue;
    const VkPresentInfoKHR *app_info;
    int64_t begin_ns;   /* a feature that holds the app in `begin_call` moves it */
    bool wants_tickets; /* set there by one that needs the frames outside a capture too */
    VkResult result;
    struct ps_present *presents;

    /* What the driver gets. A feature may edit it in `before_present`. */
    VkPresentInfoKHR info;
    struct ps_chain chain;

    /* The rest is hooks/present_chain.c's. */
    VkPresentTimingInfoEXT *timings;
    VkPresentTimeGOOGLE *googles;
    uint64_t *ids;
    VkPresentModeKHR *modes;
    enum ps_id_version own_ids;
    struct {
        VkPresentIdKHR id1;
        VkPresentId2KHR id2;
        VkPresentTimingsInfoEXT timings;
        VkPresentTimesInfoGOOGLE googles;
    } own;
    VkPresentTimingsInfoEXT *timings_node; /* our copy of the app's */
    uint64_t storage[144];
};

static inline bool ps_has_driver_target(const struct ps_present *present)
{
    return present->frame.target_kind == PS_TARGET_INSTANT ||
           present->frame.target_kind == PS_TARGET_AFTER_PREVIOUS;
}

#endif
