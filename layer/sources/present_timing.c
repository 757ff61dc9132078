/* The source that asks VK_EXT_present_timing for every stage that the surface offers. */
#include "sources/present_timing.h"

#include "base/hot.h"
#include "base/say.h"
#include "base/thread.h"
#include "base/time.h"
#include "sources/source.h"
#include "sources/target_clock.h"
#include "sources/timing_queue.h"
#include "sources/x11_witness.h"

#include <stdlib.h>

#define MOST_DOMAINS 16
#define LONGEST_LOCK_WAIT_NS (100 * PS_MS)

struct timing {
    /* What each present reads comes first. */
    struct ps_source base;
    struct ps_x11_feed *witness; /* NULL where there is none */
    bool is_on_xwayland; /* whose made-up mode is all that the driver knows of the refresh */
    bool presents_alone; /* no thread may read the queue meanwhile */
    uint64_t best_domain_id;
    uint64_t properties_counter, domains_counter;
    int64_t queried_ns;
    uint64_t app_requests;
    bool choked, requested; /* in the present under way */
    struct ps_timing_queue queue;

    VkTimeDomainKHR domain_kinds[MOST_DOMAINS];
    uint64_t domain_ids[MOST_DOMAINS];
    uint32_t domain_count;
    uint32_t best_domain; /* an index into those */
    struct ps_target_clock target_clock;
    bool is_stuck; /* the queue could not be locked at the latest poll */
};

static const char *offer(const struct ps_swapchain_setup *setup, unsigned *stages)
{
    *stages = setup->offer.stages;
    if (setup->fault)
        return setup->fault;
    if (!setup->device->can.timing)
        return setup->device->added.timing_fault;
    if (!setup->offer.timing || !*stages)
        return "the surface does not support it";
    if (setup->device->app.display_timing &&
        !(setup->flags & VK_SWAPCHAIN_CREATE_PRESENT_TIMING_BIT_EXT))
        return "it conflicts with the app's VK_GOOGLE_display_timing";
    return ps_x11_timing_hazard(setup);
}

/* Higher is better: each clock between a result and CLOCK_MONOTONIC adds to the error. */
static int rank(const struct ps_calibrator *calibrator, VkTimeDomainKHR kind)
{
    bool calibrated = ps_can_calibrate(calibrator, kind);
    switch (kind) {
    case VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR:
        return 5;
    case VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_KHR:
        return 4;
    case VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT:
        return calibrated ? 3 : 0;
    case VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT:
        return calibrated ? 2 : 0;
    default:
        return calibrated;
    }
}

static struct ps_domain domain_at(const struct timing *timing, uint32_t index)
{
    return ps_domain_of(timing->domain_kinds[index], timing->domain_ids[index]);
}

PS_ASIDE static bool query_domains(struct timing *timing)
{
    const struct ps_swapchain *swapchain = timing->base.swapchain;
    const struct ps_device *device = swapchain->setup.device;
    VkSwapchainTimeDomainPropertiesEXT list = {
        VK_STRUCTURE_TYPE_SWAPCHAIN_TIME_DOMAIN_PROPERTIES_EXT, NULL, MOST_DOMAINS,
        timing->domain_kinds, timing->domain_ids};
    uint64_t counter;
    VkResult result = device->vk.GetSwapchainTimeDomainPropertiesEXT(
        device->handle, swapchain->handle, &list, &counter);
    if (result < 0 || list.timeDomainCount == 0)
        return false;

    uint32_t best = 0;
    for (uint32_t i = 0; i < list.timeDomainCount; i++) {
        ps_clocks_list(&swapchain->track->clocks, list.pTimeDomainIds[i]);
        ps_timing_queue_list_domain(&timing->queue, list.pTimeDomains[i], list.pTimeDomainIds[i]);
        if (rank(&device->calibrator, list.pTimeDomains[i]) >
            rank(&device->calibrator, list.pTimeDomains[best]))
            best = i;
    }
    timing->domain_count = list.timeDomainCount;
    timing->best_domain = best;
    timing->best_domain_id = timing->domain_ids[best];
    return true;
}

