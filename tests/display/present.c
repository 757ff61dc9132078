/* vkQueuePresentKHR: checks the request, plays the scripted events, and hands it to the engine. */
#include "display.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

struct request {
    const VkPresentInfoKHR *info;
    const VkPresentIdKHR *id1;
    const VkPresentId2KHR *id2;
    const VkPresentTimingsInfoEXT *timings;
    const VkPresentTimesInfoGOOGLE *google;
    const VkSwapchainPresentModeInfoKHR *modes;
    const VkSwapchainPresentFenceInfoKHR *fences;
};

/* LeakSanitizer crashes on the thread-local storage that a library gets late. */
static _Thread_local bool has_presented __attribute__((tls_model("initial-exec")));

bool thread_has_presented(void)
{
    return has_presented;
}

static const void *find_array(const VkPresentInfoKHR *info, VkStructureType type, bool allowed)
{
    /* All these structures start as VkPresentIdKHR does. */
    const VkPresentIdKHR *node = chain_find(info, type);
    REQUIRE(!node || allowed, "a present chains a structure of an extension that is not enabled");
    REQUIRE(!node || node->swapchainCount == info->swapchainCount,
            "04998, 10818, 12233, 01247, 07757, 07760: swapchainCount differs");
    return node;
}

static struct request read_request(const struct device *device, const VkPresentInfoKHR *info)
{
    const bool *on = device->enabled;
    bool maintenance1 = device->features.maintenance1;
    chain_check(info);
    struct request request = {
        info,
        find_array(info, VK_STRUCTURE_TYPE_PRESENT_ID_KHR, on[ID1]),
        find_array(info, VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR, on[ID2]),
        find_array(info, VK_STRUCTURE_TYPE_PRESENT_TIMINGS_INFO_EXT, on[TIMING]),
        find_array(info, VK_STRUCTURE_TYPE_PRESENT_TIMES_INFO_GOOGLE, on[GOOGLE]),
        find_array(info, VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_MODE_INFO_KHR, maintenance1),
        find_array(info, VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_FENCE_INFO_KHR, maintenance1),
    };
    if (config.fragile_chains) {
        REQUIRE(!request.id1 || !request.id2, "Mesa asserts when both id versions are chained");
        REQUIRE(!request.timings || !request.timings->pTimingInfos || !request.id2 ||
                    request.id2->pPresentIds,
                "Mesa crashes on a timed present whose pPresentIds is NULL");
    }
    return request;
}

static void read_ids(struct present *present, const struct request *request, uint32_t i)
{
    struct swapchain *swapchain = present->swapchain;
    const struct features *features = &swapchain->device->features;
    uint64_t id1 = request->id1 && request->id1->pPresentIds ? request->id1->pPresentIds[i] : 0;
    uint64_t id2 = request->id2 && request->id2->pPresentIds ? request->id2->pPresentIds[i] : 0;
    REQUIRE(!id1 || features->id1, "06235: an id without the presentId feature");
    REQUIRE(!id2 || features->id2, "10821: an id without the presentId2 feature");
    REQUIRE(!request->id2 || swapchain->flags & VK_SWAPCHAIN_CREATE_PRESENT_ID_2_BIT_KHR,
            "10820: VkPresentId2KHR without the swapchain's flag");
    present->id = request->id2 ? id2 : id1;
    present->record_id = config.records_id1 ? present->id : id2;
    if (present->id) {
        REQUIRE(present->id > swapchain->last_id, "04999, 10819: present ids must increase");
        swapchain->last_id = present->id;
    }
}

static void read_target(struct present *present)
{
    const struct swapchain *swapchain = present->swapchain;
    const struct features *features = &swapchain->device->features;
    const VkPresentTimingInfoEXT *timing = &present->timing;
    VkPresentStageFlagsEXT stage = timing->targetTimeDomainPresentStage;
    REQUIRE(present->mode == VK_PRESENT_MODE_FIFO_KHR ||
                present->mode == VK_PRESENT_MODE_FIFO_RELAXED_KHR,
            "12235: a target outside the FIFO modes");
    if (domain_of_id(timing->timeDomainId) == VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT)
        REQUIRE(__builtin_popcount(stage) == 1, "12238: a stage-local target names one stage");
    if (timing->flags & VK_PRESENT_TIMING_INFO_PRESENT_AT_RELATIVE_TIME_BIT_EXT) {
        REQUIRE(features->relative && config.relative, "12237: relative targets are unavailable");
        present->target = timing->targetTime;
    } else {
        REQUIRE(features->absolute && config.absolute, "12236: absolute targets are unavailable");
        present->target = clock_to_monotonic(swapchain, timing->timeDomainId,
                                             stage ? __builtin_ctz(stage) : 0, timing->targetTime);
    }
}

