#include "sources/timing_app_queue.h"

#include <stdlib.h>
#include <string.h>

bool ps_app_queue_resize(struct ps_app_queue *queue, uint32_t size)
{
    if (size > queue->capacity) {
        struct ps_app_record *records = reallocarray(queue->records, size, sizeof(*records));
        if (!records)
            return false;
        queue->records = records;
        queue->capacity = size;
    }
    queue->size = size;
    return true;
}

void ps_app_queue_add(struct ps_app_queue *queue, uint64_t position,
                      const struct ps_request *request)
{
    if (queue->count == queue->size)
        return;
    queue->records[queue->count++] = (struct ps_app_record){
        .position = position,
        .stages = request->app_stages,
        .result = {.presentId = request->id, .targetTime = request->app_target},
    };
}

bool ps_app_queue_remove(struct ps_app_queue *queue, uint64_t position)
{
    bool found = queue->count && queue->records[queue->count - 1].position == position;
    queue->count -= found;
    return found;
}

static void copy_share(struct ps_app_record *kept, const VkPastPresentationTimingEXT *record)
{
    VkPastPresentationTimingEXT *result = &kept->result;
    unsigned timed_stages = 0;

    result->presentStageCount = 0;
    for (uint32_t i = 0; i < record->presentStageCount; i++) {
        const VkPresentStageTimeEXT *time = &record->pPresentStages[i];
        if (time->stage & kept->stages)
            kept->times[result->presentStageCount++] = *time;
        if (time->time)
            timed_stages |= time->stage;
    }
    result->presentId = record->presentId;
    result->timeDomain = record->timeDomain;
    result->timeDomainId = record->timeDomainId;
    /* The app must not be kept waiting for stages that only we asked for. */
    result->reportComplete = record->reportComplete || (kept->stages & ~timed_stages) == 0;
}

void ps_app_queue_update(struct ps_app_queue *queue, uint64_t position,
                         const VkPastPresentationTimingEXT *record)
{
    for (uint32_t i = queue->count; i-- > 0;) {
        struct ps_app_record *kept = &queue->records[i];
        bool matches = position == PS_NO_REQUEST
                           ? record->presentId && kept->result.presentId == record->presentId
                           : kept->position == position;
        if (matches && !kept->result.reportComplete)
            copy_share(kept, record);
        if (matches || (position != PS_NO_REQUEST && kept->position < position))
            return;
    }
}

bool ps_app_queue_awaits(const struct ps_app_queue *queue)
{
    for (uint32_t i = queue->count; i-- > 0;) {
        if (!queue->records[i].result.reportComplete)
            return true;
    }
    return false;
}

static void hand_over(const struct ps_app_record *kept, VkPastPresentationTimingEXT *out)
{
    VkPastPresentationTimingEXT result = kept->result;
    result.sType = out->sType;
    result.pNext = out->pNext;
    result.pPresentStages = out->pPresentStages;
    /* Like the drivers, we trust the array to hold the stages that the app asked for. */
    if (out->pPresentStages)
        memcpy(out->pPresentStages, kept->times, result.presentStageCount * sizeof(kept->times[0]));
    *out = result;
}

VkResult ps_app_queue_read(struct ps_app_queue *queue, VkPastPresentationTimingFlagsEXT flags,
                           VkPastPresentationTimingPropertiesEXT *out)
{
    bool partial = flags & VK_PAST_PRESENTATION_TIMING_ALLOW_PARTIAL_RESULTS_BIT_EXT;
    bool any_order = flags & VK_PAST_PRESENTATION_TIMING_ALLOW_OUT_OF_ORDER_RESULTS_BIT_EXT;
    uint32_t room = out->pPresentationTimings ? out->presentationTimingCount : 0;
    uint32_t available = 0, kept_count = 0;
    bool blocked = false;

    for (uint32_t i = 0; i < queue->count; i++) {
        const struct ps_app_record *kept = &queue->records[i];
        bool ready = kept->result.reportComplete || (partial && kept->result.presentStageCount);
        blocked |= !ready && !any_order;
        bool offered = ready && !blocked, given = offered && available < room;
        available += offered;
        if (given)
            hand_over(kept, &out->pPresentationTimings[available - 1]);
        if (!given || !kept->result.reportComplete)
            queue->records[kept_count++] = *kept;
    }
    queue->count = kept_count;

    bool incomplete = out->pPresentationTimings && available > room;
    out->presentationTimingCount = incomplete ? room : available;
    return incomplete ? VK_INCOMPLETE : VK_SUCCESS;
}