PS_ASIDE static void query_refresh(struct ps_swapchain *swapchain)
{
    const struct ps_device *device = swapchain->setup.device;
    VkSwapchainTimingPropertiesEXT properties = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_TIMING_PROPERTIES_EXT};
    uint64_t counter;
    if (device->vk.GetSwapchainTimingPropertiesEXT(device->handle, swapchain->handle, &properties,
                                                   &counter) != VK_SUCCESS)
        return;

    struct ps_refresh refresh = {(int64_t)properties.refreshDuration, PS_REFRESH_UNKNOWN};
    if (properties.refreshInterval == UINT64_MAX)
        refresh.mode = PS_REFRESH_VARIABLE;
    else if (properties.refreshInterval && properties.refreshInterval == properties.refreshDuration)
        refresh.mode = PS_REFRESH_FIXED;
    ps_swapchain_set_refresh(swapchain, refresh);
}

/* These queries need the swapchain to themselves, which only the app's own calls give us. */
static void follow_changes(struct timing *timing, int64_t now_ns)
{
    uint64_t properties = atomic_load(&timing->queue.properties_counter);
    uint64_t domains = atomic_load(&timing->queue.domains_counter);
    if (domains != timing->domains_counter)
        query_domains(timing);
    if (timing->is_on_xwayland) {
        int64_t refresh_ns = timing->witness ? atomic_load(&timing->witness->series.refresh_ns) : 0;
        ps_swapchain_set_refresh(timing->base.swapchain,
                                 (struct ps_refresh){refresh_ns, PS_REFRESH_UNKNOWN});
    } else if (properties != timing->properties_counter ||
               now_ns - timing->queried_ns > ps_requery_ns(timing->base.swapchain)) {
        /* NVIDIA's counter stands still in some modes. */
        query_refresh(timing->base.swapchain);
        timing->queried_ns = now_ns;
    }
    timing->properties_counter = properties;
    timing->domains_counter = domains;
}

static void destroy(struct ps_source *source)
{
    struct timing *timing = (struct timing *)source;
    if (timing->witness)
        ps_x11_witness_end(timing->witness);
    if (timing->is_stuck)
        return;
    pthread_mutex_destroy(&timing->target_clock.lock);
    ps_timing_queue_finish(&timing->queue);
    free(source);
}

static const char *create(struct ps_swapchain *swapchain, struct ps_source **source)
{
    const struct ps_swapchain_setup *setup = &swapchain->setup;
    struct timing *timing = ps_alloc_lines(sizeof(*timing));
    if (!timing) {
        ps_warn_out_of_memory();
        return PS_NO_MEMORY_REASON;
    }
    timing->base.swapchain = swapchain;
    pthread_mutex_init(&timing->target_clock.lock, NULL);
    if (!query_domains(timing)) {
        free(timing);
        return "the swapchain lists no time domain";
    }
    const char *fault = ps_timing_queue_init(&timing->queue, swapchain);
    if (fault) {
        destroy(&timing->base);
        return fault;
    }

    timing->base.targets = (unsigned)setup->offer.absolute_targets << PS_PACE_ABSOLUTE |
                           (unsigned)setup->offer.relative_targets << PS_PACE_RELATIVE;
    timing->base.reports_need_app = setup->has_allocator && ps_is_wayland(setup->surface) &&
                                    setup->device->quirks.wayland_read_allocates;
    timing->base.any_thread_may_await = !timing->base.reports_need_app;
    timing->presents_alone = setup->device->quirks.reads_race_presents;
    timing->witness = ps_x11_witness_begin(swapchain);
    timing->is_on_xwayland = ps_is_x11(setup->surface) && setup->surface->x11_survey.is_xwayland &&
                             ps_display_stage(setup->offer.stages) == PS_STAGE_DEQUEUED;
    /* Xwayland has no time for a pixel, so one that is offered comes from gamescope itself. */
    bool bypasses_x11 = setup->device->quirks.is_under_gamescope &&
                        setup->offer.stages & PS_STAGE_BIT(PS_STAGE_PIXEL_OUT);
    swapchain->track->stream.facts.times_replaced_frames =
        setup->device->quirks.x11_times_replaced_frames && !bypasses_x11 &&
        (!setup->surface || ps_is_x11(setup->surface));
    swapchain->track->stream.facts.hides_tearing = ps_is_wayland(setup->surface);
    timing->queue.last_domain = domain_at(timing, timing->best_domain);
    ps_clocks_want(&swapchain->track->clocks, timing->queue.last_domain, setup->offer.stages);
    *source = &timing->base;
    return NULL;
}

/* The app's own request keeps the domain that it names. */
static void choose_domain(struct timing *timing, struct ps_present *present)
{
    const VkPresentTimingInfoEXT *app = present->app_timing;
    follow_changes(timing, present->frame.present.begin_ns);
    if (present->timing && !(app && app->presentStageQueries) && !present->timing->targetTime)
        present->timing->timeDomainId = timing->best_domain_id;
}

