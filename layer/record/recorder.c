#include "record/recorder.h"

#include "base/time.h"
#include "gpu/gpu.h"
#include "log/file.h"
#include "log/lines.h"
#include "record/resolve.h"
#include "sources/source.h"

/* Past this, waiting for the oldest frame would soon cost newer ones their place. */
#define CROWDED (PS_TRACK_EVENTS * 3 / 4)

struct pass {
    struct ps_track *track;
    enum ps_record_mode mode;
    uint64_t head;
    int64_t now_ns;
    uint64_t overdue_ticket; /* frames up to this one are written with whatever is known */
    const char *overdue_reason;
};

static const struct ps_event *event_at(const struct ps_track *track, uint64_t position)
{
    return &track->events[position % PS_TRACK_EVENTS];
}

static int64_t latest_present_ns(const struct pass *pass)
{
    for (uint64_t end = pass->head; end > atomic_load(&pass->track->tail); end--) {
        if (event_at(pass->track, end - 1)->kind == PS_EVENT_FRAME)
            return event_at(pass->track, end - 1)->frame.present.end_ns;
    }
    return 0;
}

static void find_overdue(struct pass *pass)
{
    const struct ps_track *track = pass->track;
    int64_t now_ns = track->reports_need_app ? latest_present_ns(pass) : ps_now();

    pass->overdue_ticket = track->last_ticket;
    pass->overdue_reason = PS_LATE_REASON;
    for (uint64_t position = atomic_load(&track->tail); position < pass->head; position++) {
        const struct ps_event *event = event_at(track, position);
        if (event->kind != PS_EVENT_FRAME)
            continue;
        if (pass->head - position < CROWDED &&
            now_ns - event->frame.present.end_ns < track->patience_ns)
            break;
        pass->overdue_ticket++;
    }
}

static void announce(struct ps_track *track)
{
    if (!track->announced)
        ps_line_swapchain(&track->facts);
    if (track->refresh_is_new)
        ps_line_refresh(track->facts.number, &track->refresh);
    if (track->pacing_is_new)
        ps_line_pacing(track->facts.number, &track->pacing);
    track->announced = true;
    track->refresh_is_new = track->pacing_is_new = false;
}

static void write_lost(struct ps_track *track, uint64_t through_sequence, const char *reason)
{
    if (through_sequence <= track->last_sequence)
        return;
    announce(track);
    ps_line_lost(track->facts.number, through_sequence - track->last_sequence, reason);
    track->last_sequence = through_sequence;
}

static const char *overflow_reason(const struct ps_track *track)
{
    return track->events ? "presents came faster than the log could take them"
                         : "there was no memory to keep them";
}

static const struct ps_frame *next_frame(const struct pass *pass, uint64_t position)
{
    while (++position < pass->head) {
        const struct ps_event *event = event_at(pass->track, position);
        if (event->kind == PS_EVENT_FRAME)
            return &event->frame;
    }
    return NULL;
}

/* The device's work can still be read when its swapchain has gone. */
static bool awaits_gpu(const struct pass *pass, const struct ps_frame *frame)
{
    return pass->mode == PS_RECORD_NORMAL &&
           pass->head - atomic_load(&pass->track->tail) < CROWDED &&
           pass->now_ns - frame->present.end_ns < pass->track->patience_ns;
}

/* Returns what the track is waiting for, or PS_TRACK_FINISHED once the frame is dealt with. */
static enum ps_track_state record_frame(const struct pass *pass, uint64_t position)
{
    struct ps_track *track = pass->track;
    const struct ps_event *event = event_at(track, position);
    uint64_t ticket = track->last_ticket + 1;
    struct ps_evidence evidence = {
        .frame = &event->frame,
        .stages = track->facts.stages,
        .report = ps_track_find_report(track, ticket),
        .next_report = ps_track_find_report(track, ticket + 1),
        .now_ns = pass->now_ns,
        .next = next_frame(pass, position),
        .refresh_ns = track->refresh.duration_ns,
        .overdue_reason = ticket <= pass->overdue_ticket ? pass->overdue_reason : NULL,
    };

