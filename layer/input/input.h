/*
 * A swapchain's part in listening: it keeps a listener going, and fills in each frame's `input`.
 * The swapchain's thread.
 */
#ifndef PS_INPUT_INPUT_H
#define PS_INPUT_INPUT_H

#include "driver/swapchain.h"

/*
 * Before the track is adopted, and before any annotator that reads `input` is added. It sets the
 * swapchain's `listener`, unless neither input times nor hotkeys are wanted or it warns why not.
 */
void ps_input_attach(struct ps_swapchain *swapchain);

/* Before each present of a swapchain that has a listener. */
void ps_input_collect(struct ps_swapchain *swapchain);

/* Before the track is closed. */
void ps_input_detach(struct ps_swapchain *swapchain);

#endif
