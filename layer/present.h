/* The acquire and present hooks. Everything here lives on the presenting thread's stack. */
#ifndef PS_PRESENT_H
#define PS_PRESENT_H

#include "swapchain.h"

/* One swapchain's part of a vkQueuePresentKHR. */
struct ps_present {
    struct ps_swapchain *swapchain; /* NULL if we have no record of it */
    VkQueue queue;
    struct ps_frame frame;
    uint64_t sequence;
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

    /* We keep a deadline by sleeping; the source passes on any other `frame.target_ns`. */
    int64_t deadline_ns;
    bool to_nearest_refresh;
};

VkResult VKAPI_CALL ps_AcquireNextImageKHR(VkDevice device, VkSwapchainKHR swapchain,
                                           uint64_t timeout, VkSemaphore semaphore, VkFence fence,
                                           uint32_t *image);
VkResult VKAPI_CALL ps_AcquireNextImage2KHR(VkDevice device, const VkAcquireNextImageInfoKHR *info,
                                            uint32_t *image);
VkResult VKAPI_CALL ps_QueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *app_info);

#endif