static enum ps_stage target_stage(const struct timing *timing)
{
    return 31 - __builtin_clz(timing->base.swapchain->setup.offer.stages);
}

static bool prepare_instant(struct ps_source *source, struct ps_present *present)
{
    struct timing *timing = (struct timing *)source;
    choose_domain(timing, present);
    uint32_t index = 0;
    while (index < timing->domain_count &&
           timing->domain_ids[index] != present->timing->timeDomainId)
        index++;
    if (index == timing->domain_count)
        return false;
    struct ps_clock_name name = {source->swapchain->track->clocks.reader, domain_at(timing, index),
                                 target_stage(timing)};
    return ps_target_clock_prepare(&timing->target_clock, &name, present->frame.present.begin_ns);
}

PS_ASIDE static void set_target(struct timing *timing, struct ps_present *present)
{
    VkPresentTimingInfoEXT *info = present->timing;
    int64_t target_ns = present->frame.target_ns - present->margin_ns;
    info->targetTimeDomainPresentStage = PS_STAGE_BIT(target_stage(timing));
    info->flags = present->to_nearest_refresh
                      ? VK_PRESENT_TIMING_INFO_PRESENT_AT_NEAREST_REFRESH_CYCLE_BIT_EXT
                      : 0;
    if (present->frame.target_kind == PS_TARGET_AFTER_PREVIOUS) {
        info->flags |= VK_PRESENT_TIMING_INFO_PRESENT_AT_RELATIVE_TIME_BIT_EXT;
        info->targetTime = (uint64_t)target_ns;
    } else {
        info->targetTime = ps_target_clock_convert(&timing->target_clock, target_ns);
    }
    present->edited = true;
}

/* Returns the stages that we want of this present, or 0 with the reason. */
static unsigned own_stages(struct timing *timing, const struct ps_present *present,
                           const char **reason)
{
    struct ps_device *device = present->swapchain->setup.device;
    unsigned stages = present->swapchain->setup.offer.stages;
    if (!present->ticket)
        return 0;

    *reason = "this present could not take a timing request";
    if (!present->timing)
        return 0;
    if (device->has_coarse_family && device->quirks.queue_end_needs_32_bits &&
        ps_timestamp_bits(device, ps_queue_of(device, present->queue)) < 32)
        stages &= ~PS_STAGE_BIT(PS_STAGE_QUEUE_END);

    if (ps_requests_load(&timing->queue.requests) >= PS_OWN_REQUESTS - 64)
        ps_timing_queue_try_read(&timing->queue);
    /* Where the app takes a slot anyway, more stages cost none. */
    if (ps_requests_load(&timing->queue.requests) < PS_OWN_REQUESTS ||
        present->timing->presentStageQueries)
        return stages;
    *reason = "the driver's queue was full of unanswered requests";
    return 0;
}

PS_HOT static void before_present(struct ps_source *source, struct ps_present *present)
{
    struct timing *timing = (struct timing *)source;
    const VkPresentTimingInfoEXT *app = present->app_timing;
    unsigned app_stages = app ? app->presentStageQueries : 0;
    const char *reason = NULL;

    ps_requests_prefetch(&timing->queue.requests);
    if (timing->witness)
        ps_x11_before_present(timing->witness, present);
    /* Presents that block may leave other threads no turn. */
    if (PS_RARELY((source->reports_need_app || timing->presents_alone) &&
                  ps_requests_load(&timing->queue.requests)))
        ps_timing_queue_try_read(&timing->queue);
    /* An instant is on the clock that was prepared for it. */
    if (present->frame.target_kind != PS_TARGET_INSTANT)
        choose_domain(timing, present);
    if (ps_has_driver_target(present))
        set_target(timing, present);

    timing->requested = false;
    timing->choked = app_stages && timing->app_requests - atomic_load(&timing->queue.app_freed) >=
                                       timing->queue.app.size;
    if (timing->choked) {
        ps_timing_queue_choke(&timing->queue);
        return;
    }

    unsigned stages = own_stages(timing, present, &reason) | app_stages;
    struct ps_request request = {
        .ticket = present->ticket,
        .id = present->id,
        .app_target = app ? app->targetTime : 0,
        .stages = (uint8_t)stages,
        .app_stages = (uint8_t)app_stages,
        .is_named = present->id_version == PS_ID_2,
    };
    if (stages)
        timing->requested = ps_requests_add(&timing->queue.requests, &request);
    if (timing->requested) {
        timing->app_requests += app_stages != 0;
        if (present->timing) {
            present->timing->presentStageQueries = stages;
            present->edited = true;
        }
    } else {
        present->frame.untimed_reason = reason;
    }
    if (PS_RARELY(timing->presents_alone))
        pthread_mutex_lock(&timing->queue.lock);
}

