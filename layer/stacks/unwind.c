#include "stacks/unwind.h"

#include "stacks/x86.h"

/* So many callers must follow from a frame pointer that was searched for, if the stack has them. */
#define CONFIRMING_CALLS 4

void ps_unwinder_reload(struct ps_unwinder *unwinder, bool may_renumber)
{
    ps_modules_reload(&unwinder->modules);
    if (may_renumber)
        ps_modules_compact(&unwinder->modules);
    for (size_t i = 0; i < PS_KNOWN_PLACES; i++)
        unwinder->known[i].pc = 0;
}

static const struct ps_known_place *look_up(struct ps_unwinder *unwinder, uintptr_t pc)
{
    struct ps_known_place *known = &unwinder->known[(pc ^ pc >> 11) % PS_KNOWN_PLACES];
    if (pc && known->pc == pc)
        return known;
    struct ps_memory *memory = &unwinder->modules.memory;
    const struct ps_code *code = ps_modules_find(&unwinder->modules, pc);
    if (!code)
        return NULL;

    *known = (struct ps_known_place){.pc = pc, .follows_call = ps_follows_call(memory, pc + 1)};
    known->place.code = (uint32_t)(code - unwinder->modules.items);
    if (code->kind != PS_CODE_ANONYMOUS)
        known->place.offset = pc - code->base;
    if (code->kind == PS_CODE_PE) {
        known->row = ps_pdata_find(memory, code, pc);
        known->place.function = ps_pdata_function(memory, code, known->row);
    } else if (code->kind == PS_CODE_ELF && ps_eh_frame_find(memory, code, pc, &known->rules)) {
        known->has_rules = true;
        known->place.function = known->rules.function - code->base;
        known->is_dispatcher = ps_is_wine_dispatcher(memory, code, known->rules.function);
    }
    return known;
}

static bool lacks_frame_pointer(const struct ps_known_place *known,
                                const struct ps_registers *registers)
{
    return known->has_rules && !known->is_dispatcher &&
           known->rules.cfa.kind == PS_RULE_IN_REGISTER && known->rules.cfa.number == PS_BP &&
           !ps_knows(registers, PS_BP);
}

static enum ps_step step_out(struct ps_modules *modules, const struct ps_known_place *known,
                             bool is_interrupted, const struct ps_stack *stack,
                             struct ps_registers *registers)
{
    const struct ps_code *code = &modules->items[known->place.code];
    uintptr_t sp = registers->values[PS_SP];
    enum ps_step step = PS_STEP_CUT;
    /* From Wine 9 on, the dispatcher's own rules lead to where the thread began on Unix. */
    if (known->is_dispatcher)
        step = ps_wine_step(stack, registers);
    else if (code->kind == PS_CODE_PE)
        step = ps_pdata_step(&modules->memory, code, known->row, is_interrupted, stack, registers);
    else if (known->has_rules)
        step = ps_eh_frame_step(&modules->memory, &known->rules, stack, registers);
    return step == PS_STEP_RETURNED && registers->values[PS_SP] <= sp ? PS_STEP_CUT : step;
}

void ps_unwind(struct ps_unwinder *unwinder, struct ps_registers registers,
               const struct ps_stack *stack, int64_t time_ns, struct ps_trace *trace)
{
    struct ps_modules *modules = &unwinder->modules;
    size_t proven = 0; /* the calls before the first search for a frame pointer, if there was one */
    enum ps_step step = PS_STEP_INTERRUPTED;
    for (trace->count = 0; trace->count < PS_DEEPEST_STACK &&
                           (step == PS_STEP_INTERRUPTED || step == PS_STEP_RETURNED);) {
        bool is_interrupted = step == PS_STEP_INTERRUPTED;
        const struct ps_known_place *known =
            look_up(unwinder, registers.values[PS_PC] - !is_interrupted);
        if (!known || time_ns < modules->items[known->place.code].since_ns ||
            !(is_interrupted || known->follows_call || known->rules.is_signal_frame))
            break;
        trace->places[trace->count++] = known->place;
        if (lacks_frame_pointer(known, &registers) &&
            ps_find_frame_pointer(modules, &known->rules, stack, &registers) && !proven)
            proven = trace->count;
        step = step_out(modules, known, is_interrupted, stack, &registers);
    }
    trace->is_whole = step == PS_STEP_OUTERMOST;
    if (proven && !trace->is_whole && trace->count < proven + CONFIRMING_CALLS)
        trace->count = proven;
}
