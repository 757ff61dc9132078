#include "core/hub.h"

#include <stdlib.h>

void ps_hub_adopt(struct ps_hub *hub, struct ps_track *track)
{
    track->stream.facts.number = atomic_fetch_add(&hub->swapchains, 1) + 1;
    track->next = atomic_load(&hub->adopted);
    while (!atomic_compare_exchange_weak(&hub->adopted, &track->next, track))
        continue;
}

void ps_hub_post(struct ps_hub *hub, struct ps_note *note)
{
    note->next = atomic_load(&hub->posted);
    while (!atomic_compare_exchange_weak(&hub->posted, &note->next, note))
        continue;
}

static void publish_notes(struct ps_hub *hub, enum ps_phase phase)
{
    struct ps_note *oldest = NULL;
    for (struct ps_note *note = atomic_exchange(&hub->posted, NULL), *next; note; note = next) {
        next = note->next;
        note->next = oldest;
        oldest = note;
    }
    for (struct ps_note *note = oldest, *next; note; note = next) {
        next = note->next;
        PS_PUBLISH(hub->subscribers, note, note)
        for (const struct ps_track *track = hub->tracks; track; track = track->next) {
            PS_PUBLISH(track->subscribers, note, note)
        }
        if (phase == PS_RUNNING) {
            free(note);
        } else {
            note->next = hub->unfreed;
            hub->unfreed = note;
        }
    }
}

static void collect_adopted(struct ps_hub *hub)
{
    struct ps_track **end = &hub->tracks;
    while (*end)
        end = &(*end)->next;
    for (struct ps_track *track = atomic_exchange(&hub->adopted, NULL), *next; track;
         track = next) {
        next = track->next;
        if (!atomic_load(&track->closed))
            ps_track_prefault(track);
        track->next = *end;
        *end = track;
    }
}

static void dispose(const struct ps_hub *hub, struct ps_track *track)
{
    PS_PUBLISH(track->subscribers, stream_ended, &track->stream)
    PS_PUBLISH(hub->subscribers, stream_ended, &track->stream)
    for (struct ps_annotator *annotator = track->annotators, *next; annotator; annotator = next) {
        next = annotator->next;
        annotator->release(annotator);
    }
    if (track->gpu_feed.gpu)
        track->gpu_feed.release(track->gpu_feed.gpu);
    ps_track_destroy(track);
}

/* Only during its first round after `exit` is the worker still free to call the driver. */
static void linger(struct ps_hub *hub)
{
    hub->has_lingered = true;
    for (struct ps_track *track = hub->tracks; track; track = track->next) {
        if (pthread_mutex_trylock(&track->lock) != 0)
            continue;
        if (track->source_feed.linger && !track->is_being_replaced)
            track->source_feed.linger(track->source_feed.source);
        pthread_mutex_unlock(&track->lock);
    }
}

static bool is_followed(const struct ps_track *track)
{
    const struct ps_pacing *pacing = &track->stream.pacing;
    return track->gpu_feed.gpu || track->annotators || atomic_load(&track->steers_starts) ||
           (pacing->reason && pacing->method != PS_PACE_OFF);
}

struct ps_progress ps_hub_drain(struct ps_hub *hub, struct ps_pass pass)
{
    struct ps_progress progress = {.owed_capture = PS_NO_CAPTURE};
    pass.subscribers = hub->subscribers;
    collect_adopted(hub);
    if (pass.phase == PS_LEAVING_DRIVER && !hub->has_lingered)
        linger(hub);

    for (struct ps_track **link = &hub->tracks, *track; (track = *link);) {
        uint64_t head = atomic_load(&track->head);
        progress.new_events += head - track->seen_head;
        track->seen_head = head;

        struct ps_drained drained = ps_drain(track, &pass);
        progress.pending |= drained.state == PS_TRACK_PENDING;
        progress.is_followed |= is_followed(track);
        if (drained.owed_capture < progress.owed_capture)
            progress.owed_capture = drained.owed_capture;

        /* A signal handler may have called exit while its thread held the allocator's lock. */
        if (drained.state == PS_TRACK_FINISHED && pass.phase == PS_RUNNING) {
            *link = track->next;
            dispose(hub, track);
        } else {
            link = &track->next;
        }
    }
    publish_notes(hub, pass.phase);
    return progress;
}

bool ps_hub_is_empty(const struct ps_hub *hub)
{
    return !hub->tracks && !atomic_load(&hub->adopted);
}

/* One swapchain's presents are never concurrent, so its newest vouches for all before it. */
int64_t ps_presents_known_until(const struct ps_hub *hub)
{
    int64_t until_ns = ps_now();
    for (const struct ps_track *track = hub->tracks; track; track = track->next) {
        if (atomic_load(&track->closed))
            continue;
        uint64_t head = atomic_load(&track->head);
        const struct ps_event *newest = head ? ps_track_event(track, head - 1) : NULL;
        if (!newest || newest->kind != PS_EVENT_FRAME)
            return 0;
        until_ns = ps_min(until_ns, newest->frame.present.begin_ns);
    }
    return atomic_load(&hub->adopted) ? 0 : until_ns;
}

const struct ps_frame *ps_next_unpublished(const struct ps_track *track, uint64_t *position)
{
    uint64_t tail = atomic_load(&track->tail), head = atomic_load(&track->head);
    for (*position = *position < tail ? tail : *position; *position < head;) {
        const struct ps_event *event = ps_track_event(track, (*position)++);
        if (event->kind == PS_EVENT_FRAME)
            return &event->frame;
    }
    return NULL;
}

int64_t ps_newest_unpublished_ns(const struct ps_hub *hub)
{
    int64_t newest_ns = 0;
    for (const struct ps_track *track = hub->tracks; track; track = track->next) {
        uint64_t tail = atomic_load(&track->tail), end = atomic_load(&track->head);
        while (end > tail && ps_track_event(track, end - 1)->kind != PS_EVENT_FRAME)
            end--;
        if (end > tail)
            newest_ns = ps_max(newest_ns, ps_track_event(track, end - 1)->frame.present.end_ns);
    }
    return newest_ns;
}

bool ps_has_unpublished(const struct ps_hub *hub, int64_t instant_ns)
{
    for (const struct ps_track *track = hub->tracks; track; track = track->next) {
        const struct ps_frame *oldest = ps_next_unpublished(track, &(uint64_t){0});
        if (oldest && oldest->present.begin_ns <= instant_ns)
            return true;
    }
    return false;
}
