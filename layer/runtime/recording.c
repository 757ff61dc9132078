#include "runtime/recording.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* These leave most of the writer's backlog to a running capture, and keep a round short. */
#define MOST_BACKLOG (256 << 10)
#define MOST_STEPS 2048
#define RESULT_PATIENCE_NS PS_SECOND
#define FLUSH_PERIOD_NS (90 * PS_MS)
#define VIEWER_PATIENCE_NS (10 * PS_SECOND)
/* No line is four times as large as its entry, and the frames that are not kept yet fit in this. */
#define MOST_LINE_PER_ENTRY 4
#define MOST_UNRESOLVED_SIZE (8 << 20)

struct ps_recording *ps_recording_create(enum ps_purpose purpose, struct ps_span span,
                                         const char *reason, struct ps_receipt *receipt)
{
    struct ps_recording *recording = malloc(sizeof(*recording));
    if (recording)
        receipt = receipt ? ps_receipt_share(receipt) : ps_receipt_create();
    if (!recording || !receipt) {
        free(recording);
        return NULL;
    }
    enum ps_destination destination = purpose == PS_FOR_VIEWER      ? PS_TO_SOCKET
                                      : purpose == PS_FOR_BLACK_BOX ? PS_TO_BOX
                                                                    : PS_TO_DISK;
    *recording = (struct ps_recording){
        .purpose = purpose,
        .plan = {.receipt = receipt, .destination = destination},
        .span = span,
        .reason = reason,
        .awaits_fitting = purpose == PS_FOR_SAVE || purpose == PS_FOR_AUTOMATIC_SAVE,
    };
    return recording;
}

void ps_recording_destroy(struct ps_recording *recording)
{
    ps_receipt_drop(recording->plan.receipt);
    free(recording);
}

void ps_recording_begin(struct ps_recording *recording, const struct ps_past *past,
                        struct ps_writer *disk_writer, const struct ps_app_names *names,
                        const struct ps_settings *settings)
{
    struct ps_log_plan *plan = &recording->plan;
    const struct ps_settings *earlier = NULL;
    if (recording->purpose != PS_FOR_CAPTURE) {
        earlier = ps_past_settings_at(past, recording->span.begin_ns);
        recording->cursor = past->oldest;
        while (recording->cursor && recording->cursor->time_ns < recording->span.begin_ns)
            recording->cursor = recording->cursor->next;
    }
    ps_writer_init_without_thread(&recording->own_writer);
    plan->writer = plan->destination == PS_TO_DISK ? disk_writer : &recording->own_writer;
    plan->names = names;
    plan->settings = earlier ? earlier : settings;
    recording->log = ps_log_open(plan);
    if (recording->log) {
        /* This finds out whether the file can be written, and how full the disk is. */
        recording->flushed_ns = ps_log_has_unflushed(recording->log) ? ps_now() : 0;
        ps_log_flush(recording->log);
        return;
    }
    recording->cursor = NULL;
    ps_receipt_settle(ps_receipt_share(plan->receipt), "there was no memory for the log");
    if (plan->destination == PS_TO_SOCKET)
        close(plan->socket);
}

void ps_recording_step(struct ps_recording *recording)
{
    ps_entry_replay(recording->cursor, recording->span, recording->log);
    recording->cursor = recording->cursor->next;
}

/* An app that hangs may never fetch its last results, and those frames are the ones of interest. */
static void add_unresolved(struct ps_log *log, struct ps_span span,
                           const struct ps_circumstances *now)
{
    struct ps_resolved_frame resolved = {
        .outcome = {.status = PS_UNKNOWN, .reason = "its result had not come when it was saved"}};
    for (const struct ps_track *track = now->hub->tracks; track; track = track->next) {
        const struct ps_kept_stream *kept = ps_past_stream(now->past, &track->stream);
        uint64_t position = 0;
        for (const struct ps_frame *frame; (frame = ps_next_unpublished(track, &position));) {
            resolved.frame = *frame;
            if (frame->present.begin_ns >= span.begin_ns && frame->present.begin_ns <= span.end_ns)
                ps_log_frame(log, kept ? &kept->copy : &track->stream, &resolved);
        }
    }
}

