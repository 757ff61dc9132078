/*
 * One log: which lines it gets, in which order, and its totals. While the writer's backlog is full,
 * frames are only counted, and a `lost` line follows when there is room again. The worker only.
 */
#ifndef PS_LOG_LOG_H
#define PS_LOG_LOG_H

#include "log/lines.h"
#include "log/writer.h"

struct ps_log;

/* A reason for a cut, and the fault of a log that needs presents and has had none. */
extern const char ps_disk_is_low[], ps_nothing_was_presented[];

struct ps_log_plan {
    struct ps_writer *writer;
    const struct ps_app_names *names;
    const struct ps_settings *settings; /* its folder must outlive the log's file */
    struct ps_receipt *receipt;         /* shared with the log */
    uint32_t capture;                   /* 0 for a log that is written from memory */
    enum ps_destination destination;
    int socket;               /* taken over, if that is the destination */
    struct ps_black_box *box; /* likewise borrowed */
    bool needs_presents;      /* without any, there is to be no file */
};

/* Returns NULL when out of memory. The file is created when the first lines reach the writer. */
struct ps_log *ps_log_open(const struct ps_log_plan *plan);

void ps_log_frame(struct ps_log *log, const struct ps_stream *stream,
                  const struct ps_resolved_frame *resolved);
void ps_log_loss(struct ps_log *log, const struct ps_stream *stream, const struct ps_loss *loss);

/* Writes a few of these a second, and only for swapchains that are in the log. */
void ps_log_calibration(struct ps_log *log, const struct ps_stream *stream,
                        const struct ps_calibration *calibration);

void ps_log_note(struct ps_log *log, const struct ps_note *note);
void ps_log_stream_ended(struct ps_log *log, const struct ps_stream *stream);

/* Why the log takes no more lines and should be closed: its size, or the disk's. Else NULL. */
const char *ps_log_cut_reason(const struct ps_log *log);

/*
 * For a save, which may use some of a low disk's reserve: limits it to the room that there is, and
 * returns that in bytes. It is -1 until the first lines have been written.
 */
int64_t ps_log_settle_room(struct ps_log *log);

/* The bytes of its lines since the header. */
int64_t ps_log_size(const struct ps_log *log);

/* True once a viewer has gone, or the file cannot be had. */
bool ps_log_is_beyond_repair(const struct ps_log *log);

bool ps_log_has_unflushed(const struct ps_log *log);
void ps_log_flush(struct ps_log *log);

/* Writes the `end` line, unless presents are unaccounted for, and frees the log. One that was cut
 * gives its own end and reason. */
void ps_log_close(struct ps_log *log, struct ps_end end);

#endif
