/* Unwinds by the .pdata of a 64-bit Windows module, which may hold anything. One thread. */
#ifndef PS_STACKS_PDATA_H
#define PS_STACKS_PDATA_H

#include "stacks/machine.h"
#include "stacks/modules.h"

/* A row of the table, in addresses relative to the module. Zeroed, it is of a leaf function. */
struct ps_pdata_row {
    uint32_t begin, end, info;
};

struct ps_pdata_row ps_pdata_find(struct ps_memory *memory, const struct ps_code *code,
                                  uintptr_t pc);

/* A function that was split has a row for each part. This is where its first begins, or 0. */
uint32_t ps_pdata_function(struct ps_memory *memory, const struct ps_code *code,
                           struct ps_pdata_row row);

/* `is_interrupted` unless the pc is a return address. */
enum ps_step ps_pdata_step(struct ps_memory *memory, const struct ps_code *code,
                           struct ps_pdata_row row, bool is_interrupted,
                           const struct ps_stack *stack, struct ps_registers *registers);

#endif
