/* The app's own use of present waits, present timing and display timing. */
#include "app.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_RECORDS 32

void feedback_set_slots(struct window *window, uint32_t slots)
{
    const struct device *device = window->player->device;
    VkResult result =
        device->vk.SetSwapchainPresentTimingQueueSizeEXT(device->handle, window->swapchain, slots);
    report("{\"type\":\"slots\",\"window\":%u,\"slots\":%u,\"result\":\"%s\"}", window->number,
           slots, vulkan_result_name(result));
}

static void report_record(const struct window *window, const VkPastPresentationTimingEXT *record)
{
    char stages[256] = "";
    for (uint32_t i = 0, length = 0; i < record->presentStageCount; i++)
        length +=
            snprintf(stages + length, sizeof(stages) - length, "%s[%u,%" PRIu64 "]", i ? "," : "",
                     record->pPresentStages[i].stage, record->pPresentStages[i].time);
    report("{\"type\":\"record\",\"window\":%u,\"id\":%" PRIu64 ",\"target\":%" PRIu64
           ",\"domain\":%d,\"domain_id\":%" PRIu64 ",\"complete\":%u,\"stages\":[%s]}",
           window->number, record->presentId, record->targetTime, record->timeDomain,
           record->timeDomainId, record->reportComplete, stages);
}

static uint32_t query_timing(const struct window *window, VkPastPresentationTimingEXT *records,
                             uint32_t room)
{
    const struct device *device = window->player->device;
    VkPastPresentationTimingInfoEXT info = {VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_INFO_EXT,
                                            NULL, script.read_flags, window->swapchain};
    VkPastPresentationTimingPropertiesEXT out = {
        VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_PROPERTIES_EXT, .presentationTimingCount = room,
        .pPresentationTimings = records};
    VkResult result = device->vk.GetPastPresentationTimingEXT(device->handle, &info, &out);
    if (result < 0)
        out = (VkPastPresentationTimingPropertiesEXT){0};
    report("{\"type\":\"query\",\"window\":%u,\"result\":\"%s\",\"count\":%u,"
           "\"counters\":[%" PRIu64 ",%" PRIu64 "]}",
           window->number, vulkan_result_name(result), out.presentationTimingCount,
           out.timingPropertiesCounter, out.timeDomainsCounter);
    return out.presentationTimingCount;
}

static void read_timing(struct window *window)
{
    uint32_t room = script.read == READ_SHORT ? 1 : MAX_RECORDS;
    if (script.read == READ_COUNTED)
        room = query_timing(window, NULL, 0);
    room = room < MAX_RECORDS ? room : MAX_RECORDS;

    /* Each record has room for its stages and no more; the element after them must stay 0. */
    uint32_t stage_count = __builtin_popcount(window->stages);
    VkPresentStageTimeEXT stages[MAX_RECORDS][5] = {0};
    VkPastPresentationTimingEXT records[MAX_RECORDS];
    for (uint32_t i = 0; i < MAX_RECORDS; i++)
        records[i] = (VkPastPresentationTimingEXT){
            VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_EXT,
            .presentStageCount = script.as_cts ? 0 : stage_count, .pPresentStages = stages[i]};
    uint32_t count = room ? query_timing(window, records, room) : 0;
    for (uint32_t i = 0; i < MAX_RECORDS; i++) {
        bool overrun = stages[i][i < room ? stage_count : 0].stage;
        check_result(overrun ? VK_ERROR_UNKNOWN : VK_SUCCESS, "a write beyond the app's arrays");
        if (i < count)
            report_record(window, &records[i]);
        if (i < count && script.swap_interval)
            adapt_note_record(window, &records[i]);
    }
}

static void read_google(const struct window *window)
{
    const struct device *device = window->player->device;
    VkPastPresentationTimingGOOGLE records[MAX_RECORDS];
    uint32_t count = script.read == READ_SHORT ? 1 : MAX_RECORDS;
    if (script.read == READ_COUNTED) {
        count = 0;
        device->vk.GetPastPresentationTimingGOOGLE(device->handle, window->swapchain, &count, NULL);
    }
    count = count < MAX_RECORDS ? count : MAX_RECORDS;
    VkResult result = device->vk.GetPastPresentationTimingGOOGLE(device->handle, window->swapchain,
                                                                 &count, records);
    count = result < 0 ? 0 : count;
    report("{\"type\":\"query\",\"window\":%u,\"result\":\"%s\",\"count\":%u}", window->number,
           vulkan_result_name(result), count);
    for (uint32_t i = 0; i < count; i++)
        report("{\"type\":\"record\",\"window\":%u,\"id\":%u,\"target\":%" PRIu64
               ",\"stages\":[[4,%" PRIu64 "]]}",
               window->number, records[i].presentID, records[i].desiredPresentTime,
               records[i].actualPresentTime);
}