static void read_timing(struct present *present, const struct request *request, uint32_t i)
{
    const struct swapchain *swapchain = present->swapchain;
    bool flagged = swapchain->flags & VK_SWAPCHAIN_CREATE_PRESENT_TIMING_BIT_EXT;
    if (config.fragile_chains && flagged && swapchain->device->enabled[GOOGLE])
        REQUIRE(request->timings, "Mesa crashes on an untimed present when GOOGLE is enabled");
    present->holds_google_record = config.google_records_all && swapchain->device->enabled[GOOGLE];
    if (request->google && request->google->pTimes) {
        present->google = request->google->pTimes[i];
        present->holds_google_record = true;
        present->target = present->google.desiredPresentTime;
    }
    if (!request->timings)
        return;
    REQUIRE(flagged, "12234: a timed present without the swapchain's flag");
    if (!request->timings->pTimingInfos)
        return;
    present->timing = request->timings->pTimingInfos[i];
    REQUIRE(present->timing.sType == VK_STRUCTURE_TYPE_PRESENT_TIMING_INFO_EXT,
            "the sType of VkPresentTimingInfoEXT");
    REQUIRE(domain_id_listed(swapchain, present->timing.timeDomainId),
            "12400: the time domain id was never listed");
    REQUIRE(present->timing.presentStageQueries || !config.fragile_empty_mask,
            "Mesa before 26.1.3 mishandles an empty stage mask");
    if (present->timing.targetTime)
        read_target(present);
}

static void play_event_locked(struct present *present, const struct event *event)
{
    struct swapchain *swapchain = present->swapchain;
    struct surface *surface = swapchain->surface;
    switch (event->kind) {
    case EVENT_DELAY:
        present->delay = from_ms(event->value);
        break;
    case EVENT_DROP:
        present->is_dropped = true;
        break;
    case EVENT_HIDE:
        surface->hidden_until = present->submitted + from_ms(event->value);
        break;
    case EVENT_HZ:
        surface->grid = surface->last_out;
        surface->period = llround(NS_PER_S / event->value);
        surface->refresh_changes++;
        break;
    case EVENT_MOVE:
        surface->generation++;
        break;
    case EVENT_OUT_OF_DATE:
        swapchain->state = VK_ERROR_OUT_OF_DATE_KHR;
        break;
    case EVENT_SUBOPTIMAL:
        swapchain->state = VK_SUBOPTIMAL_KHR;
        break;
    case EVENT_SURFACE_LOST:
        surface->lost = true;
        break;
    case EVENT_DEVICE_LOST:
        swapchain->device->lost = true;
        break;
    case EVENT_SUBMIT_LOST:
        swapchain->device->submits_say_lost = true;
        break;
    case EVENT_BLOCK:
        present->block = from_ms(event->value);
        break;
    case EVENT_ALARM:
        present->raises_alarm = true;
        break;
    case EVENT_QUEUE_FULL:
        present->finds_queue_full = present->timing.presentStageQueries != 0;
        break;
    default:
        surface->next_creation = from_ms(event->value);
    }
}

static void play_events_locked(struct present *present)
{
    struct surface *surface = present->swapchain->surface;
    if (!config.event_surface || config.event_surface == surface->number)
        for (size_t i = 0; i < config.events.count; i++)
            if (config.events.list[i].frame == surface->presents)
                play_event_locked(present, &config.events.list[i]);
    surface->presents++;
    present->generation = surface->generation;
    if (present->submitted < surface->hidden_until)
        present->hidden_until = surface->hidden_until;
}

