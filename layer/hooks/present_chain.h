/* Builds the VkPresentInfoKHR that the driver gets. It lives on the presenting thread's stack. */
#ifndef PS_HOOKS_PRESENT_CHAIN_H
#define PS_HOOKS_PRESENT_CHAIN_H

#include "driver/chain.h"
#include "driver/present.h"

/* The caller provides each array, with an element for each swapchain. */
struct ps_present_call {
    VkPresentInfoKHR info;
    struct ps_present *presents;
    VkPresentTimingInfoEXT *timings;
    VkPresentTimeGOOGLE *googles;
    uint64_t *ids;
    VkPresentModeKHR *modes;

    struct {
        VkPresentIdKHR id1;
        VkPresentId2KHR id2;
        VkPresentTimingsInfoEXT timings;
        VkPresentTimesInfoGOOGLE googles;
    } own;
    VkPresentTimingsInfoEXT *timings_node; /* our copy of the app's */
    struct ps_chain chain;
    uint64_t storage[96];
};

/* Gives each present its mode, id and timing elements, from the app's chain and our settings. */
void ps_present_call_read(struct ps_present_call *call, uint32_t count,
                          const VkPresentInfoKHR *app_info);

/* Links in the timing elements that the sources have edited. */
void ps_present_call_link(struct ps_present_call *call, uint32_t count);

/*
 * Repeats one swapchain's present that a request of ours made fail with a full results queue. The
 * failed call has used up the semaphores, and on some drivers the fence and the id as well.
 */
VkResult ps_present_again(const struct ps_present_call *call, uint32_t index);

#endif
