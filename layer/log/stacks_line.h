/* The note that carries a profile of the stacks, or the reason why there is none. */
#ifndef PS_LOG_STACKS_LINE_H
#define PS_LOG_STACKS_LINE_H

#include "core/note.h"

/* The numbers in a row of each table; log_fields.h says what they are. */
#define PS_CALL_COLUMNS 4
#define PS_SLICE_COLUMNS 5
#define PS_USUAL_COLUMNS 3

struct ps_stacks_note {
    struct ps_note note;
    int64_t frame_ns, usual_frame_ns, from_ns, usual_span_ns, period_ns;
    const char *method, *reason; /* string constants, or NULL */
    size_t call_count, slice_count, usual_count, module_count;
    /* The three tables in that order, and then each module's path and build id, as strings. */
    int64_t numbers[];
};

struct ps_rows {
    const int64_t *numbers;
    size_t count, columns;
};

static inline struct ps_rows ps_call_rows(const struct ps_stacks_note *stacks)
{
    return (struct ps_rows){stacks->numbers, stacks->call_count, PS_CALL_COLUMNS};
}

static inline struct ps_rows ps_slice_rows(const struct ps_stacks_note *stacks)
{
    const int64_t *numbers = stacks->numbers + stacks->call_count * PS_CALL_COLUMNS;
    return (struct ps_rows){numbers, stacks->slice_count, PS_SLICE_COLUMNS};
}

static inline struct ps_rows ps_usual_rows(const struct ps_stacks_note *stacks)
{
    const int64_t *numbers = ps_slice_rows(stacks).numbers + stacks->slice_count * PS_SLICE_COLUMNS;
    return (struct ps_rows){numbers, stacks->usual_count, PS_USUAL_COLUMNS};
}

static inline const char *ps_module_texts(const struct ps_stacks_note *stacks)
{
    return (const char *)(ps_usual_rows(stacks).numbers + stacks->usual_count * PS_USUAL_COLUMNS);
}

#endif
