/* Unwinds by the DWARF rules in an ELF module's .eh_frame, which may hold anything. One thread. */
#ifndef PS_STACKS_EH_FRAME_H
#define PS_STACKS_EH_FRAME_H

#include "stacks/machine.h"
#include "stacks/modules.h"

struct ps_rule {
    enum {
        PS_RULE_SAME,
        PS_RULE_UNDEFINED,
        PS_RULE_AT_OFFSET, /* from the CFA, which is the stack pointer before the call */
        PS_RULE_IS_OFFSET,
        PS_RULE_IN_REGISTER,   /* plus `value` */
        PS_RULE_AT_EXPRESSION, /* whose address is `value` */
        PS_RULE_IS_EXPRESSION,
    } kind;
    unsigned number;
    uintptr_t value;
};

/* How to find the caller's registers, at one address. */
struct ps_rules {
    uintptr_t function, function_end;
    bool is_signal_frame;
    struct ps_rule cfa, registers[PS_REGISTERS];
};

bool ps_eh_frame_find(struct ps_memory *memory, const struct ps_code *code, uintptr_t pc,
                      struct ps_rules *rules);

enum ps_step ps_eh_frame_step(struct ps_memory *memory, const struct ps_rules *rules,
                              const struct ps_stack *stack, struct ps_registers *registers);

#endif