    struct ps_outcome outcome;
    enum ps_resolution resolution = ps_resolve(&evidence, &track->clocks, &outcome);
    if (resolution == PS_AWAITS_REPORT && track->reports_need_app)
        return PS_TRACK_AT_REST;
    struct ps_gpu_work gpu = {0};
    if (resolution != PS_RESOLVED ||
        (track->gpu && !ps_gpu_work(track->gpu, &event->frame.gpu, &gpu) &&
         awaits_gpu(pass, &event->frame)))
        return PS_TRACK_PENDING;

    struct ps_frame frame = event->frame;
    if (frame.target_ns < 0)
        frame.target_ns =
            track->previous_display_ns ? track->previous_display_ns - frame.target_ns : 0;
    enum ps_stage shown = ps_display_stage(track->facts.stages);
    track->previous_display_ns = shown == PS_STAGE_NONE ? 0 : outcome.stage_ns[shown];
    if (track->previous_display_ns)
        atomic_store_explicit(&track->last_display_ns, track->previous_display_ns,
                              memory_order_relaxed);

    if (event->sequence > track->last_sequence) {
        write_lost(track, event->sequence - 1, overflow_reason(track));
        announce(track);
        ps_line_frame(&track->facts, &frame, &outcome, &gpu,
                      track->stalls ? &track->stalls[position % PS_TRACK_EVENTS] : NULL);
        track->last_sequence = event->sequence;
    }
    track->last_ticket = ticket;
    return PS_TRACK_FINISHED;
}

static enum ps_track_state record_events(const struct pass *pass)
{
    struct ps_track *track = pass->track;
    for (uint64_t position = atomic_load(&track->tail); position < pass->head; position++) {
        const struct ps_event *event = event_at(track, position);
        if (event->kind == PS_EVENT_REFRESH) {
            track->refresh = event->refresh;
            track->refresh_is_new = true;
        } else if (event->kind == PS_EVENT_PACING) {
            track->pacing = event->pacing;
            track->pacing_is_new = true;
        } else {
            enum ps_track_state state =
                ps_log_has_room() ? record_frame(pass, position) : PS_TRACK_BLOCKED;
            if (state != PS_TRACK_FINISHED)
                return state;
        }
        atomic_store_explicit(&track->tail, position + 1, memory_order_release);
    }
    return PS_TRACK_AT_REST;
}

static void write_calibration(const struct ps_track *track, struct ps_calibration newest)
{
    if (newest.clock && track->announced && ps_log_has_room())
        ps_line_calibration(track->facts.number, newest.clock, &newest.sample);
}

static void poll_source(const struct pass *pass)
{
    struct ps_track *track = pass->track;
    if (track->source && !track->parked) {
        ps_source_poll(track->source, pass->overdue_ticket);
        ps_clocks_maintain(&track->clocks, false);
    }
}

enum ps_track_state ps_record(struct ps_track *track, enum ps_record_mode mode)
{
    bool closed = atomic_load(&track->closed);
    uint64_t captured = atomic_load(&track->captured);
    struct pass pass = {.track = track, .mode = mode, .head = atomic_load(&track->head)};
    bool has_events = pass.head != atomic_load(&track->tail);

    find_overdue(&pass);
    if (closed || mode == PS_RECORD_LAST) {
        pass.overdue_ticket = UINT64_MAX;
        pass.overdue_reason =
            closed ? PS_DESTROYED_REASON : "the app exited before the result came";
    }

    /* Outside the lock, since some drivers wait for the GPU in here. */
    if (track->gpu && has_events && mode == PS_RECORD_NORMAL)
        write_calibration(track, ps_gpu_poll(track->gpu));

    /* The app holds the lock only while it retires the swapchain. */
    if (pthread_mutex_trylock(&track->lock) != 0)
        return PS_TRACK_PENDING;
    if (has_events && mode == PS_RECORD_NORMAL)
        poll_source(&pass);
    pass.now_ns = ps_now();
    enum ps_track_state state = record_events(&pass);
    if (has_events)
        write_calibration(track, track->clocks.newest);
    pthread_mutex_unlock(&track->lock);

    if (state != PS_TRACK_AT_REST || pass.overdue_ticket != UINT64_MAX)
        return state;
    if (!ps_log_has_room())
        return PS_TRACK_BLOCKED;
    write_lost(track, captured,
               closed || !track->events ? overflow_reason(track) : "the app exited during them");
    return PS_TRACK_FINISHED;
}
