/*
 * What the sources share on X11: the surface's receiver, and a swapchain's presents on it. On the
 * thread that creates, presents to or destroys the swapchain.
 */
#ifndef PS_SOURCES_X11_H
#define PS_SOURCES_X11_H

#include "sources/source.h"
#include "x11/receiver.h"

/* Before a swapchain is planned: has the surface surveyed and given a receiver, if that may be of
 * use.
 */
void ps_x11_prepare(const struct ps_swapchain_setup *setup);

/* Once its source is chosen: drops the receiver if the source has no use for it. */
void ps_x11_settle(struct ps_swapchain *swapchain);

/* When it is retired or destroyed. */
void ps_x11_leave(const struct ps_swapchain *swapchain);

/* Why the driver must not be asked for timing on this surface, or NULL. */
const char *ps_x11_timing_hazard(const struct ps_swapchain_setup *setup);

/* Why the surface has no events to receive, or NULL. */
const char *ps_x11_deafness(const struct ps_swapchain_setup *setup);

struct ps_x11_feed {
    struct ps_x11_receiver *receiver;
    struct ps_x11_series series;
};

/* The feed is zeroed, but for the series' `conclude` and `owner`. */
void ps_x11_feed_init(struct ps_x11_feed *feed, struct ps_swapchain *swapchain);

static inline void ps_x11_feed_finish(struct ps_x11_feed *feed)
{
    ps_x11_detach(feed->receiver, &feed->series);
}

static inline const char *ps_x11_before_present(struct ps_x11_feed *feed,
                                                const struct ps_present *present)
{
    return ps_x11_expect(&feed->series, present->ticket, present->frame.mode,
                         present->frame.present.begin_ns);
}

void ps_x11_after_present(struct ps_x11_feed *feed, const struct ps_present *present);

#endif
