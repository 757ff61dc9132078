/*
 * Turns registers and a stack into calls. It gives only what the modules' tables prove, and cuts
 * the stack at the first doubt. One thread.
 */
#ifndef PS_STACKS_UNWIND_H
#define PS_STACKS_UNWIND_H

#include "stacks/eh_frame.h"
#include "stacks/pdata.h"

#define PS_DEEPEST_STACK 128
#define PS_KNOWN_PLACES 2048

/* As in struct ps_call. Both addresses are 0 in anonymous code. */
struct ps_place {
    uint32_t code; /* an index into the modules */
    uintptr_t function, offset;
};

struct ps_trace {
    size_t count;
    bool is_whole;
    struct ps_place places[PS_DEEPEST_STACK]; /* innermost first */
};

/* What the tables say about one address. */
struct ps_known_place {
    uintptr_t pc;
    struct ps_place place;
    bool has_rules, is_dispatcher, follows_call;
    struct ps_rules rules;
    struct ps_pdata_row row;
};

/* Zeroed, it knows no module. */
struct ps_unwinder {
    struct ps_modules modules;
    struct ps_known_place known[PS_KNOWN_PLACES];
};

/* Looks at what is mapped now. Earlier traces stay valid, unless `may_renumber`. */
void ps_unwinder_reload(struct ps_unwinder *unwinder, bool may_renumber);

/* `time_ns` is when the thread had those registers. The trace may be empty. */
void ps_unwind(struct ps_unwinder *unwinder, struct ps_registers registers,
               const struct ps_stack *stack, int64_t time_ns, struct ps_trace *trace);

#endif