struct trial {
    int64_t size;
    int64_t first_ns, last_ns; /* its frames; the second is 0 if it has none */
};

/* Writes the rest to nowhere, up to the first frame that takes it past `enough` bytes. */
static struct trial try_writing(const struct ps_recording *recording,
                                const struct ps_circumstances *now, int64_t enough)
{
    struct ps_writer writer;
    struct trial trial = {.first_ns = PS_NEVER};
    ps_writer_init_without_thread(&writer);
    struct ps_log *log = ps_log_open(&(struct ps_log_plan){
        &writer, recording->plan.names, recording->plan.settings, .destination = PS_TO_NOWHERE});
    if (!log)
        return trial;
    for (const struct ps_entry *entry = recording->cursor; entry; entry = entry->next) {
        ps_entry_replay(entry, recording->span, log);
        if (entry->kind != PS_ENTRY_FRAME || entry->time_ns < recording->span.begin_ns ||
            entry->time_ns > recording->span.end_ns)
            continue;
        trial.first_ns = ps_min(trial.first_ns, entry->time_ns);
        trial.last_ns = entry->time_ns;
        if (ps_log_size(log) > enough)
            break;
    }
    add_unresolved(log, recording->span, now);
    trial.size = ps_log_size(log);
    ps_log_close(log, (struct ps_end){0});
    return trial;
}

/* A save is made for its newest frames, so the oldest give way. */
static void fit(struct ps_recording *recording, const struct ps_circumstances *now, int64_t room)
{
    if (room > MOST_LINE_PER_ENTRY * (int64_t)now->past->bytes + MOST_UNRESOLVED_SIZE)
        return;
    struct trial whole = try_writing(recording, now, INT64_MAX);
    if (recording->purpose == PS_FOR_AUTOMATIC_SAVE && whole.last_ns > whole.first_ns) {
        int64_t to_come = whole.size * PS_AFTER_LONG_FRAME_NS / (whole.last_ns - whole.first_ns);
        room -= ps_min(to_come + to_come / 2, room / 4 * 3);
    }
    for (; whole.size > room && whole.last_ns; whole = try_writing(recording, now, INT64_MAX)) {
        recording->span.begin_ns = try_writing(recording, now, whole.size - room).last_ns + 1;
        recording->reason = "it was saved, without the older frames for which there was no room";
        recording->plan.receipt->shortfall = recording->reason;
    }
}

void ps_recording_close(struct ps_recording *recording, const struct ps_silence *silence)
{
    int64_t end_ns = ps_min(recording->span.end_ns, ps_now());
    ps_log_close(recording->log,
                 (struct ps_end){end_ns, ps_ending_at(silence, end_ns), recording->reason});
    recording->log = NULL;
    recording->cursor = NULL;
    if (recording->purpose == PS_FOR_VIEWER)
        ps_writer_abandon(&recording->own_writer);
}

/* While the writer is kept waiting, lines are better kept in full chunks. */
static void flush(struct ps_recording *recording, bool at_once)
{
    const struct ps_writer *writer = recording->plan.writer;
    int64_t now_ns = ps_now();
    if (at_once || (!ps_writer_is_busy(writer) && !ps_writer_is_failing(writer) &&
                    now_ns - recording->flushed_ns >= FLUSH_PERIOD_NS)) {
        if (ps_log_has_unflushed(recording->log) || recording->purpose == PS_FOR_VIEWER)
            recording->flushed_ns = now_ns;
        ps_log_flush(recording->log);
    }
}