void feedback_read(struct window *window)
{
    if (script.read != READ_NEVER && window->stages)
        read_timing(window);
    if (script.read != READ_NEVER && script.google)
        read_google(window);
}

static void wait_for_present(struct window *window, uint64_t id)
{
    const struct device *device = window->player->device;
    VkPresentWait2InfoKHR info = {VK_STRUCTURE_TYPE_PRESENT_WAIT_2_INFO_KHR, NULL, id, UINT64_MAX};
    int64_t begin = now_ns();
    VkResult result =
        script.ids == 2
            ? device->vk.WaitForPresent2KHR(device->handle, window->swapchain, &info)
            : device->vk.WaitForPresentKHR(device->handle, window->swapchain, id, UINT64_MAX);
    report("{\"type\":\"wait\",\"window\":%u,\"id\":%" PRIu64
           ",\"result\":\"%s\",\"begin_ns\":%" PRId64 ",\"end_ns\":%" PRId64 "}",
           window->number, id, vulkan_result_name(result), begin, now_ns());
    if (script.read_in_waiter)
        feedback_read(window);
}

static void wait_for_timeline(const struct player *player, uint64_t value)
{
    VkSemaphoreWaitInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, .semaphoreCount = 1,
                                .pSemaphores = &player->timeline, .pValues = &value};
    CHECK(player->device->vk.WaitSemaphores(player->device->handle, &info, UINT64_MAX));
}

/* Returns the next frame's deadline. */
static int64_t keep_limit(int64_t deadline)
{
    int64_t now = now_ns(), period = NS_PER_S / script.limit;
    if (now < deadline)
        sleep_until(deadline);
    return (now < deadline + period ? deadline : now) + period;
}

static void *run_waiter(void *argument)
{
    int64_t deadline = 0;
    struct window *window = argument;
    struct player *player = window->player;
    pthread_mutex_lock(&player->lock);
    while (window->waits_done < window->waits_queued || !window->closing) {
        if (window->waits_done == window->waits_queued) {
            pthread_cond_wait(&player->changed, &player->lock);
            continue;
        }
        struct wait wait = window->waits[window->waits_done % COUNT(window->waits)];
        pthread_mutex_unlock(&player->lock);
        if (wait.id)
            wait_for_present(window, wait.id);
        else
            wait_for_timeline(player, wait.frame + 1);
        if (!wait.id && script.engine == ENGINE_DXVK && script.read_in_waiter)
            feedback_read(window);
        if (script.limit && !wait.had_target)
            deadline = keep_limit(deadline);
        pthread_mutex_lock(&player->lock);
        window->waits_done++;
        pthread_cond_broadcast(&player->changed);
    }
    pthread_mutex_unlock(&player->lock);
    return NULL;
}

void feedback_start(struct window *window)
{
    const struct device *device = window->player->device;
    if (window->stages) {
        if (script.slots)
            feedback_set_slots(window, script.slots);
        VkTimeDomainKHR domain;
        VkSwapchainTimeDomainPropertiesEXT domains = {
            VK_STRUCTURE_TYPE_SWAPCHAIN_TIME_DOMAIN_PROPERTIES_EXT, NULL, 1, &domain,
            &window->domain_id};
        CHECK(device->vk.GetSwapchainTimeDomainPropertiesEXT(device->handle, window->swapchain,
                                                             &domains, NULL));
    }
    window->closing = false;
    if (script.wait)
        pthread_create(&window->waiter, NULL, run_waiter, window);
}

void feedback_stop(struct window *window)
{
    struct player *player = window->player;
    if (!script.wait)
        return;
    pthread_mutex_lock(&player->lock);
    window->closing = true;
    pthread_cond_broadcast(&player->changed);
    pthread_mutex_unlock(&player->lock);
    pthread_join(window->waiter, NULL);
}

void feedback_after_present(struct window *window, uint64_t id)
{
    struct player *player = window->player;
    if (!script.read_in_waiter && (player->frame + 1) % (uint64_t)script.read_every == 0)
        feedback_read(window);
    bool waits = script.wait && (!script.fifo_only || player->mode >= VK_PRESENT_MODE_FIFO_KHR);
    if (!waits)
        id = 0;
    if (!(id || script.engine) || window->state < 0)
        return;
    if (script.wait_inline) {
        wait_for_present(window, id);
        return;
    }
    pthread_mutex_lock(&player->lock);
    while (window->waits_queued - window->waits_done == COUNT(window->waits))
        pthread_cond_wait(&player->changed, &player->lock);
    window->waits[window->waits_queued++ % COUNT(window->waits)] =
        (struct wait){id, player->frame, window->has_target};
    pthread_cond_broadcast(&player->changed);
    pthread_mutex_unlock(&player->lock);
}
