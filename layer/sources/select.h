/* Chooses each swapchain's source. On the thread that creates or ends the swapchain. */
#ifndef PS_SOURCES_SELECT_H
#define PS_SOURCES_SELECT_H

#include "sources/source.h"

/* Before creation: the flags that the sources in question, and the limiter, need. */
VkSwapchainCreateFlagsKHR ps_source_flags(const struct ps_swapchain_setup *setup);

/* After creation: starts the best source that works, and tells the track which it is and why. */
void ps_source_select(struct ps_swapchain *swapchain);

/* Before it is retired, and before it is destroyed. Without the track's lock. */
void ps_source_leave(struct ps_swapchain *swapchain, bool is_destroyed);

#endif
