/* One present to all of a player's windows, with the structures that the script asks for. */
#include "app.h"

#include <inttypes.h>

struct request {
    VkPresentInfoKHR info;
    VkSwapchainKHR swapchains[MAX_WINDOWS];
    uint32_t images[MAX_WINDOWS];
    VkSemaphore rendered;
    uint64_t ids[MAX_WINDOWS];
    VkPresentTimingInfoEXT timings[MAX_WINDOWS];
    VkPresentTimeGOOGLE google[MAX_WINDOWS];
    VkPresentModeKHR modes[MAX_WINDOWS];
    VkFence fences[MAX_WINDOWS];
    struct unknown_structure unknown;

    /* Each of the structures that extend a present is a count and an array. */
    struct array {
        VkBaseOutStructure base;
        uint32_t count;
        const void *elements;
    } arrays[5];
    size_t array_count;
};

static void add_array(struct request *request, VkStructureType type, const void *elements)
{
    struct array *array = &request->arrays[request->array_count++];
    *array = (struct array){.count = request->info.swapchainCount, .elements = elements};
    chain_add(&request->info, array, type);
}

static bool is_due(const struct player *player, double every)
{
    return every == 1 || player->frame % (uint64_t)every == 0;
}

static void describe_window(struct request *request, struct window *window, unsigned i)
{
    const struct player *player = window->player;
    bool fifo = player->mode >= VK_PRESENT_MODE_FIFO_KHR;
    request->swapchains[i] = window->swapchain;
    request->images[i] = window->image;
    request->modes[i] = player->mode;
    request->fences[i] = window->present_fences[window->image];
    request->ids[i] = 0;
    if (script.ids && is_due(player, script.id_every))
        request->ids[i] = window->last_id += (uint64_t)script.id_step;
    if (script.fifo_only == FIFO_ONLY_IDS && !fifo)
        request->ids[i] = 0;
    request->google[i] = (VkPresentTimeGOOGLE){.presentID = 1000 + player->frame};
    request->timings[i] = (VkPresentTimingInfoEXT){
        VK_STRUCTURE_TYPE_PRESENT_TIMING_INFO_EXT,
        .flags = VK_PRESENT_TIMING_INFO_PRESENT_AT_RELATIVE_TIME_BIT_EXT |
                 VK_PRESENT_TIMING_INFO_PRESENT_AT_NEAREST_REFRESH_CYCLE_BIT_EXT,
        .targetTime = fifo ? from_ms(script.target) : 0,
        .timeDomainId = window->domain_id,
        .presentStageQueries = window->stages,
        .targetTimeDomainPresentStage = VK_PRESENT_STAGE_IMAGE_FIRST_PIXEL_OUT_BIT_EXT,
    };
    bool aims = script.engine != ENGINE_DXVK || (script.limit && fifo);
    if (aims && script.swap_interval && window->stages && request->ids[i])
        adapt_set_target(window, request->ids[i], &request->timings[i]);
    window->has_target = request->timings[i].targetTime;
}

static void extend(struct request *request, const struct player *player)
{
    if (request->ids[0] || script.null_ids)
        add_array(request,
                  script.ids == 2 ? VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR
                                  : VK_STRUCTURE_TYPE_PRESENT_ID_KHR,
                  request->ids[0] ? request->ids : NULL);
    bool timed = request->timings[0].presentStageQueries &&
                 (request->ids[0] || script.fifo_only != FIFO_ONLY_IDS);
    if (timed && is_due(player, script.timing_every))
        add_array(request, VK_STRUCTURE_TYPE_PRESENT_TIMINGS_INFO_EXT, request->timings);
    if (script.google && is_due(player, script.timing_every))
        add_array(request, VK_STRUCTURE_TYPE_PRESENT_TIMES_INFO_GOOGLE, request->google);
    if (script.list_modes)
        add_array(request, VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_MODE_INFO_KHR, request->modes);
    if (script.present_fences)
        add_array(request, VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_FENCE_INFO_KHR, request->fences);
}

static VkResult send(struct window *windows, unsigned count, VkSemaphore rendered, bool plain)
{
    struct player *player = windows->player;
    struct request *request = player->pages;
    VkResult results[MAX_WINDOWS] = {0};
    request->rendered = rendered;
    request->array_count = 0;
    request->info = (VkPresentInfoKHR){
        VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,    .waitSemaphoreCount = rendered != VK_NULL_HANDLE,
        .pWaitSemaphores = &request->rendered, .swapchainCount = count,
        .pSwapchains = request->swapchains,    .pImageIndices = request->images,
        .pResults = count > 1 ? results : NULL};
    for (unsigned i = 0; i < count; i++) {
        describe_window(request, &windows[i], i);
        results[i] = VK_ERROR_UNKNOWN; /* so that one that is never written shows */
    }
    if (!plain)
        extend(request, player);
    chain_add_unknown(&request->info, &request->unknown);

    pages_seal(request, true);
    int64_t begin = script.bench ? 0 : now_ns();
    VkResult result = player->device->vk.QueuePresentKHR(player->queue, &request->info);
    int64_t end = script.bench ? 0 : now_ns();
    pages_seal(request, false);

    if (script.engine == ENGINE_VKD3D && windows == player->windows && !plain)
        render_signal_timeline(player);
    player->presents += request->info.swapchainCount;
    for (unsigned i = 0; i < request->info.swapchainCount; i++) {
        struct window *window = &windows[i];
        uint64_t id = plain ? 0 : request->ids[i];
        window->state = request->info.pResults ? results[i] : result;
        window->fence_pending[window->image] = script.present_fences && !plain;
        if (!script.bench)
            report("{\"type\":\"present\",\"window\":%u,\"frame\":%" PRIu64 ",\"id\":%" PRIu64
                   ",\"result\":\"%s\",\"overall\":\"%s\",\"begin_ns\":%" PRId64
                   ",\"end_ns\":%" PRId64 "}",
                   window->number, player->frame, id, vulkan_result_name(window->state),
                   vulkan_result_name(result), begin, end);
        feedback_after_present(window, id);
    }
    return result;
}

VkResult present(struct player *player, VkSemaphore rendered)
{
    unsigned count = script.in_turn ? 1 : script.windows;
    VkResult result = send(player->windows, count, rendered, false);
    /* The semaphore was consumed, but the image is still the app's. */
    if (result == VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT && script.timing && script.windows == 1) {
        if (script.as_cts)
            player->windows->last_id -= (uint64_t)script.id_step;
        result = send(player->windows, 1, VK_NULL_HANDLE, true);
    }
    for (unsigned i = count; i < script.windows; i++)
        result = send(&player->windows[i], 1, VK_NULL_HANDLE, false);
    return result;
}
