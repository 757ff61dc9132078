/* What the display reports: VK_EXT_present_timing and VK_GOOGLE_display_timing. */
#include "display.h"

static struct swapchain *claim_locked(VkSwapchainKHR handle)
{
    struct swapchain *swapchain = swapchain_claim(handle);
    pthread_mutex_lock(&swapchain->surface->lock);
    engine_advance_locked(swapchain, now_ns());
    return swapchain;
}

static VkResult release_unlocked(struct swapchain *swapchain, VkResult result)
{
    pthread_mutex_unlock(&swapchain->surface->lock);
    swapchain_release(swapchain);
    return result;
}

static bool is_finished(const struct present *present, int64_t now)
{
    return present->resolved && present->reportable <= now;
}

static void drop_finished_locked(struct swapchain *swapchain)
{
    for (struct present *present = swapchain->history; present;
         present = present->next_in_history) {
        if (present->holds_slot && is_finished(present, now_ns())) {
            present->holds_slot = false;
            swapchain->slots_used--;
        }
    }
}

static VkResult set_queue_size(VkDevice device, VkSwapchainKHR handle, uint32_t size)
{
    struct swapchain *swapchain = claim_locked(handle);
    REQUIRE(swapchain->flags & VK_SWAPCHAIN_CREATE_PRESENT_TIMING_BIT_EXT,
            "12229: a queue size without the swapchain's flag");
    if (config.reject == REJECT_QUEUE)
        return release_unlocked(swapchain, VK_ERROR_OUT_OF_HOST_MEMORY);
    if (size < swapchain->slots_used)
        return release_unlocked(swapchain, VK_NOT_READY);
    swapchain->slots = size;
    if (config.resize_drops_finished)
        drop_finished_locked(swapchain);
    return release_unlocked(swapchain, VK_SUCCESS);
}

static bool refresh_known(const struct swapchain *swapchain)
{
    return swapchain->resolved >= config.refresh_after;
}

static bool interval_came_late(const struct swapchain *swapchain)
{
    return config.interval == INTERVAL_LATE && swapchain->resolved >= 8;
}

static uint64_t properties_counter(const struct swapchain *swapchain)
{
    bool frozen = config.frozen_counter && (swapchain->mode == VK_PRESENT_MODE_MAILBOX_KHR ||
                                            swapchain->mode == VK_PRESENT_MODE_IMMEDIATE_KHR);
    if (frozen || !refresh_known(swapchain))
        return 0;
    return 1 + interval_came_late(swapchain) + swapchain->surface->refresh_changes -
           swapchain->first_period_changes;
}

static VkResult get_timing_properties(VkDevice device, VkSwapchainKHR handle,
                                      VkSwapchainTimingPropertiesEXT *properties, uint64_t *counter)
{
    struct swapchain *swapchain = claim_locked(handle);
    REQUIRE(properties->sType == VK_STRUCTURE_TYPE_SWAPCHAIN_TIMING_PROPERTIES_EXT,
            "the sType of VkSwapchainTimingPropertiesEXT");
    bool known = refresh_known(swapchain) || config.bench;
    if (!known && !config.zeros_until_ready)
        return release_unlocked(swapchain, VK_NOT_READY);
    properties->refreshDuration = known ? swapchain->surface->period : 0;
    if (config.claimed_refresh_ns)
        properties->refreshDuration = config.claimed_refresh_ns;
    properties->refreshInterval = config.vrr ? UINT64_MAX : properties->refreshDuration;
    if (!known || (config.interval != INTERVAL_KNOWN && !interval_came_late(swapchain)))
        properties->refreshInterval = 0;
    if (counter)
        *counter = properties_counter(swapchain);
    return release_unlocked(swapchain, VK_SUCCESS);
}

static VkResult get_domain_properties(VkDevice device, VkSwapchainKHR handle,
                                      VkSwapchainTimeDomainPropertiesEXT *out, uint64_t *counter)
{
    struct swapchain *swapchain = claim_locked(handle);
    REQUIRE(!out->pTimeDomains == !out->pTimeDomainIds, "12370: only one of the two arrays");
    REQUIRE(!out->pTimeDomains || out->timeDomainCount, "12371: arrays of no elements");
    if (config.reject == REJECT_DOMAINS)
        return release_unlocked(swapchain, VK_ERROR_OUT_OF_HOST_MEMORY);

    uint32_t generation = swapchain->surface->generation;
    uint64_t ids[] = {domain_id(generation, config.domain == DOMAIN_STAGE),
                      domain_id(generation, true)};
    VkTimeDomainKHR domains[] = {domain_of_id(ids[0]), domain_of_id(ids[1])};
    uint32_t total = config.domain == DOMAIN_STAGE ? 1 : 2;
    enumerate(ids, total, sizeof(*ids), &out->timeDomainCount, out->pTimeDomainIds);
    if (out->pTimeDomainIds)
        swapchain->generations_listed |= 1u << generation;
    if (counter)
        *counter = generation + 1;
    return release_unlocked(swapchain, enumerate(domains, total, sizeof(*domains),
                                                 &out->timeDomainCount, out->pTimeDomains));
}

