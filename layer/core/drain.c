#include "core/drain.h"

#include "base/say.h"
#include "core/resolve.h"

/* Past this, waiting for the oldest frame would soon cost newer ones their place. */
#define CROWDED (PS_TRACK_EVENTS * 3 / 4)
/* An app that does not present for longer is taken to have stood still. */
#define LONGEST_FRAME_NS (250 * PS_MS)
/* Before this, it means nothing that a source has not reported. */
#define SILENCE_NS (100 * PS_MS)

struct drain {
    struct ps_track *track;
    const struct ps_pass *pass;
    /* Read in this order, so that a present is in one of them, and in the last if in two. */
    bool closed;
    uint64_t newest_ticket, lost, head;

    int64_t now_ns;
    uint64_t overdue_ticket; /* frames up to this one are published with whatever is known */
    const char *overdue_reason;
    uint64_t searched_ticket; /* no frame between the current one and this was displayed */
};

#define PUBLISH(drain, call, ...)                                                                  \
    do {                                                                                           \
        PS_PUBLISH((drain)->track->subscribers, call, &(drain)->track->stream, __VA_ARGS__)        \
        PS_PUBLISH((drain)->pass->subscribers, call, &(drain)->track->stream, __VA_ARGS__)         \
    } while (0)

static const struct ps_frame *frame_at(const struct drain *drain, uint64_t position)
{
    const struct ps_event *event = ps_track_event(drain->track, position);
    return event->kind == PS_EVENT_FRAME ? &event->frame : NULL;
}

/* Frames presented before this have waited long enough, in time when a report could have come. */
static int64_t patience_horizon(const struct drain *drain)
{
    int64_t left_ns = atomic_load(&drain->track->patience_ns);
    if (!drain->track->reports_need_app)
        return drain->now_ns - left_ns < drain->pass->resumed_ns ? 0 : drain->now_ns - left_ns;

    int64_t later_ns = 0;
    for (uint64_t end = drain->head, tail = atomic_load(&drain->track->tail); end > tail; end--) {
        const struct ps_frame *frame = frame_at(drain, end - 1);
        if (!frame)
            continue;
        if (later_ns)
            left_ns -= ps_min(later_ns - frame->present.end_ns, LONGEST_FRAME_NS);
        later_ns = frame->present.end_ns;
        if (left_ns <= 0)
            return later_ns;
    }
    return 0;
}

static void find_overdue(struct drain *drain)
{
    if (drain->closed || drain->pass->phase == PS_FINISHING) {
        drain->overdue_ticket = UINT64_MAX;
        drain->overdue_reason =
            drain->closed ? PS_DESTROYED_REASON : "the app exited before the result came";
        return;
    }

    int64_t horizon_ns = patience_horizon(drain);
    uint64_t ticket = drain->overdue_ticket = drain->track->last_ticket;
    drain->overdue_reason = PS_LATE_REASON;
    for (uint64_t position = atomic_load(&drain->track->tail); position < drain->head; position++) {
        const struct ps_frame *frame = frame_at(drain, position);
        if (!frame)
            continue;
        ticket++;
        if (drain->head - position >= CROWDED || frame->present.end_ns <= horizon_ns ||
            (frame->capture && frame->capture <= drain->pass->overdue_capture))
            drain->overdue_ticket = ticket;
        else if (frame->capture || !drain->pass->overdue_capture)
            break;
    }
}

static const struct ps_frame *next_frame(const struct drain *drain, uint64_t position)
{
    const struct ps_frame *frame = NULL;
    while (!frame && ++position < drain->head)
        frame = frame_at(drain, position);
    return frame;
}

static const struct ps_report *next_shown(struct drain *drain, uint64_t ticket)
{
    if (drain->searched_ticket <= ticket)
        drain->searched_ticket = ticket + 1;
    for (; (int32_t)(PS_PAIR_LOW(drain->newest_ticket) - (uint32_t)drain->searched_ticket) >= 0;
         drain->searched_ticket++) {
        const struct ps_report *report = ps_track_find_report(drain->track, drain->searched_ticket);
        if (report && report->outcome.status == PS_DISPLAYED)
            return report;
    }
    return NULL;
}

