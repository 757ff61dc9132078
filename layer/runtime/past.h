/*
 * The flight recorder's memory: all that was published in the last seconds, in the order in which
 * it came. Its owner decides what is added and when the oldest goes. The worker only.
 */
#ifndef PS_RUNTIME_PAST_H
#define PS_RUNTIME_PAST_H

#include "log/log.h"

enum ps_entry_kind {
    PS_ENTRY_FRAME,
    PS_ENTRY_CALIBRATION,
    PS_ENTRY_NOTE,
    PS_ENTRY_STREAM_END,
};

/* The first member of each kind's own structure. */
struct ps_entry {
    struct ps_entry *next; /* the newer one */
    enum ps_entry_kind kind;
    size_t size;
    int64_t time_ns;
    int64_t played_ns; /* the past's, when it was added */
};

/* A copy of a swapchain's facts. Its own entry is the last to name it, and so frees it. */
struct ps_kept_stream {
    struct ps_entry end;
    struct ps_kept_stream *next;  /* among those that have not ended */
    const struct ps_stream *live; /* until then */
    struct ps_stream copy;

    /* Of its newest frame. `shown_ns` is the last displayed one's, or 0 after one that is unknown.
     */
    struct ps_kept_state *state;
    uint64_t next_number;
    int64_t present_ns, shown_ns;
};

/* A zeroed past is empty. */
struct ps_past {
    struct ps_entry *oldest, *newest;
    struct ps_kept_stream *streams;
    size_t bytes;
    int64_t present_ns; /* its newest frame's */
    int64_t played_ns;  /* a clock that goes by the frames; see PS_LONGEST_PLAYED_FRAME_NS */
};

/* NULL before the swapchain's first frame was added. */
struct ps_kept_stream *ps_past_stream(struct ps_past *past, const struct ps_stream *live);

/* Each returns the new entry, or NULL if there was nothing to keep, or no memory for it. */
struct ps_entry *ps_past_add_frame(struct ps_past *past, const struct ps_stream *live,
                                   const struct ps_resolved_frame *resolved);
struct ps_entry *ps_past_add_calibration(struct ps_past *past, const struct ps_stream *live,
                                         const struct ps_calibration *calibration);
struct ps_entry *ps_past_add_note(struct ps_past *past, const struct ps_note *note);
struct ps_entry *ps_past_end_stream(struct ps_past *past, const struct ps_stream *live);

void ps_past_drop_oldest(struct ps_past *past);
void ps_past_clear(struct ps_past *past);

/* Where a log must begin to have as much play as the span is long, its first frame whole. */
int64_t ps_past_start_of(const struct ps_past *past, struct ps_span span);

/* The settings before the first change since then, or NULL if there was none. */
const struct ps_settings *ps_past_settings_at(const struct ps_past *past, int64_t instant_ns);

/* Gives the entry to the log, if it lies in the span or changes a setting before it. The log must
 * get every later one too. */
void ps_entry_replay(const struct ps_entry *entry, struct ps_span span, struct ps_log *log);

#endif
