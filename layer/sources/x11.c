/* The source that hears of each frame from the X server itself, through its Present extension. */
#include "sources/x11.h"

#include "base/hot.h"
#include "base/say.h"
#include "base/thread.h"
#include "driver/words.h"

#include <stdlib.h>

struct x11 {
    struct ps_source base;
    struct ps_x11_feed feed;
};

static bool will_have_waits(const struct ps_swapchain_setup *setup)
{
    unsigned stages;
    bool is_fifo =
        setup->mode == VK_PRESENT_MODE_FIFO_KHR || setup->mode == VK_PRESENT_MODE_FIFO_RELAXED_KHR;
    bool omits_ids = !is_fifo && (setup->device->app.id1 || setup->device->app.id2) &&
                     setup->device->quirks.engine_gives_ids_only_in_fifo;
    return !omits_ids && !ps_present_wait_source.offer(setup, &stages);
}

/* Why another source would tell more, or this one nothing. */
static const char *drawback(const struct ps_swapchain_setup *setup)
{
    const struct ps_device *device = setup->device;
    bool is_xwayland = setup->surface->x11_survey.is_xwayland;
    if (device->quirks.is_under_gamescope && (device->can.display_timing || device->can.timing))
        return "under gamescope, frames bypass the X server";
    if (!device->quirks.x11_counts_serials && (!is_xwayland || will_have_waits(setup)))
        return "it is not known how this driver numbers its presents";
    if (is_xwayland && will_have_waits(setup) && ps_mode_replaces(ps_present_mode_of(setup->mode)))
        return "in this mode, Xwayland does not wait for the GPU, as a present wait does";
    return NULL;
}

static const char *offer(const struct ps_swapchain_setup *setup, unsigned *stages)
{
    const char *fault = ps_x11_deafness(setup);
    if (fault)
        return fault;
    *stages = PS_STAGE_BIT(ps_x11_stage(&setup->surface->x11_survey));
    return ps_choice(setup->settings, PS_SETTING_SOURCE) == PS_SOURCE_X11 ? NULL : drawback(setup);
}

static void conclude(struct ps_x11_series *series, uint32_t serial, uint64_t ticket,
                     const struct ps_outcome *outcome)
{
    (void)serial;
    struct ps_track *track = series->owner;
    ps_track_report(track, ticket, &(struct ps_report){*outcome, PS_MONOTONIC});
    /* Even an event that proves nothing shows that events come. */
    if (ticket > atomic_load(&track->newest_report))
        atomic_store(&track->newest_report, ticket);
}

static const char *create(struct ps_swapchain *swapchain, struct ps_source **source)
{
    struct x11 *x11 = ps_alloc_lines(sizeof(*x11));
    if (!x11) {
        ps_warn_out_of_memory();
        return PS_NO_MEMORY_REASON;
    }
    x11->base.swapchain = swapchain;
    x11->base.any_thread_may_await = true;
    x11->feed.series.conclude = conclude;
    x11->feed.series.owner = swapchain->track;
    x11->feed.series.refresh_ns = swapchain->setup.surface->x11_survey.refresh_ns;
    swapchain->track->silence_reason =
        "the X server reported no present; the driver may not use its Present extension";
    ps_x11_feed_init(&x11->feed, swapchain);
    *source = &x11->base;
    return NULL;
}

PS_HOT static void before_present(struct ps_source *source, struct ps_present *present)
{
    struct ps_x11_feed *feed = &((struct x11 *)source)->feed;
    int64_t refresh_ns = atomic_load_explicit(&feed->series.refresh_ns, memory_order_relaxed);
    if (PS_RARELY(refresh_ns != source->swapchain->refresh.duration_ns))
        ps_swapchain_set_refresh(source->swapchain,
                                 (struct ps_refresh){refresh_ns, PS_REFRESH_UNKNOWN});
    present->frame.untimed_reason = ps_x11_before_present(feed, present);
    if (PS_RARELY(feed->series.is_on_trial && present->frame.mode == PS_MODE_MAILBOX))
        ps_x11_give_up(feed->receiver, &feed->series,
                       "in mailbox mode, this driver may keep presents from the X server");
}

PS_HOT static void after_present(struct ps_source *source, struct ps_present *present)
{
    ps_x11_after_present(&((struct x11 *)source)->feed, present);
}

static bool await(struct ps_source *source, int64_t deadline_ns)
{
    ps_sleep_until(ps_min(deadline_ns, ps_now() + PS_AWAIT_NAP_NS));
    return !atomic_load(&((struct x11 *)source)->feed.series.fault);
}

static void destroy(struct ps_source *source)
{
    ps_x11_feed_finish(&((struct x11 *)source)->feed);
    free(source);
}

const struct ps_source_ops ps_x11_source = {
    .kind = PS_SOURCE_X11,
    .offer = offer,
    .create = create,
    .before_present = before_present,
    .after_present = after_present,
    .await = await,
    .destroy = destroy,
};
