/* Display times on Xwayland, from the clues in x11/xwayland.h. For the presenting thread. */
#ifndef PS_SOURCES_XWAYLAND_H
#define PS_SOURCES_XWAYLAND_H

#include "driver/swapchain.h"
#include "x11/xwayland.h"

/* NULL unless the swapchain's source ends at Xwayland's queue. */
struct ps_xwayland_clues *ps_xwayland_clues_of(const struct ps_swapchain *swapchain);

#endif
