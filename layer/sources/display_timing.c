/*
 * The source for VK_GOOGLE_display_timing. Its queries need the swapchain to themselves, so all of
 * this runs inside the app's calls. If the app has the extension, we add nothing to its presents,
 * follow its ids, and keep each record that we read until it asks.
 */
#include "sources/display_timing.h"

#include "base/say.h"
#include "base/thread.h"
#include "base/time.h"
#include "sources/source.h"

#include <stdlib.h>

#define MOST_PENDING 256
#define MOST_KEPT 256

struct display_timing {
    struct ps_source base;
    int64_t queried_ns;

    struct pending {
        uint64_t ticket;
        uint32_t id;
        bool replaceable;
    } pending[MOST_PENDING];
    uint64_t oldest, head;

    VkPastPresentationTimingGOOGLE kept[MOST_KEPT];
    uint64_t kept_oldest, kept_head;
};

static const char *offer(const struct ps_swapchain_setup *setup, unsigned *stages)
{
    const struct ps_device *device = setup->device;
    *stages = PS_STAGE_BIT(PS_STAGE_PIXEL_OUT);
    if (setup->flags & VK_SWAPCHAIN_CREATE_PRESENT_TIMING_BIT_EXT ||
        (!device->can.display_timing && device->can.timing))
        return "it is not used beside VK_EXT_present_timing";
    if (device->can.display_timing || device->app.display_timing)
        return NULL;
    return device->added.fault ? device->added.fault : "the driver lacks VK_GOOGLE_display_timing";
}

static const char *create(struct ps_swapchain *swapchain, struct ps_source **source)
{
    struct display_timing *google = calloc(1, sizeof(*google));
    if (!google) {
        ps_warn_out_of_memory();
        return PS_NO_MEMORY_REASON;
    }
    google->base.swapchain = swapchain;
    google->base.reports_need_app = true;
    google->base.targets = 1u << PS_PACE_DISPLAY_TIMING;
    if (swapchain->setup.device->quirks.is_under_gamescope)
        swapchain->track->silence_reason =
            "gamescope timed no frame, as happens while it cannot bypass Xwayland for the window";
    *source = &google->base;
    return NULL;
}

static void give_up_on_oldest(struct display_timing *google, const char *reason)
{
    ps_track_report_unknown(google->base.swapchain->track,
                            google->pending[google->oldest++ % MOST_PENDING].ticket, reason);
}

static void take(struct display_timing *google, const VkPastPresentationTimingGOOGLE *record)
{
    if (google->kept_head - google->kept_oldest == MOST_KEPT)
        google->kept_oldest++;
    google->kept[google->kept_head++ % MOST_KEPT] = *record;

    uint64_t position = google->oldest;
    while (position < google->head &&
           google->pending[position % MOST_PENDING].id != record->presentID)
        position++;
    if (position == google->head)
        return;
    while (google->oldest < position)
        give_up_on_oldest(google, "the driver gave no record of it");

    const struct pending *pending = &google->pending[google->oldest++ % MOST_PENDING];
    struct ps_report report = {
        .outcome.status = record->actualPresentTime ? PS_DISPLAYED
                          : pending->replaceable    ? PS_DISCARDED
                                                    : PS_UNKNOWN,
        .outcome.stage_ns[PS_STAGE_PIXEL_OUT] = (int64_t)record->actualPresentTime,
        .domain = PS_MONOTONIC,
    };
    if (report.outcome.status == PS_UNKNOWN)
        report.outcome.reason = "the driver gave no display time";
    ps_track_report(google->base.swapchain->track, pending->ticket, &report);
}

/*
 * gamescope's layer erases as many records as the count passed in, even when it is only asked how
 * many there are. So that question is put with a count of 0, and we never ask for more than exist.
 */
static VkResult read_records(struct display_timing *google)
{
    const struct ps_swapchain *swapchain = google->base.swapchain;
    const struct ps_device *device = swapchain->setup.device;
    PFN_vkGetPastPresentationTimingGOOGLE get = device->vk.GetPastPresentationTimingGOOGLE;
    VkPastPresentationTimingGOOGLE records[64];
    uint32_t available = 0;
    VkResult result = get(device->handle, swapchain->handle, &available, NULL);

    while (result >= 0 && available) {
        uint32_t asked = ps_min(available, PS_COUNT(records)), count = asked;
        result = get(device->handle, swapchain->handle, &count, records);
        for (uint32_t i = 0; result >= 0 && i < count; i++)
            take(google, &records[i]);
        available = count == asked ? available - asked : 0;
    }
    return result;
}