static bool is_still_read(struct ps_recording *recording)
{
    ps_writer_retry(&recording->own_writer, 0);
    if (ps_writer_is_failing(&recording->own_writer))
        return ps_now() - recording->flushed_ns < VIEWER_PATIENCE_NS;
    /* While the app presents nothing, no failed write would show that it has hung up. */
    return poll(&(struct pollfd){.fd = recording->plan.socket}, 1, 0) <= 0;
}

static bool is_complete(const struct ps_recording *recording, const struct ps_circumstances *now)
{
    int64_t end_ns = recording->span.end_ns, waited_ns = ps_now() - end_ns;
    return now->is_last || waited_ns >= RESULT_PATIENCE_NS ||
           (waited_ns >= 0 && !ps_has_unpublished(now->hub, end_ns));
}

static void follow_past(struct ps_recording *recording, const struct ps_circumstances *now)
{
    /* Nothing can wait for a writer that fails when the last round has come. */
    const struct ps_writer *writer = recording->plan.writer;
    bool is_forced = now->is_last && ps_writer_is_failing(writer);
    if (recording->awaits_fitting && !is_forced) {
        int64_t room = ps_log_settle_room(recording->log);
        if (room < 0 || (recording->purpose == PS_FOR_SAVE && !is_complete(recording, now)))
            return;
        fit(recording, now, room);
    }
    recording->awaits_fitting = false;
    for (int steps = 0; recording->cursor && steps < MOST_STEPS; steps++) {
        if (!is_forced && atomic_load(&writer->backlog) >= MOST_BACKLOG)
            break;
        ps_recording_step(recording);
    }
}

bool ps_recording_advance(struct ps_recording *recording, const struct ps_circumstances *now)
{
    enum ps_purpose purpose = recording->purpose;
    follow_past(recording, now);
    flush(recording, now->is_last || purpose == PS_FOR_BLACK_BOX);
    bool is_behind = recording->cursor || recording->awaits_fitting;
    if (purpose == PS_FOR_CAPTURE || purpose == PS_FOR_BLACK_BOX)
        return is_behind || (ps_log_has_unflushed(recording->log) &&
                             !ps_writer_is_failing(recording->plan.writer));

    if (ps_log_cut_reason(recording->log) || ps_log_is_beyond_repair(recording->log) ||
        (purpose == PS_FOR_VIEWER && !is_still_read(recording))) {
        ps_recording_close(recording, now->silence);
    } else if (!is_behind && is_complete(recording, now)) {
        add_unresolved(recording->log, recording->span, now);
        ps_recording_close(recording, now->silence);
    }
    if (!recording->log || purpose == PS_FOR_VIEWER)
        return true;
    /* A save that lasts as long as a hang does is woken by the signs of life. */
    return !ps_writer_is_failing(recording->plan.writer) &&
           (is_behind || recording->span.end_ns != PS_NEVER ||
            ps_log_has_unflushed(recording->log));
}

enum ps_sign_kind ps_recording_sign(const struct ps_recording *recording)
{
    const struct ps_receipt *receipt = recording->plan.receipt;
    bool is_capture = recording->purpose == PS_FOR_CAPTURE;
    if (recording->plan.destination != PS_TO_DISK)
        return PS_SIGN_NONE;
    if (atomic_load(&receipt->is_final) && receipt->fault == ps_nothing_was_presented)
        return PS_SIGN_NONE;
    if (atomic_load(&receipt->is_final))
        return receipt->fault                         ? PS_SIGN_FAILED
               : receipt->shortfall == ps_disk_is_low ? PS_SIGN_DISK_LOW
               : is_capture                           ? PS_SIGN_STOPPED
                                                      : PS_SIGN_SAVED;
    if (ps_writer_is_failing(recording->plan.writer))
        return PS_SIGN_FAILED;
    bool has_started = is_capture && !recording->plan.needs_presents && recording->log &&
                       atomic_load(&receipt->has_begun) && !ps_log_cut_reason(recording->log);
    return has_started ? PS_SIGN_STARTED : recording->told;
}
