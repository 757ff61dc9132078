#include "runtime/unpublished.h"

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
