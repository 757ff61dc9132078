/* Builds the VkPresentInfoKHR that the driver gets. It lives on the presenting thread's stack. */
#ifndef PS_HOOKS_PRESENT_CHAIN_H
#define PS_HOOKS_PRESENT_CHAIN_H

#include "driver/present.h"

/* Gives each present its mode, id and timing elements, from the app's chain and our settings. */
void ps_present_call_read(struct ps_present_call *call, uint32_t count,
                          const VkPresentInfoKHR *app_info);

/* Links in our ids, and the timing elements that the sources have edited. */
void ps_present_call_link(struct ps_present_call *call, uint32_t count);

/*
 * Repeats one swapchain's present that a request of ours made fail with a full results queue. The
 * failed call has used up the semaphores, and on some drivers the fence and the id as well.
 */
VkResult ps_present_again(const struct ps_present_call *call, uint32_t index);

#endif
