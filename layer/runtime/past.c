#include "runtime/past.h"

#include "base/say.h"
#include "base/time.h"
#include "core/user_notes.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

/* What follows a stream's facts changes now and then. Frames share it for as long as it does not.
 */
struct ps_kept_state {
    size_t holders;
    unsigned char bytes[sizeof(struct ps_stream) - offsetof(struct ps_stream, refresh)];
};

#define STATE_OF(stream) ((char *)(stream) + offsetof(struct ps_stream, refresh))

struct frame_entry {
    struct ps_entry entry;
    struct ps_kept_stream *stream;
    struct ps_kept_state *state;
    uint32_t lost_before;
    struct ps_resolved_frame resolved;
};

struct calibration_entry {
    struct ps_entry entry;
    struct ps_kept_stream *stream;
    struct ps_calibration calibration;
};

struct note_entry {
    struct ps_entry entry;
    alignas(max_align_t) struct ps_note note; /* with the rest of its kind's structure */
};

static struct ps_entry *link_entry(struct ps_past *past, struct ps_entry *entry)
{
    *(past->oldest ? &past->newest->next : &past->oldest) = entry;
    past->newest = entry;
    entry->played_ns = past->played_ns;
    past->bytes += entry->size;
    return entry;
}

static void *add_entry(struct ps_past *past, enum ps_entry_kind kind, size_t size, int64_t time_ns)
{
    struct ps_entry *entry = malloc(size);
    if (!entry) {
        ps_warn_out_of_memory();
        return NULL;
    }
    *entry = (struct ps_entry){.kind = kind, .size = size, .time_ns = time_ns};
    return link_entry(past, entry);
}

static struct ps_kept_stream **find_stream(struct ps_past *past, const struct ps_stream *live)
{
    struct ps_kept_stream **link = &past->streams;
    while (*link && (*link)->live != live)
        link = &(*link)->next;
    return link;
}

struct ps_kept_stream *ps_past_stream(struct ps_past *past, const struct ps_stream *live)
{
    return *find_stream(past, live);
}

static struct ps_kept_stream *keep_stream(struct ps_past *past, const struct ps_stream *live,
                                          uint64_t first_number)
{
    struct ps_kept_stream **link = find_stream(past, live);
    if (*link)
        return *link;
    *link = malloc(sizeof(**link));
    if (*link)
        **link = (struct ps_kept_stream){.live = live, .copy = *live, .next_number = first_number};
    else
        ps_warn_out_of_memory();
    return *link;
}

static void release_state(struct ps_past *past, struct ps_kept_state *state)
{
    if (state && --state->holders == 0) {
        past->bytes -= sizeof(*state);
        free(state);
    }
}

static bool follow_state(struct ps_past *past, struct ps_kept_stream *stream)
{
    const char *now = STATE_OF(stream->live);
    if (stream->state && memcmp(stream->state->bytes, now, sizeof(stream->state->bytes)) == 0)
        return true;
    struct ps_kept_state *state = malloc(sizeof(*state));
    if (!state) {
        ps_warn_out_of_memory();
        return false;
    }
    state->holders = 1;
    memcpy(state->bytes, now, sizeof(state->bytes));
    past->bytes += sizeof(*state);
    release_state(past, stream->state);
    stream->state = state;
    return true;
}

struct ps_entry *ps_past_add_frame(struct ps_past *past, const struct ps_stream *live,
                                   const struct ps_resolved_frame *resolved)
{
    const struct ps_frame *frame = &resolved->frame;
    past->played_ns +=
        ps_clamp(frame->present.begin_ns - past->present_ns, 0, PS_LONGEST_PLAYED_FRAME_NS);
    past->present_ns = ps_max(past->present_ns, frame->present.begin_ns);

    struct ps_kept_stream *stream = keep_stream(past, live, frame->number);
    struct frame_entry *kept =
        stream && follow_state(past, stream)
            ? add_entry(past, PS_ENTRY_FRAME, sizeof(*kept), frame->present.begin_ns)
            : NULL;
    if (!kept)
        return NULL;
    kept->stream = stream;
    /* Outside a capture, nothing else counts the presents that got no frame. */
    kept->lost_before = (uint32_t)(frame->number - stream->next_number);
    kept->resolved = *resolved;
    kept->state = stream->state;
    kept->state->holders++;

    stream->next_number = frame->number + 1;
    stream->present_ns = frame->present.begin_ns;
    if (resolved->outcome.status != PS_DISCARDED || kept->lost_before)
        stream->shown_ns = resolved->outcome.status == PS_DISPLAYED ? resolved->shown_ns : 0;
    return &kept->entry;
}