static enum ps_resolution resolve(struct drain *drain, uint64_t position,
                                  struct ps_outcome *outcome)
{
    struct ps_track *track = drain->track;
    uint64_t ticket = track->last_ticket + 1;
    struct ps_evidence evidence = {
        .frame = frame_at(drain, position),
        .next = next_frame(drain, position),
        .is_next_under_way = PS_PAIR_LOW(atomic_load(&track->newest_ticket)) != (uint32_t)ticket,
        .stages = track->stream.facts.stages & ~track->stream.facts.inferred_stages,
        .times_replaced_frames = track->stream.facts.times_replaced_frames,
        .hides_tearing = track->stream.facts.hides_tearing,
        .estimate = track->stream.facts.estimate,
        .report = ps_track_find_report(track, ticket),
        .next_report = ps_track_find_report(track, ticket + 1),
        .shown_before = &track->last_shown,
        .now_ns = drain->now_ns,
        .refresh_ns = track->stream.refresh.duration_ns,
        .overdue_reason = ticket <= drain->overdue_ticket ? drain->overdue_reason : NULL,
    };
    if (evidence.overdue_reason && drain->now_ns - evidence.frame->present.end_ns > SILENCE_NS)
        evidence.overdue_reason = ps_track_why_late(track, evidence.overdue_reason);
    if (ps_neighbours_can_tell(&evidence))
        evidence.shown_after = next_shown(drain, ticket);

    if (pthread_mutex_trylock(&track->lock) != 0)
        return PS_AWAITS_CLOCK;
    enum ps_resolution resolution = ps_resolve(&evidence, &track->clocks, outcome);
    pthread_mutex_unlock(&track->lock);
    if (resolution == PS_RESOLVED && outcome->status == PS_DISPLAYED && evidence.report)
        track->last_shown = *evidence.report;
    return resolution;
}

/* Returns false while the frame should wait. These can be read without the swapchain. */
static bool annotate(const struct drain *drain, struct ps_resolved_frame *resolved)
{
    const struct ps_track *track = drain->track;
    const struct ps_frame *frame = &resolved->frame;
    const struct ps_gpu_feed *feed = &track->gpu_feed;
    bool is_overdue = drain->pass->phase != PS_RUNNING ||
                      drain->head - atomic_load(&track->tail) >= CROWDED ||
                      drain->now_ns - ps_max(frame->present.end_ns, drain->pass->resumed_ns) >=
                          atomic_load(&track->patience_ns);

    bool is_final = feed->gpu ? feed->work(feed->gpu, &frame->gpu, &resolved->gpu) : true;
    for (struct ps_annotator *each = track->annotators; each && (is_final || is_overdue);
         each = each->next)
        is_final = each->annotate(each, resolved, is_overdue);
    return is_final || is_overdue;
}

static int64_t due_instant(const struct ps_frame *frame, int64_t previous_shown_ns)
{
    if (frame->target_kind == PS_TARGET_AFTER_PREVIOUS)
        return previous_shown_ns ? previous_shown_ns + frame->target_ns : 0;
    return frame->target_kind == PS_TARGET_NONE ? 0 : frame->target_ns;
}

/*
 * Of the presents that share a Reflex id, the last is the game's own image, and the others are
 * blended from it. Returns false while the next present is needed to tell.
 */
static bool tell_generated(const struct drain *drain, uint64_t position, struct ps_frame *frame)
{
    if (!frame->reflex_id)
        return true;
    const struct ps_frame *next = next_frame(drain, position);
    frame->is_generated |= next && next->reflex_id == frame->reflex_id;
    return next || drain->track->last_ticket < drain->overdue_ticket;
}

