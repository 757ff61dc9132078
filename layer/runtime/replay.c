#include "runtime/replay.h"

#include "runtime/unpublished.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* These leave most of the writer's backlog to a running capture, and keep a round short. */
#define MOST_BACKLOG (256 << 10)
#define MOST_STEPS 2048
#define RESULT_PATIENCE_NS PS_SECOND
#define VIEWER_FLUSH_NS (90 * PS_MS)
#define VIEWER_PATIENCE_NS (10 * PS_SECOND)

struct ps_replay *ps_replay_create(struct ps_span span, int socket, const char *reason)
{
    struct ps_replay *replay = malloc(sizeof(*replay));
    struct ps_receipt *receipt = replay ? ps_receipt_create() : NULL;
    if (!receipt) {
        free(replay);
        return NULL;
    }
    *replay =
        (struct ps_replay){.span = span, .reason = reason, .receipt = receipt, .socket = socket};
    return replay;
}

void ps_replay_destroy(struct ps_replay *replay)
{
    ps_receipt_drop(replay->receipt);
    free(replay);
}

void ps_replay_begin(struct ps_replay *replay, const struct ps_past *past,
                     struct ps_writer *file_writer, const struct ps_app_names *names,
                     const struct ps_settings *settings)
{
    const struct ps_settings *earlier = ps_past_settings_at(past, replay->span.begin_ns);
    replay->writer = file_writer;
    replay->flushed_ns = ps_now();
    if (replay->socket >= 0) {
        ps_writer_init_for_socket(&replay->socket_writer);
        replay->writer = &replay->socket_writer;
    }
    replay->cursor = past->oldest;
    while (replay->cursor && replay->cursor->time_ns < replay->span.begin_ns)
        replay->cursor = replay->cursor->next;
    replay->log = ps_log_open(&(struct ps_log_plan){.writer = replay->writer,
                                                    .names = names,
                                                    .settings = earlier ? earlier : settings,
                                                    .receipt = replay->receipt,
                                                    .socket = replay->socket});
    if (replay->log) {
        ps_log_flush(replay->log); /* which finds out how full the disk is */
        return;
    }
    replay->cursor = NULL;
    ps_receipt_settle(ps_receipt_share(replay->receipt), "there was no memory for the log");
    if (replay->socket >= 0)
        close(replay->socket);
}

void ps_replay_step(struct ps_replay *replay)
{
    ps_entry_replay(replay->cursor, replay->span, replay->log);
    replay->cursor = replay->cursor->next;
}

/* An app that hangs may never fetch its last results, and those frames are the ones of interest. */
static void add_unresolved(struct ps_replay *replay, struct ps_past *past,
                           const struct ps_track *track)
{
    const struct ps_kept_stream *kept = ps_past_stream(past, &track->stream);
    struct ps_resolved_frame resolved = {
        .outcome = {.status = PS_UNKNOWN, .reason = "its result had not come when it was saved"}};
    uint64_t position = 0;
    for (const struct ps_frame *frame; (frame = ps_next_unpublished(track, &position));) {
        resolved.frame = *frame;
        if (frame->present.begin_ns >= replay->span.begin_ns &&
            frame->present.begin_ns <= replay->span.end_ns)
            ps_log_frame(replay->log, kept ? &kept->copy : &track->stream, &resolved);
    }
}

static void close_log(struct ps_replay *replay, const struct ps_silence *silence)
{
    int64_t end_ns = ps_min(replay->span.end_ns, ps_now());
    ps_log_close(replay->log,
                 (struct ps_end){end_ns, ps_ending_at(silence, end_ns), replay->reason});
    replay->log = NULL;
    replay->cursor = NULL;
    if (replay->socket >= 0)
        ps_writer_abandon(replay->writer);
}

/* Returns whether the viewer still reads. */
static bool serve_viewer(struct ps_replay *replay)
{
    struct ps_writer *writer = replay->writer;
    int64_t now_ns = ps_now();
    ps_writer_retry(writer, 0);
    if (atomic_load(&writer->is_failing))
        return now_ns - replay->flushed_ns < VIEWER_PATIENCE_NS;
    if (now_ns - replay->flushed_ns >= VIEWER_FLUSH_NS) {
        ps_log_flush(replay->log);
        replay->flushed_ns = now_ns;
        /* While the app presents nothing, no failed write would show that it has hung up. */
        if (poll(&(struct pollfd){.fd = replay->socket}, 1, 0) > 0)
            return false;
    }
    return ps_log_is_read(replay->log);
}

void ps_replay_advance(struct ps_replay *replay, struct ps_past *past, const struct ps_hub *hub,
                       const struct ps_silence *silence, bool is_last)
{
    /* Nothing can wait for a writer that fails when the last round has come. */
    bool is_forced = is_last && atomic_load(&replay->writer->is_failing);
    for (int steps = 0; replay->cursor && steps < MOST_STEPS; steps++) {
        if (!is_forced && atomic_load(&replay->writer->backlog) >= MOST_BACKLOG)
            break;
        ps_replay_step(replay);
    }
    if ((replay->socket >= 0 && !serve_viewer(replay)) || ps_log_cut_reason(replay->log)) {
        close_log(replay, silence);
        return;
    }

    int64_t end_ns = replay->span.end_ns, waited_ns = ps_now() - end_ns;
    bool is_complete = waited_ns >= 0 && !ps_has_unpublished(hub, end_ns);
    if (replay->cursor || !(is_complete || is_last || waited_ns >= RESULT_PATIENCE_NS))
        return;
    for (const struct ps_track *track = hub->tracks; track; track = track->next)
        add_unresolved(replay, past, track);
    close_log(replay, silence);
}