struct ps_entry *ps_past_add_calibration(struct ps_past *past, const struct ps_stream *live,
                                         const struct ps_calibration *calibration)
{
    struct ps_kept_stream *stream = ps_past_stream(past, live);
    struct calibration_entry *kept = stream ? add_entry(past, PS_ENTRY_CALIBRATION, sizeof(*kept),
                                                        calibration->sample.monotonic_ns)
                                            : NULL;
    if (!kept)
        return NULL;
    kept->stream = stream;
    kept->calibration = *calibration;
    return &kept->entry;
}

struct ps_entry *ps_past_add_note(struct ps_past *past, const struct ps_note *note)
{
    size_t start = offsetof(struct note_entry, note);
    char *kept = add_entry(past, PS_ENTRY_NOTE, start + note->size, note->time_ns);
    if (kept)
        memcpy(kept + start, note, note->size);
    return (struct ps_entry *)kept;
}

struct ps_entry *ps_past_end_stream(struct ps_past *past, const struct ps_stream *live)
{
    struct ps_kept_stream **link = find_stream(past, live), *stream = *link;
    if (!stream)
        return NULL;
    *link = stream->next;
    stream->live = NULL;
    release_state(past, stream->state);
    stream->end = (struct ps_entry){
        .kind = PS_ENTRY_STREAM_END, .size = sizeof(*stream), .time_ns = stream->present_ns};
    return link_entry(past, &stream->end);
}

void ps_past_drop_oldest(struct ps_past *past)
{
    struct ps_entry *oldest = past->oldest;
    past->oldest = oldest->next;
    past->bytes -= oldest->size;
    if (oldest->kind == PS_ENTRY_FRAME)
        release_state(past, ((struct frame_entry *)oldest)->state);
    free(oldest);
}

void ps_past_clear(struct ps_past *past)
{
    while (past->streams)
        ps_past_end_stream(past, past->streams->live);
    while (past->oldest)
        ps_past_drop_oldest(past);
}

int64_t ps_past_start_of(const struct ps_past *past, struct ps_span span)
{
    /* An app that hangs or has paused is saved with the seconds before it did. */
    int64_t silent_ns = span.end_ns - past->present_ns;
    int64_t from_ns = past->played_ns + (silent_ns < PS_LONGEST_PLAYED_FRAME_NS ? silent_ns : 0) -
                      (span.end_ns - span.begin_ns);
    int64_t start_ns = 0;
    for (const struct ps_entry *entry = past->oldest; entry && entry->played_ns <= from_ns;
         entry = entry->next)
        start_ns = entry->kind == PS_ENTRY_FRAME ? entry->time_ns : start_ns;
    return start_ns;
}

static const struct ps_setting_note *as_change(const struct ps_entry *entry)
{
    if (entry->kind != PS_ENTRY_NOTE)
        return NULL;
    const struct ps_note *note = &((const struct note_entry *)entry)->note;
    return note->kind == PS_NOTE_SETTING ? (const struct ps_setting_note *)note : NULL;
}

const struct ps_settings *ps_past_settings_at(const struct ps_past *past, int64_t instant_ns)
{
    for (const struct ps_entry *entry = past->oldest; entry; entry = entry->next) {
        if (as_change(entry) && entry->time_ns >= instant_ns)
            return as_change(entry)->before;
    }
    return NULL;
}

static void replay_frame(const struct frame_entry *kept, struct ps_log *log)
{
    struct ps_stream *stream = &kept->stream->copy;
    memcpy(STATE_OF(stream), kept->state->bytes, sizeof(kept->state->bytes));
    if (kept->lost_before)
        ps_log_loss(
            log, stream,
            &(struct ps_loss){0, kept->lost_before, "the layer could not keep up with them"});
    ps_log_frame(log, stream, &kept->resolved);
}

void ps_entry_replay(const struct ps_entry *entry, struct ps_span span, struct ps_log *log)
{
    if (entry->kind == PS_ENTRY_STREAM_END)
        ps_log_stream_ended(log, &((const struct ps_kept_stream *)entry)->copy);
    if ((entry->time_ns < span.begin_ns && !as_change(entry)) || entry->time_ns > span.end_ns)
        return;

    if (entry->kind == PS_ENTRY_FRAME) {
        replay_frame((const struct frame_entry *)entry, log);
    } else if (entry->kind == PS_ENTRY_CALIBRATION) {
        const struct calibration_entry *kept = (const struct calibration_entry *)entry;
        ps_log_calibration(log, &kept->stream->copy, &kept->calibration);
    } else if (entry->kind == PS_ENTRY_NOTE) {
        ps_log_note(log, &((const struct note_entry *)entry)->note);
    }
}