static void accept_locked(struct present *present, const struct request *request, uint32_t i)
{
    struct swapchain *swapchain = present->swapchain;
    REQUIRE(present->image < swapchain->image_count && swapchain->images[present->image].acquired,
            "01430: the presented image is not acquired");
    if (request->modes) {
        swapchain->mode = request->modes->pPresentModes[i];
        REQUIRE(swapchain->mode < 32 && swapchain->listed_modes >> swapchain->mode & 1,
                "07761: a switch to a mode that was not listed");
    }
    engine_advance_locked(swapchain, present->submitted);
    uint64_t previous_id = swapchain->last_id;
    present->frame = swapchain->frames++;
    present->mode = swapchain->mode;
    read_ids(present, request, i);
    read_timing(present, request, i);
    play_events_locked(present);

    present->result = swapchain_state_locked(swapchain);
    if (present->timing.presentStageQueries) {
        if (swapchain->slots_used >= swapchain->slots || present->finds_queue_full)
            present->result = VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT;
        else
            present->holds_slot = present->result >= 0 || config.failure_keeps_slot;
        swapchain->slots_used += present->holds_slot;
    }
    /* Whoever repeats the present gets its frame number, and its id unless that was signalled. */
    swapchain->frames -= present->finds_queue_full;
    if (present->result == VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT && !config.full_signals)
        swapchain->last_id = previous_id;
    if (present->result >= 0)
        swapchain->recent_ids[present->frame % COUNT(swapchain->recent_ids)] = present->id;
}

static VkResult present_one(struct queue *queue, const struct request *request, uint32_t i)
{
    const VkPresentInfoKHR *info = request->info;
    struct swapchain *swapchain = FROM_HANDLE(swapchain, info->pSwapchains[i]);
    struct surface *surface = swapchain->surface;
    struct present *present = allocate(sizeof(*present));
    present->swapchain = swapchain;
    present->image = info->pImageIndices[i];

    pthread_mutex_lock(&surface->lock);
    present->submitted = now_ns();
    accept_locked(present, request, i);
    pthread_mutex_unlock(&surface->lock);

    x11_present(present);
    if (present->block)
        sleep_until(present->submitted + present->block);
    if (present->raises_alarm) {
        /* The handler exits, and the app's exit handlers may destroy the swapchain. */
        swapchain_release(swapchain);
        raise(SIGALRM);
    }

    /* The semaphores are waited for even when the present fails. */
    VkResult result = present->result;
    bool watched = result >= 0 && config.gpu == GPU_REAL;
    present->time[QUEUE_END] = queue_consume(
        swapchain->device, queue, i == 0 ? info->waitSemaphoreCount : 0, info->pWaitSemaphores,
        watched ? swapchain->images[present->image].ready : VK_NULL_HANDLE);
    if (request->fences && request->fences->pFences[i] &&
        (result != VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT || config.full_signals))
        queue_consume(swapchain->device, queue, 0, NULL, request->fences->pFences[i]);

    pthread_mutex_lock(&surface->lock);
    engine_enqueue_locked(present);
    pthread_mutex_unlock(&surface->lock);
    return result;
}

/* The order in which the specification picks the call's result from its swapchains'. */
static int severity(VkResult result)
{
    static const VkResult order[] = {VK_SUCCESS,
                                     VK_SUBOPTIMAL_KHR,
                                     VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT,
                                     VK_ERROR_OUT_OF_DATE_KHR,
                                     VK_ERROR_SURFACE_LOST_KHR,
                                     VK_ERROR_DEVICE_LOST};
    int rank = 0;
    while (order[rank] != result)
        rank++;
    return rank;
}

static VkResult queue_present(VkQueue handle, const VkPresentInfoKHR *info)
{
    struct device *device = object_of(handle);
    struct queue *queue = queue_claim(device, handle);
    struct request request = read_request(device, info);
    has_presented = true;
    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        const struct swapchain *swapchain = swapchain_claim(info->pSwapchains[i]);
        REQUIRE(!swapchain->listed_modes ==
                    !FROM_HANDLE(swapchain, info->pSwapchains[0])->listed_modes,
                "09199: only some of the swapchains have a list of modes");
    }

    VkResult overall = VK_SUCCESS;
    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        VkResult result = present_one(queue, &request, i);
        if (info->pResults)
            info->pResults[i] = result;
        if (severity(result) > severity(overall))
            overall = result;
    }
    for (uint32_t i = 0; i < info->swapchainCount; i++)
        swapchain_release(FROM_HANDLE(swapchain, info->pSwapchains[i]));
    queue_release(queue);
    return overall;
}

const struct hook present_hooks[] = {
    HOOK(QueuePresentKHR, queue_present, SWAPCHAIN),
    {0},
};
