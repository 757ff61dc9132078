#include "runtime/capture_logs.h"

#include "base/say.h"
#include "base/time.h"
#include "core/user_notes.h"

#include <stdlib.h>

#define FLUSH_PERIOD_NS (90 * PS_MS)

struct ps_capture_log {
    struct ps_capture_log *next;
    uint32_t capture;
    struct ps_log *log;
};

static struct ps_capture_log **place_of(struct ps_capture_logs *logs, uint32_t number)
{
    struct ps_capture_log **link = &logs->open;
    while (*link && (*link)->capture < number)
        link = &(*link)->next;
    return link;
}

static struct ps_log *find_log(struct ps_capture_logs *logs, uint32_t number)
{
    const struct ps_capture_log *entry = *place_of(logs, number);
    return entry && entry->capture == number ? entry->log : NULL;
}

static struct ps_log *open_log(struct ps_capture_logs *logs, const struct ps_capture *capture)
{
    struct ps_log *log = find_log(logs, capture->number);
    /* A log that had missed its first frames would pass for a whole one. */
    if (log || capture->number == logs->damaged_capture)
        return log;

    struct ps_log_plan plan = {
        .writer = logs->writer,
        .names = logs->names,
        .settings = capture->settings ? capture->settings : logs->first_settings,
        .receipt = capture->receipt,
        .capture = capture->number,
        .socket = -1,
        .needs_presents = !capture->settings,
    };
    struct ps_capture_log *entry = malloc(sizeof(*entry)), **link = place_of(logs, capture->number);
    log = entry ? ps_log_open(&plan) : NULL;
    if (log) {
        *entry = (struct ps_capture_log){*link, capture->number, log};
        *link = entry;
    } else {
        ps_warn_out_of_memory();
        logs->damaged_capture = capture->number;
        free(entry);
    }
    return log;
}

static struct ps_log *log_of(struct ps_capture_logs *logs, uint32_t number)
{
    struct ps_log *log = number ? find_log(logs, number) : NULL;
    struct ps_capture capture;
    if (!log && number > logs->closed_capture && ps_captures_find(logs->captures, number, &capture))
        return open_log(logs, &capture);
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
    struct ps_capture capture;
    struct ps_log *own = ps_captures_find_at(logs->captures, note->time_ns, &capture)
                             ? open_log(logs, &capture)
                             : NULL;
    if (own)
        ps_log_note(own, note);
    else if (note->kind == PS_NOTE_SETTING)
        logs->first_settings = ((const struct ps_setting_note *)note)->after;

    /* A sample that is taken after a capture's end still tells of its last frames. */
    for (struct ps_capture_log *entry = logs->open; entry && note->kind == PS_NOTE_SAMPLE;
         entry = entry->next) {
        if (entry->log != own)
            ps_log_note(entry->log, note);
    }
}

void ps_capture_logs_init(struct ps_capture_logs *logs, struct ps_writer *writer,
                          const struct ps_app_names *names, struct ps_captures *captures,
                          const struct ps_settings *settings)
{
    static const struct ps_subscriber_ops ops = {.frame = on_frame,
                                                 .loss = on_loss,
                                                 .calibration = on_calibration,
                                                 .stream_ended = on_stream_ended,
                                                 .note = on_note};
    *logs = (struct ps_capture_logs){.subscriber.ops = &ops,
                                     .writer = writer,
                                     .names = names,
                                     .captures = captures,
                                     .first_settings = settings};
}

void ps_capture_logs_close(struct ps_capture_logs *logs, const struct ps_capture *capture,
                           enum run_end ended)
{
    PS_ASSERT(capture->number > logs->closed_capture);
    logs->closed_capture = capture->number;
    if (!(capture->settings ? open_log(logs, capture) : find_log(logs, capture->number))) {
        ps_receipt_settle(ps_receipt_share(capture->receipt),
                          capture->number == logs->damaged_capture
                              ? "there was no memory for the log"
                              : "nothing was presented, so there is no log");
        return;
    }
    struct ps_capture_log *oldest = logs->open;
    logs->open = oldest->next;
    ps_log_close(oldest->log, (struct ps_end){capture->end_ns, ended, capture->reason});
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
        if (ps_log_cut_reason(entry->log))
            ps_captures_cut(logs->captures, entry->capture, ps_log_cut_reason(entry->log));
        is_left |= ps_log_has_unflushed(entry->log);
    }
    return is_left;
}
