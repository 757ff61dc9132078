/* Something that happened beside the frames. Plain values, without pointers to what may be freed.
 */
#ifndef PS_CORE_NOTE_H
#define PS_CORE_NOTE_H

#include <stddef.h>
#include <stdint.h>

enum ps_note_kind {
    PS_NOTE_MARK,
    PS_NOTE_SETTING,
    PS_NOTE_SAMPLE,
};

/* The first member of each kind's own structure. */
struct ps_note {
    struct ps_note *next;
    enum ps_note_kind kind;
    int64_t time_ns;
    size_t size; /* of that structure, so that a subscriber can keep a copy */
};

#endif
