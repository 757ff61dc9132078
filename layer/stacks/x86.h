/* What the unwinder learns from the instructions themselves. One thread. */
#ifndef PS_STACKS_X86_H
#define PS_STACKS_X86_H

#include "stacks/eh_frame.h"

/* Whether the instruction that ends there is a call, as that before a return address is. */
bool ps_follows_call(struct ps_memory *memory, uintptr_t address);

/*
 * /proc does not give a sleeping thread's frame pointer. This looks for that of the function, which
 * the caller must distrust unless the rest of the stack then unwinds.
 */
bool ps_find_frame_pointer(struct ps_modules *modules, const struct ps_rules *rules,
                           const struct ps_stack *stack, struct ps_registers *registers);

/* Whether this is where Wine leaves a thread's Windows stack for its Unix one. */
bool ps_is_wine_dispatcher(struct ps_memory *memory, const struct ps_code *code,
                           uintptr_t function);

/* For a copy of a thread's Unix stack: where its Windows stack is, and where the copy may end. */
struct ps_second_stack ps_find_windows_stack(const struct ps_stack *stack);

/* From such a function to the Windows code that entered it, once it is on the Unix stack. */
enum ps_step ps_wine_step(const struct ps_stack *stack, struct ps_registers *registers);

#endif