PS_HOT static void after_present(struct ps_source *source, struct ps_present *present)
{
    struct timing *timing = (struct timing *)source;
    VkResult result = present->result;
    if (timing->witness)
        ps_x11_after_present(timing->witness, present);
    if (timing->choked)
        ps_timing_queue_unchoke(&timing->queue);
    else if (PS_RARELY(timing->presents_alone))
        pthread_mutex_unlock(&timing->queue.lock);
    if (result == VK_ERROR_SURFACE_LOST_KHR)
        atomic_store(&timing->queue.is_surface_lost, true);
    if (!timing->requested || result >= 0)
        return;

    bool refused = result == VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT ||
                   result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
    ps_timing_queue_fail_newest(&timing->queue, refused ? PS_REQUEST_VOID : PS_REQUEST_FAILED);
    present->frame.untimed_reason = "the driver refused the timing request";
}

static bool await(struct ps_source *source, int64_t deadline_ns)
{
    ps_sleep_until(ps_min(deadline_ns, ps_now() + PS_AWAIT_NAP_NS));
    ps_timing_queue_try_read(&((struct timing *)source)->queue);
    return true;
}

/* ThreadSanitizer does not know pthread_mutex_clocklock. */
static bool lock_in_time(pthread_mutex_t *lock)
{
    int64_t deadline_ns = ps_now() + LONGEST_LOCK_WAIT_NS;
    while (pthread_mutex_trylock(lock) != 0) {
        if (ps_now() >= deadline_ns)
            return false;
        ps_sleep_until(ps_now() + PS_AWAIT_NAP_NS);
    }
    return true;
}

static void poll(struct ps_source *source, uint64_t overdue_ticket)
{
    struct timing *timing = (struct timing *)source;
    bool is_last = overdue_ticket == UINT64_MAX;
    /* A signal handler may have called exit while its thread held the lock. */
    timing->is_stuck = !lock_in_time(&timing->queue.lock);
    if (timing->is_stuck)
        return;
    if (!source->reports_need_app || is_last)
        ps_timing_queue_read_locked(&timing->queue, overdue_ticket);
    struct ps_domain domain = timing->queue.last_domain;
    pthread_mutex_unlock(&timing->queue.lock);
    if (is_last && atomic_load(&timing->queue.domains_counter) != timing->domains_counter)
        query_domains(timing);
    if (!is_last)
        ps_target_clock_maintain(&timing->target_clock);
    ps_clocks_want(&source->swapchain->track->clocks, domain,
                   source->swapchain->setup.offer.stages);
}

const struct ps_source_ops ps_present_timing_source = {
    .kind = PS_SOURCE_PRESENT_TIMING,
    .offer = offer,
    .create = create,
    .before_present = before_present,
    .after_present = after_present,
    .prepare_instant = prepare_instant,
    .await = await,
    .poll = poll,
    .destroy = destroy,
};

VkResult VKAPI_CALL ps_SetSwapchainPresentTimingQueueSizeEXT(VkDevice device,
                                                             VkSwapchainKHR swapchain,
                                                             uint32_t size)
{
    struct ps_device *record = ps_device_of(device);
    struct timing *timing =
        ps_source_as(ps_swapchain_of(record, swapchain), PS_SOURCE_PRESENT_TIMING);
    return timing ? ps_timing_queue_set_app_size(&timing->queue, size, timing->app_requests)
                  : record->vk.SetSwapchainPresentTimingQueueSizeEXT(device, swapchain, size);
}

VkResult VKAPI_CALL ps_GetPastPresentationTimingEXT(VkDevice device,
                                                    const VkPastPresentationTimingInfoEXT *info,
                                                    VkPastPresentationTimingPropertiesEXT *out)
{
    struct ps_device *record = ps_device_of(device);
    struct timing *timing =
        ps_source_as(ps_swapchain_of(record, info->swapchain), PS_SOURCE_PRESENT_TIMING);
    return timing ? ps_timing_queue_read_for_app(&timing->queue, info->flags, out)
                  : record->vk.GetPastPresentationTimingEXT(device, info, out);
}