/* Returns what the track is waiting for, or PS_TRACK_FINISHED once the frame is published. */
static enum ps_track_state drain_frame(struct drain *drain, uint64_t position)
{
    struct ps_track *track = drain->track;
    const struct ps_event *event = ps_track_event(track, position);
    struct ps_resolved_frame resolved = {.frame = event->frame};
    if (!tell_generated(drain, position, &resolved.frame))
        return track->reports_need_app ? PS_TRACK_AT_REST : PS_TRACK_PENDING;
    enum ps_resolution resolution = resolve(drain, position, &resolved.outcome);
    if (resolution == PS_AWAITS_REPORT && track->reports_need_app)
        return PS_TRACK_AT_REST;
    if (resolution != PS_RESOLVED)
        return PS_TRACK_PENDING;
    if (!annotate(drain, &resolved))
        return PS_TRACK_PENDING;
    PS_ASSERT(resolved.outcome.status != PS_UNKNOWN || resolved.outcome.reason);

    enum ps_stage shown = ps_display_stage(track->stream.facts.stages);
    resolved.shown_ns = shown == PS_STAGE_NONE ? 0 : resolved.outcome.stage_ns[shown];
    resolved.due_ns = due_instant(&resolved.frame, track->previous_shown_ns);
    if (event->has_stalls)
        resolved.stalls = event->stalls;
    track->previous_shown_ns = resolved.shown_ns;
    track->last_ticket++;
    if ((uint32_t)track->last_ticket == track->written_off_ticket)
        resolved.frame.capture = 0;
    PUBLISH(drain, frame, &resolved);
    return PS_TRACK_FINISHED;
}

static void publish_lost(const struct drain *drain, uint64_t lost)
{
    struct ps_loss loss = {PS_PAIR_HIGH(lost), PS_PAIR_LOW(lost),
                           drain->track->events ? "presents came faster than they could be resolved"
                                                : "there was no memory to keep them"};
    PUBLISH(drain, loss, &loss);
}

static enum ps_track_state drain_events(struct drain *drain)
{
    struct ps_track *track = drain->track;
    for (uint64_t position = atomic_load(&track->tail); position < drain->head; position++) {
        const struct ps_event *event = ps_track_event(track, position);
        enum ps_track_state state = PS_TRACK_FINISHED;
        switch (event->kind) {
        case PS_EVENT_FRAME:
            state = drain_frame(drain, position);
            break;
        case PS_EVENT_LOSS:
            publish_lost(drain, event->lost);
            break;
        case PS_EVENT_REFRESH:
            track->stream.refresh = event->refresh;
            break;
        case PS_EVENT_PACING:
            track->stream.pacing = event->pacing;
            break;
        case PS_EVENT_NO_EFFECT:
            track->stream.no_effect[event->no_effect.setting] = event->no_effect.reason;
            break;
        }
        if (state != PS_TRACK_FINISHED)
            return state;
        atomic_store_explicit(&track->tail, position + 1, memory_order_release);
    }
    return PS_TRACK_AT_REST;
}

static bool has_present_under_way(const struct drain *drain)
{
    uint32_t ticket = PS_PAIR_LOW(drain->newest_ticket);
    return PS_PAIR_HIGH(drain->newest_ticket) && ticket != drain->track->written_off_ticket &&
           (int32_t)(ticket - (uint32_t)drain->track->last_ticket) > 0;
}

/* With the ring empty, accounts for the presents that are not in it. */
static void drain_the_rest(struct drain *drain)
{
    struct ps_track *track = drain->track;
    uint64_t lost = drain->lost;
    if (lost && atomic_compare_exchange_strong(&track->lost, &lost, 0))
        publish_lost(drain, lost);

    bool is_last = drain->overdue_ticket == UINT64_MAX;
    struct ps_loss loss = {PS_PAIR_HIGH(drain->newest_ticket), 1,
                           is_last ? "the app exited during the present"
                                   : "the present had not returned when the capture ended"};
    if (has_present_under_way(drain) && (is_last || loss.capture <= drain->pass->overdue_capture)) {
        track->written_off_ticket = PS_PAIR_LOW(drain->newest_ticket);
        PUBLISH(drain, loss, &loss);
    }
}

