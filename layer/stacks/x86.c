#include "stacks/x86.h"

#define LONGEST_CALL 7
#define LONGEST_PROLOGUE 96
#define LONGEST_FUNCTION 32768
#define MOST_ARGUMENT_BYTES 64
#define PROBED_PAGE 4096

/* The frame pointer is so aligned already, which makes this a fixed step. Wine has it throughout.
 */
#define ALIGN_TO_16 "\x48\x83\xe4\xf0"

#define CALL_DIRECT 0xe8
#define CALL_OR_JUMP 0xff
#define CALL_THROUGH_TABLE 0x15
#define JUMP_THROUGH_TABLE 0x25

/* The length of "call *operand", whose next two bytes these are; or 0 for another instruction. */
static size_t indirect_call_size(unsigned operand, unsigned index)
{
    unsigned mode = operand >> 6, base = operand & 7;
    bool has_index = mode != 3 && base == 4;
    bool is_absolute = mode == 0 && (has_index ? index & 7 : base) == 5;
    if ((operand & 0x38) != 0x10)
        return 0;
    return 2u + has_index + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

bool ps_follows_call(struct ps_memory *memory, uintptr_t address)
{
    unsigned char bytes[LONGEST_CALL + 1] = {0}, *end = bytes + LONGEST_CALL;
    if (!ps_memory_read(memory, address - LONGEST_CALL, bytes, LONGEST_CALL))
        return false;
    for (const unsigned char *start = bytes; start <= end - 2; start++) {
        if (start[0] == CALL_OR_JUMP && start + indirect_call_size(start[1], start[2]) == end)
            return true;
    }
    return end[-5] == CALL_DIRECT;
}

/* The cursor is at the 32-bit distance to a slot of the global offset table. */
static uintptr_t through_table(struct ps_cursor cursor)
{
    uintptr_t distance = (uintptr_t)ps_take_signed(&cursor, 4);
    cursor.at += distance;
    return (uintptr_t)ps_take(&cursor, PS_WORD);
}

/* Whether the call that ends at `address` names that function, or its stub in the linkage table. */
static bool is_call_to(struct ps_memory *memory, uintptr_t address, uintptr_t function)
{
    struct ps_cursor cursor = ps_cursor_at(memory, address - 6);
    uint64_t first = ps_take(&cursor, 1), second = ps_take(&cursor, 1);
    if (first == CALL_OR_JUMP && second == CALL_THROUGH_TABLE)
        return through_table(cursor) == function;
    if (second != CALL_DIRECT)
        return false;
    uintptr_t target = address + (uintptr_t)ps_take_signed(&cursor, 4);
    /* A stub's jump may come after endbr64 and a prefix. */
    for (uintptr_t skipped = 0; target != function && skipped <= 5; skipped++) {
        cursor.at = target + skipped;
        if (ps_take(&cursor, 2) == (CALL_OR_JUMP | JUMP_THROUGH_TABLE << 8))
            return through_table(cursor) == function;
    }
    return target == function;
}

enum frame_size {
    FIXED,
    FIXED_BUT_FOR_ARGUMENTS,
    VARIABLE
};

/*
 * Finds the bytes from the stack pointer to the frame pointer that the prologue leaves.
 * Instructions are not told apart, so whatever looks like another change of the former counts.
 */
static enum frame_size measure_frame(struct ps_memory *memory, const struct ps_rules *rules,
                                     uintptr_t *size)
{
    unsigned char bytes[LONGEST_FUNCTION + sizeof(uint32_t)];
    size_t length = rules->function_end - rules->function;
    if (length > LONGEST_FUNCTION ||
        !ps_memory_read(memory, rules->function, bytes, length + sizeof(uint32_t)) ||
        !memmem(bytes, length < LONGEST_PROLOGUE ? length : LONGEST_PROLOGUE, "\x48\x89\xe5", 3))
        return VARIABLE;

    enum frame_size kind = FIXED;
    uint32_t reserved = 0;
    for (size_t i = 0; i + 3 < length; i++) {
        unsigned operation = bytes[i + 1], operand = bytes[i + 2];
        if (bytes[i] != 0x48 && bytes[i] != 0x4c)
            continue;
        bool has_constant = bytes[i] == 0x48 && (operation == 0x83 || operation == 0x81);
        bool subtracts = has_constant && operand == 0xec, adds = has_constant && operand == 0xc4;
        bool aligns = has_constant && operand == 0xe4;
        bool was_aligned = i >= 4 && memcmp(&bytes[i - 4], ALIGN_TO_16, 4) == 0;
        bool uses_register = (operation == 0x29 || operation == 0x89) && (operand & 0xc7) == 0xc4;
        uint32_t constant = 0;
        memcpy(&constant, &bytes[i + 3], operation == 0x83 ? 1 : 4);
        /* A larger frame is reserved a page at a time. */
        if ((aligns && memcmp(&bytes[i], ALIGN_TO_16, 4) != 0) || uses_register ||
            (subtracts && constant == PROBED_PAGE))
            return VARIABLE;
        if (subtracts && (!reserved || was_aligned) && i < LONGEST_PROLOGUE)
            reserved += constant;
        else if (subtracts && constant > MOST_ARGUMENT_BYTES)
            return VARIABLE;
        else if (subtracts || (adds && constant != reserved))
            kind = FIXED_BUT_FOR_ARGUMENTS;
    }
    *size = reserved;
    for (unsigned number = 0; number < PS_PC; number++)
        *size +=
            number != PS_BP && rules->registers[number].kind == PS_RULE_AT_OFFSET ? PS_WORD : 0;
    *size += -*size % 16;
    return kind;
}

/* A frame is never searched: its variables can hold whole chains of calls that have returned. */
bool ps_find_frame_pointer(struct ps_modules *modules, const struct ps_rules *rules,
                           const struct ps_stack *stack, struct ps_registers *registers)
{
    struct ps_memory *memory = &modules->memory;
    uintptr_t size, caller;
    enum frame_size kind = PS_WORD == 8 && rules->cfa.value == 2 * PS_WORD
                               ? measure_frame(memory, rules, &size)
                               : VARIABLE;
    for (uintptr_t pushed = 0; kind != VARIABLE && pushed <= MOST_ARGUMENT_BYTES;
         pushed += 2 * PS_WORD) {
        uintptr_t frame = registers->values[PS_SP] + pushed + size;
        if (ps_stack_word(stack, frame + PS_WORD, &caller) && ps_modules_find(modules, caller) &&
            (kind == FIXED && !pushed ? ps_follows_call(memory, caller)
                                      : is_call_to(memory, caller, rules->function))) {
            ps_set_register(registers, PS_BP, frame);
            return true;
        }
    }
    return false;
}

/* The offsets in Wine's `struct syscall_frame`, which lies just above the dispatcher's own call. */
#define WINE_PC 0x70
#define WINE_CODE_SEGMENT 0x78
#define WINE_SP 0x88
#define WINE_STACK_SEGMENT 0x90
#define WINE_FRAME_SIZE 0xa0
#define WINE_ALIGNMENT 64
#define WINE_MOST_ARGUMENT_BYTES 256

bool ps_is_wine_dispatcher(struct ps_memory *memory, const struct ps_code *code, uintptr_t function)
{
    static const unsigned char pops_pc[] = {0x8f, 0x41, WINE_PC};
    const char *name = strrchr(code->path, '/');
    unsigned char start[32];
    return PS_WORD == 8 && name && strcmp(name, "/ntdll.so") == 0 &&
           ps_memory_read(memory, function, start, sizeof(start)) &&
           memmem(start, sizeof(start), pops_pc, sizeof(pops_pc));
}

/* Returns the first that begins within `reach` of the stack pointer, or 0. */
static uintptr_t find_wine_frame(const struct ps_stack *stack, uintptr_t sp, size_t reach)
{
    uintptr_t code_segment, stack_segment;
    for (uintptr_t frame = sp + -sp % WINE_ALIGNMENT;
         frame - sp <= reach && ps_stack_word(stack, frame + WINE_CODE_SEGMENT, &code_segment) &&
         ps_stack_word(stack, frame + WINE_STACK_SEGMENT, &stack_segment);
         frame += WINE_ALIGNMENT) {
        if ((uint16_t)code_segment == 0x33 && (uint16_t)stack_segment == 0x2b)
            return frame;
    }
    return 0;
}

struct ps_second_stack ps_find_windows_stack(const struct ps_stack *stack)
{
    uintptr_t frame = find_wine_frame(stack, stack->start, stack->size), sp;
    if (!frame || frame + WINE_FRAME_SIZE - stack->start > stack->size ||
        !ps_stack_word(stack, frame + WINE_SP, &sp))
        return (struct ps_second_stack){0};
    return (struct ps_second_stack){sp, frame + WINE_FRAME_SIZE - stack->start};
}

enum ps_step ps_wine_step(const struct ps_stack *stack, struct ps_registers *registers)
{
    static const struct {
        unsigned char number, offset;
    } saved[] = {{PS_BX, 0x08}, {PS_SI, 0x20}, {PS_DI, 0x28},    {12, 0x50},       {13, 0x58},
                 {14, 0x60},    {15, 0x68},    {PS_PC, WINE_PC}, {PS_SP, WINE_SP}, {PS_BP, 0x98}};
    uintptr_t frame = find_wine_frame(stack, registers->values[PS_SP], WINE_MOST_ARGUMENT_BYTES);
    registers->known = 0;
    for (size_t i = 0; i < sizeof(saved) / sizeof(*saved); i++) {
        if (!frame ||
            !ps_restore(registers, saved[i].number % PS_REGISTERS, stack, frame + saved[i].offset))
            return PS_STEP_CUT;
    }
    return PS_STEP_INTERRUPTED;
}
