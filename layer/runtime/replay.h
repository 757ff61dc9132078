/*
 * One log that is written from the past, a slice in each round: a save, or the endless log of a
 * viewer such as `presentscope top`. Any thread may create one; then it is the worker's.
 */
#ifndef PS_RUNTIME_REPLAY_H
#define PS_RUNTIME_REPLAY_H

#include "runtime/past.h"
#include "runtime/silence.h"

struct ps_replay {
    struct ps_replay *next;
    struct ps_span span;
    const char *reason; /* for the log's last line */
    bool is_for_player;
    struct ps_receipt *receipt;

    /* A viewer has a writer of its own, which never waits for it. */
    int socket; /* -1 for a save */
    struct ps_writer socket_writer;

    struct ps_writer *writer;
    struct ps_log *log;            /* NULL before it has begun, and once it is closed */
    const struct ps_entry *cursor; /* the next to write; NULL when it has caught up */
    int64_t flushed_ns;
};

/* It takes the socket over, unless it returns NULL for want of memory. */
struct ps_replay *ps_replay_create(struct ps_span span, int socket, const char *reason);
void ps_replay_destroy(struct ps_replay *replay);

/* A save goes to `file_writer`. Without memory, the replay is settled as failed. */
void ps_replay_begin(struct ps_replay *replay, const struct ps_past *past,
                     struct ps_writer *file_writer, const struct ps_app_names *names,
                     const struct ps_settings *settings);

/* Writes the entry at the cursor, even if the disk is so far behind that it can only be counted. */
void ps_replay_step(struct ps_replay *replay);

/*
 * Writes what the writer has room for, and closes the log once the span is complete, or with
 * `is_last` once there is nothing more in the past.
 */
void ps_replay_advance(struct ps_replay *replay, struct ps_past *past, const struct ps_hub *hub,
                       const struct ps_silence *silence, bool is_last);

#endif
