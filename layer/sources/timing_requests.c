#include "sources/timing_requests.h"

#include "base/time.h"

#include <stdlib.h>
#include <string.h>

#define OVERTAKEN_PATIENCE_NS (500 * PS_MS)

static struct ps_request_progress *progress_at(const struct ps_requests *requests,
                                               uint64_t position)
{
    return &requests->progress[position & (requests->capacity - 1)];
}

bool ps_requests_resize(struct ps_requests *requests, uint64_t capacity)
{
    struct ps_request *ring = ps_alloc_lines(capacity * sizeof(*ring));
    struct ps_request_progress *progress = ring ? calloc(capacity, sizeof(*progress)) : NULL;
    if (!progress) {
        free(ring);
        return false;
    }
    for (uint64_t i = atomic_load(&requests->oldest); i < atomic_load(&requests->head); i++) {
        memcpy(&ring[i & (capacity - 1)], ps_request_at(requests, i), sizeof(*ring));
        progress[i & (capacity - 1)] = *progress_at(requests, i);
    }
    ps_requests_finish(requests);
    requests->ring = ring;
    requests->progress = progress;
    requests->capacity = capacity;
    return true;
}

void ps_requests_finish(struct ps_requests *requests)
{
    free(requests->ring);
    free(requests->progress);
}

struct ps_request *ps_requests_add(struct ps_requests *requests, const struct ps_request *request)
{
    uint64_t head = atomic_load_explicit(&requests->head, memory_order_relaxed);
    if (head - atomic_load(&requests->oldest) == requests->capacity)
        return NULL;
    struct ps_request *added = memcpy(ps_request_at(requests, head), request, sizeof(*request));
    atomic_store_explicit(&requests->head, head + 1, memory_order_release);
    __builtin_prefetch(ps_request_at(requests, head + 1), 1);
    return added;
}

static bool is_outstanding(const struct ps_requests *requests, uint64_t position)
{
    return !progress_at(requests, position)->complete &&
           atomic_load(&ps_request_at(requests, position)->fate) != PS_REQUEST_VOID;
}

bool ps_requests_begin_read(struct ps_requests *requests)
{
    requests->cursor = atomic_load(&requests->oldest);
    for (uint64_t i = requests->cursor, head = atomic_load(&requests->head); i < head; i++) {
        if (!ps_request_at(requests, i)->is_named && is_outstanding(requests, i))
            return false;
    }
    return true;
}

static bool shows_display(const VkPastPresentationTimingEXT *record)
{
    for (uint32_t i = 0; i < record->presentStageCount; i++) {
        if (record->pPresentStages[i].stage > PS_STAGE_BIT(PS_STAGE_QUEUE_END) &&
            record->pPresentStages[i].time)
            return true;
    }
    return false;
}

static uint64_t search(const struct ps_requests *requests, uint64_t from,
                       const VkPastPresentationTimingEXT *record)
{
    for (uint64_t i = from, head = atomic_load(&requests->head); i < head; i++) {
        const struct ps_request *request = ps_request_at(requests, i);
        bool fits = record->presentId ? request->id == record->presentId
                                      : !request->is_named &&
                                            !(atomic_load(&request->fate) == PS_REQUEST_FAILED &&
                                              shows_display(record));
        if (fits && is_outstanding(requests, i))
            return i;
    }
    return PS_NO_REQUEST;
}

/* `open_reason` is why a request that is not complete is reported all the same. */
static void report(const struct ps_requests *requests, uint64_t position, const char *open_reason)
{
    const struct ps_request *request = ps_request_at(requests, position);
    struct ps_request_progress *progress = progress_at(requests, position);
    struct ps_outcome *outcome = &progress->report.outcome;
    enum ps_stage shown = ps_display_stage(requests->offered_stages);
    if (progress->reported)
        return;

    outcome->reason = open_reason;
    if (shown == PS_STAGE_NONE) {
        outcome->reason = "the surface reports no display stage";
    } else if (outcome->stage_ns[shown] || outcome->stage_ns[PS_STAGE_PIXEL_OUT]) {
        outcome->status = PS_DISPLAYED;
        if (!outcome->stage_ns[shown] && !open_reason)
            outcome->reason = "the driver gave no time for the last stage";
    } else if (!(request->stages & PS_STAGE_BIT(shown))) {
        outcome->reason = "the app's timing request follows a structure newer than this layer";
    } else if (!open_reason && requests->zero_means_discarded) {
        outcome->status = PS_DISCARDED;
    } else if (!open_reason) {
        outcome->reason = "the driver gave no display time";
    }
    ps_track_report(requests->track, request->ticket, &progress->report);
    progress->reported = true;
}

