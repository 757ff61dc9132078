#include "runtime/capture_logs.h"

#include "base/say.h"
#include "base/time.h"

#include <stdlib.h>

#define FLUSH_PERIOD_NS (90 * PS_MS)

struct ps_capture_log {
    struct ps_capture_log *next;
    uint32_t capture;
    struct ps_log *log;
};

static struct ps_log *log_of(struct ps_capture_logs *logs, uint32_t capture)
{
    struct ps_capture_log **link = &logs->open;
    while (*link && (*link)->capture < capture)
        link = &(*link)->next;
    if (*link && (*link)->capture == capture)
        return (*link)->log;
    /* A log that had missed its first frames would pass for a whole one. */
    if (capture <= logs->closed_capture || capture == logs->damaged_capture)
        return NULL;

    struct ps_capture_log *entry = malloc(sizeof(*entry));
    const struct ps_settings *settings = ps_snapshots_current(logs->snapshots);
    struct ps_log *log = entry ? ps_log_open(logs->writer, logs->names, settings, capture) : NULL;
    if (log) {
        *entry = (struct ps_capture_log){*link, capture, log};
        *link = entry;
    } else {
        ps_warn_out_of_memory();
        logs->damaged_capture = capture;
        free(entry);
    }
    return log;
}

static void on_frame(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                     const struct ps_resolved_frame *resolved)
{
    struct ps_log *log = log_of((struct ps_capture_logs *)subscriber, resolved->frame.capture);
    if (log)
        ps_log_frame(log, stream, resolved);
}

static void on_loss(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                    const struct ps_loss *loss)
{
    struct ps_log *log = log_of((struct ps_capture_logs *)subscriber, loss->capture);
    if (log)
        ps_log_loss(log, stream, loss);
}

static void on_calibration(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                           const struct ps_calibration *calibration)
{
    struct ps_capture_logs *logs = (struct ps_capture_logs *)subscriber;
    for (struct ps_capture_log *entry = logs->open; entry; entry = entry->next)
        ps_log_calibration(entry->log, stream, calibration);
}

static void on_stream_ended(struct ps_subscriber *subscriber, const struct ps_stream *stream)
{
    struct ps_capture_logs *logs = (struct ps_capture_logs *)subscriber;
    for (struct ps_capture_log *entry = logs->open; entry; entry = entry->next)
        ps_log_stream_ended(entry->log, stream);
}

static void on_note(struct ps_subscriber *subscriber, const struct ps_note *note)
{
    struct ps_capture_logs *logs = (struct ps_capture_logs *)subscriber;
    for (struct ps_capture_log *entry = logs->open; entry; entry = entry->next)
        ps_log_note(entry->log, note);
}

void ps_capture_logs_init(struct ps_capture_logs *logs, struct ps_writer *writer,
                          const struct ps_app_names *names, const struct ps_snapshots *snapshots)
{
    static const struct ps_subscriber_ops ops = {.frame = on_frame,
                                                 .loss = on_loss,
                                                 .calibration = on_calibration,
                                                 .stream_ended = on_stream_ended,
                                                 .note = on_note};
    *logs = (struct ps_capture_logs){
        .subscriber.ops = &ops, .writer = writer, .names = names, .snapshots = snapshots};
}

void ps_capture_logs_close(struct ps_capture_logs *logs, const struct ps_capture *capture)
{
    struct ps_capture_log *oldest = logs->open;
    PS_ASSERT(capture->number > logs->closed_capture);
    logs->closed_capture = capture->number;
    if (!oldest || oldest->capture != capture->number)
        return;
    logs->open = oldest->next;
    ps_log_close(oldest->log, capture->end_ns, capture->reason);
    free(oldest);
}

bool ps_capture_logs_flush(struct ps_capture_logs *logs, bool at_once)
{
    /* While the disk keeps the writer waiting, lines are better kept in full chunks. */
    int64_t now_ns = ps_now();
    bool is_free = !ps_writer_is_busy(logs->writer) && !atomic_load(&logs->writer->is_failing);
    bool is_due = at_once || (is_free && now_ns - logs->flushed_ns >= FLUSH_PERIOD_NS);
    bool is_left = false;
    for (struct ps_capture_log *entry = logs->open; entry; entry = entry->next) {
        if (is_due && ps_log_has_unflushed(entry->log)) {
            ps_log_flush(entry->log);
            logs->flushed_ns = now_ns;
        }
        is_left |= ps_log_has_unflushed(entry->log);
    }
    return is_left;
}