static uint32_t oldest_unpublished_capture(const struct drain *drain)
{
    const struct ps_track *track = drain->track;
    uint64_t lost = atomic_load(&track->lost), head = atomic_load(&track->head);
    for (uint64_t position = atomic_load(&track->tail); position < head; position++) {
        const struct ps_event *event = ps_track_event(track, position);
        if (event->kind == PS_EVENT_LOSS)
            return PS_PAIR_HIGH(event->lost);
        if (event->kind == PS_EVENT_FRAME && event->frame.capture)
            return event->frame.capture;
    }
    if (has_present_under_way(drain))
        return PS_PAIR_HIGH(drain->newest_ticket);
    return lost ? PS_PAIR_HIGH(lost) : PS_NO_CAPTURE;
}

/* Returns the newest calibration. The app holds the lock only while it retires the swapchain. */
static struct ps_calibration poll_source(const struct drain *drain, bool *was_locked)
{
    struct ps_track *track = drain->track;
    const struct ps_source_feed *feed = &track->source_feed;
    *was_locked = pthread_mutex_trylock(&track->lock) != 0;
    if (*was_locked)
        return (struct ps_calibration){0};

    if (drain->pass->phase != PS_RUNNING) {
        if (feed->retire)
            feed->retire(feed->source);
    } else if (feed->source && !track->is_being_replaced) {
        if (feed->poll)
            feed->poll(feed->source, drain->overdue_ticket);
        ps_clocks_maintain(&track->clocks, false);
    }
    struct ps_calibration newest = track->clocks.newest;
    pthread_mutex_unlock(&track->lock);
    return newest;
}

/* Returns false if the swapchain was busy. */
static bool poll_feeds(struct drain *drain)
{
    const struct ps_gpu_feed *gpu_feed = &drain->track->gpu_feed;
    struct ps_calibration newest[2] = {0};
    bool was_locked;
    if (gpu_feed->gpu && drain->pass->phase == PS_RUNNING)
        newest[0] = gpu_feed->poll(gpu_feed->gpu);
    newest[1] = poll_source(drain, &was_locked);
    for (size_t i = 0; i < PS_COUNT(newest); i++) {
        if (newest[i].clock)
            PUBLISH(drain, calibration, &newest[i]);
    }
    return !was_locked;
}

struct ps_drained ps_drain(struct ps_track *track, const struct ps_pass *pass)
{
    struct drain drain = {.track = track, .pass = pass, .now_ns = ps_now()};
    drain.closed = atomic_load(&track->closed);
    drain.newest_ticket = atomic_load(&track->newest_ticket);
    drain.lost = atomic_load(&track->lost);
    drain.head = atomic_load(&track->head);
    PS_ASSERT(drain.head - atomic_load(&track->tail) <= PS_TRACK_EVENTS);
    find_overdue(&drain);

    bool has_work = drain.head != atomic_load(&track->tail) || pass->phase != PS_RUNNING;
    bool is_free = has_work ? poll_feeds(&drain) : true;
    drain.now_ns = ps_now();
    struct ps_drained drained = {is_free ? drain_events(&drain) : PS_TRACK_PENDING, PS_NO_CAPTURE};

    if (is_free && atomic_load(&track->tail) == drain.head) {
        drain_the_rest(&drain);
        if (drain.closed)
            drained.state = PS_TRACK_FINISHED;
    }
    uint32_t oldest = pass->ended_capture ? oldest_unpublished_capture(&drain) : PS_NO_CAPTURE;
    if (oldest <= pass->ended_capture)
        drained.owed_capture = oldest;
    return drained;
}