uint64_t ps_requests_take(struct ps_requests *requests, const VkPastPresentationTimingEXT *record)
{
    uint64_t position = search(requests, requests->cursor, record);
    if (position == PS_NO_REQUEST && record->presentId)
        position = search(requests, atomic_load(&requests->oldest), record);
    if (position == PS_NO_REQUEST) {
        if (record->reportComplete &&
            atomic_load(&requests->freed) < atomic_load(&requests->oldest))
            atomic_fetch_add(&requests->freed, 1);
        return position;
    }
    requests->cursor = position + 1;

    /* A partial record repeats all it had before, perhaps in another domain. */
    struct ps_request_progress *progress = progress_at(requests, position);
    progress->report =
        (struct ps_report){.domain = ps_domain_of(record->timeDomain, record->timeDomainId)};
    for (uint32_t i = 0; i < record->presentStageCount; i++) {
        const VkPresentStageTimeEXT *time = &record->pPresentStages[i];
        if (time->stage & requests->offered_stages)
            progress->report.outcome.stage_ns[__builtin_ctz(time->stage)] = (int64_t)time->time;
    }
    if (record->reportComplete) {
        progress->complete = true;
        if (position >= requests->completed_end)
            requests->completed_end = position + 1;
        report(requests, position, NULL);
    }
    return position;
}

bool ps_requests_has_overdue(const struct ps_requests *requests, uint64_t overdue_ticket)
{
    for (uint64_t i = atomic_load(&requests->oldest), head = atomic_load(&requests->head); i < head;
         i++) {
        if (!progress_at(requests, i)->reported && is_outstanding(requests, i))
            return i < requests->completed_end ||
                   ps_request_at(requests, i)->ticket <= overdue_ticket;
    }
    return false;
}

static void give_up_on_late(const struct ps_requests *requests, uint64_t overdue_ticket,
                            int64_t now_ns)
{
    for (uint64_t i = atomic_load(&requests->oldest), head = atomic_load(&requests->head); i < head;
         i++) {
        struct ps_request_progress *progress = progress_at(requests, i);
        uint64_t ticket = ps_request_at(requests, i)->ticket;
        if (progress->reported || !is_outstanding(requests, i))
            continue;
        if (i < requests->completed_end && !progress->overtaken_ns)
            progress->overtaken_ns = now_ns;

        if (progress->overtaken_ns && (now_ns - progress->overtaken_ns > OVERTAKEN_PATIENCE_NS ||
                                       head - i > requests->capacity / 2))
            report(requests, i, "the driver answered later presents but not this one");
        else if (ticket && ticket <= overdue_ticket)
            report(requests, i,
                   overdue_ticket == UINT64_MAX ? PS_DESTROYED_REASON : PS_LATE_REASON);
    }
}

void ps_requests_end_read(struct ps_requests *requests, uint64_t overdue_ticket, int64_t now_ns)
{
    give_up_on_late(requests, overdue_ticket, now_ns);

    uint64_t oldest = atomic_load(&requests->oldest), freed = atomic_load(&requests->freed);
    for (uint64_t head = atomic_load(&requests->head); oldest < head; oldest++) {
        const struct ps_request *request = ps_request_at(requests, oldest);
        struct ps_request_progress *progress = progress_at(requests, oldest);
        /* One can be left behind only if a late record of it cannot pass for another's. */
        bool can_leave = progress->reported && progress->overtaken_ns && request->id;
        if (!is_outstanding(requests, oldest))
            freed++;
        else if (!can_leave &&
                 !(progress->overtaken_ns && atomic_load(&request->fate) == PS_REQUEST_FAILED))
            break;
        *progress = (struct ps_request_progress){0};
    }
    atomic_store(&requests->oldest, oldest);
    atomic_store(&requests->freed, freed);
}
