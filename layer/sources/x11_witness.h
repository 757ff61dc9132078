/*
 * Mesa's present timing on X11 passes on the time of the server's event, but not whether it was a
 * flip, a copy or a skip. A witness hears the same events, and adds that to the frames.
 *
 * It is made and ended with the source, and frees itself when the track has done with it.
 */
#ifndef PS_SOURCES_X11_WITNESS_H
#define PS_SOURCES_X11_WITNESS_H

#include "sources/x11.h"

/* Returns NULL where there is nothing to hear. The source gives the feed each present. */
struct ps_x11_feed *ps_x11_witness_begin(struct ps_swapchain *swapchain);
void ps_x11_witness_end(struct ps_x11_feed *feed);

#endif