/* The time that the driver claims for a stage, or 0. */
static int64_t reported_time(const struct present *present, int stage)
{
    if (stage == QUEUE_END)
        return present->time[stage];
    if (every(config.missing, present))
        return 0;
    if (!present->time[stage] && config.skips_look_shown) {
        /* They get times of their own, microseconds before the frame that replaced them. */
        int64_t time = present->finished - (present->finished - present->time[QUEUE_END]) / 5000;
        return time - (stage == DEQUEUED ? from_ms(config.latch) : 0);
    }
    return present->time[stage] ? present->time[stage] + present->misreport : 0;
}

/* A driver with partial results learns of the stages one by one; others, of all at the end. */
static VkPresentStageFlagsEXT stages_known(const struct present *present, int64_t now)
{
    VkPresentStageFlagsEXT asked = present->timing.presentStageQueries, known = 0;
    if (is_finished(present, now))
        return asked;
    if (!config.partial || present->result < 0 || present->hidden_until ||
        every(config.stuck, present))
        return 0;
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        int64_t time = reported_time(present, stage);
        if (time && time + present->lag <= now)
            known |= 1u << stage;
    }
    return asked & known;
}

static void write_record(const struct present *present, VkPresentStageFlagsEXT stages,
                         VkPastPresentationTimingEXT *record)
{
    /* After a move, or with `fallback`, results are not in the domain that was asked for. */
    bool stage_local = !config.fallback && domain_of_id(present->timing.timeDomainId) ==
                                               VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT;
    uint64_t id = domain_id(present->generation, stage_local);
    REQUIRE(record->sType == VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_EXT,
            "the sType of VkPastPresentationTimingEXT");
    uint32_t needed = __builtin_popcount(present->timing.presentStageQueries);
    REQUIRE(record->pPresentStages &&
                (config.trusts_stage_room || record->presentStageCount >= needed),
            "12230, 12231: too little room for the stages");
    record->presentId = present->record_id;
    record->targetTime = present->timing.targetTime;
    if (!((int)config.omits & OMITS_DOMAIN))
        record->timeDomain = domain_of_id(id);
    if (!((int)config.omits & OMITS_DOMAIN_ID))
        record->timeDomainId = id;
    record->presentStageCount = 0;
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        if (!(stages >> stage & 1))
            continue;
        int64_t time = (int)config.stages >> stage & 1 ? reported_time(present, stage) : 0;
        record->pPresentStages[record->presentStageCount++] = (VkPresentStageTimeEXT){
            1u << stage, time ? clock_read(present->swapchain, id, stage, time) : 0};
    }
}

static VkResult read_records_locked(struct swapchain *swapchain, VkFlags flags,
                                    VkPastPresentationTimingPropertiesEXT *out)
{
    bool partial = flags & VK_PAST_PRESENTATION_TIMING_ALLOW_PARTIAL_RESULTS_BIT_EXT;
    bool any_order = flags & VK_PAST_PRESENTATION_TIMING_ALLOW_OUT_OF_ORDER_RESULTS_BIT_EXT;
    uint32_t room = out->pPresentationTimings ? out->presentationTimingCount : 0, available = 0;
    int64_t now = now_ns();
    engine_advance_locked(swapchain, now);
    for (struct present *present = swapchain->history; present;
         present = present->next_in_history) {
        if (!present->holds_slot)
            continue;
        VkPresentStageFlagsEXT stages = stages_known(present, now);
        bool complete = stages == present->timing.presentStageQueries;
        stages = complete || partial ? stages : 0;
        bool written = stages && available < room;
        if (written) {
            write_record(present, stages, &out->pPresentationTimings[available]);
            out->pPresentationTimings[available].reportComplete = complete;
        }
        if (complete && (written || (out->pPresentationTimings && config.drops_overflow))) {
            present->holds_slot = false;
            swapchain->slots_used--;
        }
        available += stages != 0;
        if (!stages && !any_order)
            break;
    }
    out->timingPropertiesCounter = properties_counter(swapchain);
    out->timeDomainsCounter = swapchain->surface->generation + 1;
    bool cut_short = out->pPresentationTimings && available > room;
    out->presentationTimingCount = cut_short ? room : available;
    return cut_short ? VK_INCOMPLETE : VK_SUCCESS;
}