static void query_refresh(struct display_timing *google, int64_t now_ns)
{
    struct ps_swapchain *swapchain = google->base.swapchain;
    const struct ps_device *device = swapchain->setup.device;
    VkRefreshCycleDurationGOOGLE cycle = {0};
    if (now_ns - google->queried_ns < ps_requery_ns(swapchain))
        return;
    google->queried_ns = now_ns;
    if (device->vk.GetRefreshCycleDurationGOOGLE(device->handle, swapchain->handle, &cycle) ==
        VK_SUCCESS)
        ps_swapchain_set_refresh(
            swapchain, (struct ps_refresh){(int64_t)cycle.refreshDuration, PS_REFRESH_UNKNOWN});
}

static void before_present(struct ps_source *source, struct ps_present *present)
{
    query_refresh((struct display_timing *)source, present->frame.present.begin_ns);
    int64_t target_ns = ps_has_driver_target(present) ? present->frame.target_ns : 0;
    if (!present->google || !(present->ticket || target_ns))
        return;

    present->google->presentID = (uint32_t)(present->frame.number % UINT32_MAX) + 1;
    present->google->desiredPresentTime =
        target_ns ? (uint64_t)(target_ns - present->margin_ns) : 0;
    present->edited = true;
}

static void after_present(struct ps_source *source, struct ps_present *present)
{
    struct display_timing *google = (struct display_timing *)source;
    const VkPresentTimeGOOGLE *sent = present->google ? present->google : present->app_google;
    struct pending pending = {present->ticket, sent ? sent->presentID : 0,
                              ps_mode_replaces(present->frame.mode)};

    /* A present without an id is matched by order, which fails where frames may go unrecorded. */
    if (!sent && pending.replaceable) {
        present->frame.untimed_reason =
            "the app has VK_GOOGLE_display_timing, and did not time this present";
    } else if ((present->ticket || !present->google) && present->result >= 0) {
        if (google->head - google->oldest == MOST_PENDING)
            give_up_on_oldest(google, ps_track_why_late(source->swapchain->track, PS_LATE_REASON));
        google->pending[google->head++ % MOST_PENDING] = pending;
    }
    if (google->oldest < google->head)
        read_records(google);
}

static bool await(struct ps_source *source, int64_t deadline_ns)
{
    ps_sleep_until(ps_min(deadline_ns, ps_now() + PS_AWAIT_NAP_NS));
    return read_records((struct display_timing *)source) >= 0;
}

static void destroy(struct ps_source *source)
{
    struct display_timing *google = (struct display_timing *)source;
    if (google->oldest < google->head)
        read_records(google);
    free(google);
}

const struct ps_source_ops ps_display_timing_source = {
    .kind = PS_SOURCE_DISPLAY_TIMING,
    .offer = offer,
    .create = create,
    .before_present = before_present,
    .after_present = after_present,
    .await = await,
    .destroy = destroy,
};

VkResult VKAPI_CALL ps_GetPastPresentationTimingGOOGLE(VkDevice device, VkSwapchainKHR swapchain,
                                                       uint32_t *count,
                                                       VkPastPresentationTimingGOOGLE *timings)
{
    struct ps_device *record = ps_device_of(device);
    struct display_timing *google =
        ps_source_as(ps_swapchain_of(record, swapchain), PS_SOURCE_DISPLAY_TIMING);
    if (!google)
        return record->vk.GetPastPresentationTimingGOOGLE(device, swapchain, count, timings);
    VkResult result = read_records(google);
    if (result < 0)
        return result;

    uint32_t available = (uint32_t)(google->kept_head - google->kept_oldest);
    if (!timings || *count > available)
        *count = available;
    for (uint32_t i = 0; timings && i < *count; i++)
        timings[i] = google->kept[google->kept_oldest++ % MOST_KEPT];
    return *count < available ? VK_INCOMPLETE : VK_SUCCESS;
}
