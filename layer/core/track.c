#include "core/track.h"

#include "base/hot.h"
#include "base/say.h"

#include <presentscope/black_box.h>

#include <stdlib.h>

static void free_rings(struct ps_track *track)
{
    free(track->events);
    free(track->reports);
    free((void *)track->reported);
    track->events = NULL;
    track->reports = NULL;
    track->reported = NULL;
}

struct ps_track *ps_track_create(void)
{
    struct ps_track *track = ps_alloc_lines(sizeof(*track));
    if (!track)
        return NULL;
    pthread_mutex_init(&track->lock, NULL);
    track->patience_ns = PS_PATIENCE_NS;
    /* Clearing the large rings would add a millisecond to the app's call. */
    track->events = aligned_alloc(PS_CACHE_LINE, PS_TRACK_EVENTS * sizeof(*track->events));
    track->reports = malloc(PS_TRACK_EVENTS * sizeof(*track->reports));
    track->reported = calloc(PS_TRACK_EVENTS, sizeof(*track->reported));
    if (!track->events || !track->reports || !track->reported) {
        ps_warn_out_of_memory();
        free_rings(track);
    }
    return track;
}

void ps_track_prefault(const struct ps_track *track)
{
    ps_prefault(track->events, PS_TRACK_EVENTS * sizeof(*track->events));
    if (track->reports_need_app) {
        ps_prefault(track->reports, PS_TRACK_EVENTS * sizeof(*track->reports));
        ps_prefault((void *)track->reported, PS_TRACK_EVENTS * sizeof(*track->reported));
    }
}

void ps_track_destroy(struct ps_track *track)
{
    free_rings(track);
    pthread_mutex_destroy(&track->lock);
    free(track);
}

static bool holds_fewer_than(struct ps_track *track, uint64_t most)
{
    /* The worker's cache line is read only when what we last saw of it is not enough. */
    uint64_t head = atomic_load_explicit(&track->head, memory_order_relaxed);
    if (head - track->known_tail >= most)
        track->known_tail = atomic_load(&track->tail);
    return track->events && head - track->known_tail < most;
}

static bool has_room_for_change(struct ps_track *track)
{
    /* One place stays free for the frame whose ticket may be out. */
    return holds_fewer_than(track, PS_TRACK_EVENTS - 1);
}

/* Puts the count of lost presents in its place among the frames, unless the worker has taken it. */
PS_ASIDE static void push_lost(struct ps_track *track)
{
    if (!has_room_for_change(track))
        return;
    struct ps_event event = {.kind = PS_EVENT_LOSS, .lost = atomic_exchange(&track->lost, 0)};
    if (event.lost)
        ps_track_push_change(track, &event);
    track->has_lost = false;
}

PS_ASIDE static void count_lost(struct ps_track *track, uint32_t capture)
{
    if (PS_PAIR_HIGH(atomic_load(&track->lost)) != capture)
        push_lost(track);
    uint64_t lost = atomic_load(&track->lost);
    while (
        !atomic_compare_exchange_weak(&track->lost, &lost, PS_PAIR(capture, PS_PAIR_LOW(lost) + 1)))
        continue;
    track->has_lost = true;
}

uint64_t ps_track_take_ticket(struct ps_track *track, uint32_t capture)
{
    if (PS_RARELY(!holds_fewer_than(track, PS_TRACK_FRAMES))) {
        if (capture)
            count_lost(track, capture);
        return 0;
    }
    if (PS_RARELY(track->has_lost))
        push_lost(track);
    /* The frame's place is fetched while the driver presents. */
    uint64_t head = atomic_load_explicit(&track->head, memory_order_relaxed);
    PS_PREFETCH(ps_track_event(track, head), PS_LINES(sizeof(struct ps_event)) + 1);
    if (track->box)
        PS_PREFETCH(&track->box->present_count, 1);
    track->tickets++;
    atomic_store_explicit(&track->newest_ticket, PS_PAIR(capture, track->tickets),
                          memory_order_release);
    return track->tickets;
}

/* The worker is up to 100 ms behind, and the frames just before a crash matter most. */
static void tell_box(const struct ps_track *track, const struct ps_frame *frame)
{
    uint64_t count = atomic_fetch_add_explicit(&track->box->present_count, 1, memory_order_relaxed);
    struct ps_box_present *present = &track->box->presents[count % PS_BOX_PRESENTS];
    atomic_store_explicit(&present->swapchain, 0, memory_order_relaxed);
    atomic_store_explicit(&present->begin_ns, frame->present.begin_ns, memory_order_release);
    atomic_store_explicit(&present->end_ns, frame->present.end_ns, memory_order_release);
    atomic_store_explicit(&present->number, (int64_t)frame->number, memory_order_release);
    atomic_store_explicit(&present->replaces, track->stream.facts.replaces, memory_order_release);
    atomic_store_explicit(&present->swapchain, track->stream.facts.number, memory_order_release);
}

void ps_track_push_frame(struct ps_track *track, const struct ps_frame *frame,
                         const struct ps_stalls *stalls)
{
    uint64_t head = atomic_load_explicit(&track->head, memory_order_relaxed);
    struct ps_event *event = &track->events[head % PS_TRACK_EVENTS];
    /* First, as its atomic addition would wait for the stores below. */
    if (track->box)
        tell_box(track, frame);
    event->kind = PS_EVENT_FRAME;
    event->frame = *frame;
    event->has_stalls = stalls != NULL;
    if (stalls)
        event->stalls = *stalls;
    atomic_store_explicit(&track->head, head + 1, memory_order_release);

    /* The worker had these lines last; fetch them while the app renders. */
    const char *next = (const char *)&track->events[(head + 1) % PS_TRACK_EVENTS];
    __builtin_prefetch(next, 1);
    __builtin_prefetch(next + PS_CACHE_LINE, 1);
    __builtin_prefetch(next + sizeof(*event) - 1, 1);
}

bool ps_track_push_change(struct ps_track *track, const struct ps_event *event)
{
    if (!has_room_for_change(track))
        return false;
    uint64_t head = atomic_load(&track->head);
    track->events[head % PS_TRACK_EVENTS] = *event;
    atomic_store(&track->head, head + 1);
    return true;
}

void ps_track_report(struct ps_track *track, uint64_t ticket, const struct ps_report *report)
{
    if (ticket == 0)
        return;
    PS_ASSERT(report->outcome.status != PS_UNKNOWN || report->outcome.reason);
    size_t slot = ticket % PS_TRACK_EVENTS;
    if (atomic_load_explicit(&track->reported[slot], memory_order_acquire) >= ticket)
        return;
    track->reports[slot] = *report;
    atomic_store_explicit(&track->reported[slot], ticket, memory_order_release);

    bool is_news =
        report->outcome.status != PS_UNKNOWN || report->outcome.stage_ns[PS_STAGE_WAIT_END];
    if (is_news && ticket > atomic_load(&track->newest_report))
        atomic_store_explicit(&track->newest_report, ticket, memory_order_release);
    if (report->outcome.status == PS_DISPLAYED && ticket > atomic_load(&track->newest_shown))
        atomic_store_explicit(&track->newest_shown, ticket, memory_order_release);
}

void ps_track_report_unknown(struct ps_track *track, uint64_t ticket, const char *reason)
{
    ps_track_report(track, ticket, &(struct ps_report){.outcome.reason = reason});
}

const struct ps_report *ps_track_find_report(const struct ps_track *track, uint64_t ticket)
{
    size_t slot = ticket % PS_TRACK_EVENTS;
    return atomic_load(&track->reported[slot]) == ticket ? &track->reports[slot] : NULL;
}
