/* Something that happened beside the frames. Plain values, without pointers to what may be freed.
 */
#ifndef PS_CORE_NOTE_H
#define PS_CORE_NOTE_H

#include <presentscope/compiles.h>
#include <presentscope/idle.h>
#include <presentscope/vocabulary.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum ps_note_kind {
    PS_NOTE_MARK,
    PS_NOTE_SETTING,
    PS_NOTE_SAMPLE,
    PS_NOTE_STACKS,
    PS_NOTE_ALIVE,
    PS_NOTE_OUTCOME,
    PS_NOTE_COMPILE,
    PS_NOTE_IDLE,
};

/* The first member of each kind's own structure. */
struct ps_note {
    struct ps_note *next;
    enum ps_note_kind kind;
    int64_t time_ns;
    size_t size; /* of that structure, so that a subscriber can keep a copy */
};

static inline bool ps_is_sampled(const struct ps_note *note)
{
    return note->kind == PS_NOTE_SAMPLE || note->kind == PS_NOTE_STACKS;
}

/* A sign of life: the app is there, and none of its presents has returned for this long. */
struct ps_alive_note {
    struct ps_note note;
    int64_t silent_ns;
};

struct ps_compile_note {
    struct ps_note note;
    struct ps_compile compile;
};

struct ps_idle_note {
    struct ps_note note;
    struct ps_idle idle;
};

/* The run is over, whatever the app does next, unless that is to present on a new swapchain. */
struct ps_outcome_note {
    struct ps_note note;
    enum run_end ended;
    const char *reason; /* a string constant */
};

#endif
