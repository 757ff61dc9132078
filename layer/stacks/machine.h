/* A thread's registers and stack, as each step of an unwinding leaves them. Plain values. */
#ifndef PS_STACKS_MACHINE_H
#define PS_STACKS_MACHINE_H

#include "stacks/memory.h"

#include <string.h>

/* As DWARF numbers them. Elsewhere than on x86 the code only has to compile. */
#ifdef __i386__
enum {
    PS_BX = 3,
    PS_SP,
    PS_BP,
    PS_SI,
    PS_DI,
    PS_PC,
    PS_REGISTERS
};
#define PS_KEPT_BY_CALLS (1u << PS_BX | 1u << PS_BP | 1u << PS_SI | 1u << PS_DI)
#else
enum {
    PS_BX = 3,
    PS_SI,
    PS_DI,
    PS_BP,
    PS_SP,
    PS_R12 = 12,
    PS_PC = 16,
    PS_REGISTERS
};
#define PS_KEPT_BY_CALLS (1u << PS_BX | 1u << PS_BP | 0xfu << PS_R12)
#endif

#define PS_WORD sizeof(uintptr_t)

struct ps_registers {
    uint32_t known; /* a bit for each */
    uintptr_t values[PS_REGISTERS];
};

static inline bool ps_knows(const struct ps_registers *registers, uint64_t number)
{
    return number < PS_REGISTERS && registers->known >> number & 1;
}

static inline void ps_set_register(struct ps_registers *registers, unsigned number, uintptr_t value)
{
    registers->known |= 1u << number;
    registers->values[number] = value;
}

/* Under Wine, a copy may hold another stack from `offset` on. Zeroed, there is none. */
struct ps_second_stack {
    uintptr_t start;
    size_t offset;
};

/*
 * The copy that came with a sample, or the memory itself while its thread sleeps. Never both: a
 * thread that has run on has other frames there.
 */
struct ps_stack {
    struct ps_memory *live;
    const unsigned char *copy;
    uintptr_t start;
    size_t size;
    struct ps_second_stack second;
};

static inline bool ps_stack_word(const struct ps_stack *stack, uintptr_t address, uintptr_t *word)
{
    if (stack->live)
        return ps_memory_read(stack->live, address, word, PS_WORD);
    size_t first_size = stack->second.offset ? stack->second.offset : stack->size;
    bool is_first = address - stack->start < first_size;
    size_t at = address - (is_first ? stack->start : stack->second.start);
    size_t size = is_first ? first_size : stack->size - first_size;
    if (size < PS_WORD || at > size - PS_WORD)
        return false;
    memcpy(word, stack->copy + (is_first ? 0 : first_size) + at, PS_WORD);
    return true;
}

/* Loads a register from the stack. It is unknown if that place cannot be read. */
static inline bool ps_restore(struct ps_registers *registers, unsigned number,
                              const struct ps_stack *stack, uintptr_t address)
{
    bool is_read = ps_stack_word(stack, address, &registers->values[number]);
    registers->known = (registers->known & ~(1u << number)) | (uint32_t)is_read << number;
    return is_read;
}

/* What a step from a function to its caller came to. */
enum ps_step {
    PS_STEP_CUT,
    PS_STEP_OUTERMOST,
    PS_STEP_RETURNED,    /* the pc is a return address */
    PS_STEP_INTERRUPTED, /* the pc is where the caller was stopped, as by a signal */
};

#endif