static VkResult get_past_timing(VkDevice device, const VkPastPresentationTimingInfoEXT *info,
                                VkPastPresentationTimingPropertiesEXT *out)
{
    struct swapchain *swapchain = swapchain_visit(info->swapchain);
    pthread_mutex_lock(&swapchain->surface->lock);
    REQUIRE(!swapchain->retiring, "results are read while the swapchain is used as oldSwapchain");
    VkResult result = swapchain_state_locked(swapchain);
    if (!(swapchain->flags & VK_SWAPCHAIN_CREATE_PRESENT_TIMING_BIT_EXT))
        result = VK_ERROR_UNKNOWN;
    else if (result >= 0 || result == VK_ERROR_OUT_OF_DATE_KHR)
        result = read_records_locked(swapchain, info->flags, out);
    pthread_mutex_unlock(&swapchain->surface->lock);
    swapchain_leave(swapchain);
    return result;
}

static VkResult get_google_refresh(VkDevice device, VkSwapchainKHR handle,
                                   VkRefreshCycleDurationGOOGLE *refresh)
{
    struct swapchain *swapchain = claim_locked(handle);
    refresh->refreshDuration = swapchain->surface->period;
    return release_unlocked(swapchain, VK_SUCCESS);
}

/* Forgets the finished presents that get no record, and returns the next that has one. */
static struct present *next_google_record(struct present *present, int64_t now)
{
    for (; present; present = present->next_in_history) {
        if (!present->holds_google_record)
            continue;
        if (!is_finished(present, now))
            return NULL;
        /* The specification lets a time of 0 stand only for an image that was not shown. */
        if (reported_time(present, PIXEL_OUT) || !(config.google_omits || present->shown))
            return present;
        present->holds_google_record = false;
    }
    return NULL;
}

static uint32_t count_google_records(const struct swapchain *swapchain, int64_t now)
{
    uint32_t count = 0;
    for (struct present *present = next_google_record(swapchain->history, now); present;
         present = next_google_record(present->next_in_history, now))
        count++;
    return count;
}

/* Removes the oldest records, and copies them if there is an array. */
static void take_google_records(const struct swapchain *swapchain, int64_t now, uint32_t count,
                                VkPastPresentationTimingGOOGLE *records)
{
    struct present *present = swapchain->history;
    for (uint32_t i = 0; i < count; i++) {
        present = next_google_record(present, now);
        present->holds_google_record = false;
        int64_t time = reported_time(present, PIXEL_OUT);
        if (records)
            records[i] = (VkPastPresentationTimingGOOGLE){
                present->google.presentID, present->google.desiredPresentTime, time, time,
                present->shown ? present->time[DEQUEUED] - present->time[QUEUE_END] : 0};
    }
}

static VkResult get_google_timing(VkDevice device, VkSwapchainKHR handle, uint32_t *count,
                                  VkPastPresentationTimingGOOGLE *records)
{
    struct swapchain *swapchain = claim_locked(handle);
    VkResult state = swapchain_state_locked(swapchain);
    if (config.fragile_chains && swapchain->flags & VK_SWAPCHAIN_CREATE_PRESENT_TIMING_BIT_EXT)
        return release_unlocked(swapchain, VK_ERROR_UNKNOWN);
    if (state < 0)
        return release_unlocked(swapchain, state);

    int64_t now = now_ns();
    uint32_t room = records || config.erases_input_count ? *count : 0;
    uint32_t available = count_google_records(swapchain, now);
    if (config.google_history && available > config.google_history) {
        take_google_records(swapchain, now, available - (uint32_t)config.google_history, NULL);
        available = config.google_history;
    }
    REQUIRE(!config.erases_input_count || room <= available,
            "gamescope erases as many records as the count passed in, and corrupts memory");
    take_google_records(swapchain, now, room < available ? room : available, records);
    bool cut_short = records && available > room;
    *count = cut_short ? room : available;
    return release_unlocked(swapchain, cut_short ? VK_INCOMPLETE : VK_SUCCESS);
}

const struct hook result_hooks[] = {
    HOOK(SetSwapchainPresentTimingQueueSizeEXT, set_queue_size, TIMING),
    HOOK(GetSwapchainTimingPropertiesEXT, get_timing_properties, TIMING),
    HOOK(GetSwapchainTimeDomainPropertiesEXT, get_domain_properties, TIMING),
    HOOK(GetPastPresentationTimingEXT, get_past_timing, TIMING),
    HOOK(GetRefreshCycleDurationGOOGLE, get_google_refresh, GOOGLE),
    HOOK(GetPastPresentationTimingGOOGLE, get_google_timing, GOOGLE),
    {0},
};
