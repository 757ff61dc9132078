/*
 * One log that is being written, whatever it is for. A capture's is given its frames as they come.
 * The others follow the past with a cursor, a slice in each round, so they can begin before they
 * were asked for. Any thread may create one; then it is the worker's.
 */
#ifndef PS_RUNTIME_RECORDING_H
#define PS_RUNTIME_RECORDING_H

#include "runtime/past.h"
#include "runtime/sign.h"
#include "runtime/silence.h"

#define PS_AFTER_LONG_FRAME_NS (2 * PS_SECOND)

enum ps_purpose {
    PS_FOR_CAPTURE,
    PS_FOR_SAVE,
    PS_FOR_AUTOMATIC_SAVE, /* which goes on into the future */
    PS_FOR_VIEWER,         /* such as `presentscope top` */
    PS_FOR_BLACK_BOX,
};

struct ps_recording {
    struct ps_recording *next;
    enum ps_purpose purpose;
    struct ps_log_plan plan; /* the receipt is held */
    struct ps_span span;
    const char *reason; /* for the log's last line */
    bool is_for_player;
    enum ps_sign_kind told;

    struct ps_writer own_writer;   /* for a destination that never blocks */
    struct ps_log *log;            /* NULL before it has begun, and once it is closed */
    const struct ps_entry *cursor; /* the next to write; NULL when it has caught up */
    bool awaits_fitting;           /* a save has yet to be fitted to the room that there is */
    int64_t flushed_ns;
};

/* What a round tells each recording. */
struct ps_circumstances {
    struct ps_past *past;
    const struct ps_hub *hub;
    const struct ps_silence *silence;
    bool is_last; /* nothing more will be published */
};

/* It shares the receipt, or with NULL makes its own. Returns NULL when out of memory. */
struct ps_recording *ps_recording_create(enum ps_purpose purpose, struct ps_span span,
                                         const char *reason, struct ps_receipt *receipt);
void ps_recording_destroy(struct ps_recording *recording);

/* Opens the log. The settings are the newest. Without memory, the receipt is settled as failed. */
void ps_recording_begin(struct ps_recording *recording, const struct ps_past *past,
                        struct ps_writer *disk_writer, const struct ps_app_names *names,
                        const struct ps_settings *settings);

/* Writes the entry at the cursor, even if the disk is so far behind that it can only be counted. */
void ps_recording_step(struct ps_recording *recording);

/*
 * Writes what the writer has room for. It closes any log but a capture's once the span is complete,
 * or in the last round. Returns whether it needs another round soon.
 */
bool ps_recording_advance(struct ps_recording *recording, const struct ps_circumstances *now);

void ps_recording_close(struct ps_recording *recording, const struct ps_silence *silence);

/* What the player should have been told of it by now. */
enum ps_sign_kind ps_recording_sign(const struct ps_recording *recording);

#endif
