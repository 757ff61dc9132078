/* The format is in Microsoft's "x64 exception handling" and "x64 prolog and epilog". */
#include "stacks/pdata.h"

#define LONGEST_CHAIN 8
#define IS_CHAINED 4
#define MOST_POPS 16
#define UNREADABLE 1 /* no function's codes lie at an odd address */

enum {
    PUSH = 0,
    ALLOCATE_LARGE = 1,
    ALLOCATE_SMALL = 2,
    SET_FRAME_REGISTER = 3,
    SAVE = 4,
    SAVE_FAR = 5,
    EPILOGUE = 6,
    SAVE_VECTOR = 8,
    SAVE_VECTOR_FAR = 9,
    PUSH_MACHINE_FRAME = 10,
};

struct info {
    unsigned version, flags, prologue_size, frame_register, frame_offset;
    struct ps_cursor codes;
    struct ps_pdata_row parent; /* if it is chained */
};

/* From the number in an instruction to DWARF's. */
static unsigned register_of(unsigned number)
{
    static const unsigned char first[] = {0, 2, 1, PS_BX, PS_SP, PS_BP, PS_SI, PS_DI};
    return number < sizeof(first) ? first[number] : number % PS_REGISTERS;
}

struct ps_pdata_row ps_pdata_find(struct ps_memory *memory, const struct ps_code *code,
                                  uintptr_t pc)
{
    struct ps_pdata_row row;
    for (size_t low = 0, high = code->table_size / sizeof(row); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (!ps_memory_read(memory, code->table + middle * sizeof(row), &row, sizeof(row)))
            return (struct ps_pdata_row){.info = UNREADABLE};
        if (pc - code->base < row.begin)
            high = middle;
        else if (pc - code->base >= row.end)
            low = middle + 1;
        else
            return row;
    }
    return (struct ps_pdata_row){0};
}

static bool read_info(struct ps_memory *memory, const struct ps_code *code, struct ps_pdata_row row,
                      struct info *info)
{
    unsigned char head[4];
    uintptr_t codes = code->base + row.info + sizeof(head);
    if (!row.info || row.info % 4 ||
        !ps_memory_read(memory, code->base + row.info, head, sizeof(head)))
        return false;
    uintptr_t size = 2 * (uintptr_t)head[2];
    *info = (struct info){.version = head[0] & 7,
                          .flags = head[0] >> 3,
                          .prologue_size = head[1],
                          .frame_register = head[3] & 15,
                          .frame_offset = head[3] & 0xf0,
                          .codes = {memory, codes, codes + size, false}};
    return (info->version == 1 || info->version == 2) &&
           (!(info->flags & IS_CHAINED) ||
            ps_memory_read(memory, codes + size + size % 4, &info->parent, sizeof(info->parent)));
}

uint32_t ps_pdata_function(struct ps_memory *memory, const struct ps_code *code,
                           struct ps_pdata_row row)
{
    struct info info;
    for (int i = 0; i < LONGEST_CHAIN && read_info(memory, code, row, &info); i++) {
        if (!(info.flags & IS_CHAINED))
            return row.begin;
        row = info.parent;
    }
    return 0;
}

static bool pop(struct ps_registers *registers, unsigned number, const struct ps_stack *stack)
{
    uintptr_t sp = registers->values[PS_SP];
    registers->values[PS_SP] += PS_WORD;
    return ps_restore(registers, number, stack, sp);
}

/*
 * The codes do not hold once an epilogue has begun to pop, so the rest of it is acted out. An
 * epilogue ends in a return or in a jump to another function.
 */
static bool finish_epilogue(struct ps_memory *memory, const struct ps_code *code,
                            struct ps_pdata_row row, const struct ps_stack *stack,
                            struct ps_registers *registers)
{
    struct ps_registers after = *registers;
    struct ps_cursor cursor = ps_cursor_at(memory, registers->values[PS_PC]);
    unsigned prefix, byte, pops = 0;
    for (;; pops++) {
        byte = (unsigned)ps_take(&cursor, 1);
        prefix = (byte & 0xf0) == 0x40 || byte == 0xf3 ? byte : 0;
        byte = prefix ? (unsigned)ps_take(&cursor, 1) : byte;
        if ((byte & 0xf8) != 0x58 || pops == MOST_POPS)
            break;
        pop(&after, register_of((byte & 7) | (prefix & 1) << 3), stack);
    }
    bool leaves = byte == 0xc3 || byte == 0xc2;
    if (byte == 0xe9 || byte == 0xeb) {
        uintptr_t target = (uintptr_t)ps_take_signed(&cursor, byte == 0xe9 ? 4 : 1);
        target += cursor.at;
        struct ps_pdata_row there = ps_pdata_find(memory, code, target);
        struct info info;
        /* GCC's cold parts are functions of their own, whose frame is there from the start. */
        leaves = pops || !there.info ||
                 (there.begin != row.begin && target == code->base + there.begin &&
                  read_info(memory, code, there, &info) && !(info.flags & IS_CHAINED) &&
                  (info.prologue_size || info.codes.at == info.codes.end));
    } else if (byte == 0xff) {
        unsigned operand = (unsigned)ps_take(&cursor, 1);
        leaves = (operand & 0x38) == 0x20 && (pops || operand == 0x25 || (prefix & 0xf8) == 0x48);
    }
    if (leaves)
        *registers = after;
    return leaves;
}

/* Undoes the prologue's steps that come before `done`. */
static enum ps_step undo(struct info *info, uintptr_t done, const struct ps_stack *stack,
                         struct ps_registers *registers)
{
    struct ps_cursor *codes = &info->codes;
    uintptr_t *sp = &registers->values[PS_SP], frame = *sp;
    unsigned frame_register = register_of(info->frame_register);
    bool has_frame = info->frame_register && ps_knows(registers, frame_register);
    uintptr_t fixed_frame = registers->values[frame_register] - info->frame_offset;
    if (has_frame && done >= info->prologue_size)
        frame = fixed_frame;

    while (codes->at < codes->end && !codes->has_failed) {
        bool is_done = ps_take(codes, 1) <= done;
        unsigned byte = (unsigned)ps_take(codes, 1), operation = byte & 15, detail = byte >> 4;
        uintptr_t operand = 0;
        if (operation == SAVE_FAR || operation == SAVE_VECTOR_FAR ||
            (operation == ALLOCATE_LARGE && detail))
            operand = (uintptr_t)ps_take(codes, 4);
        else if (operation == SAVE || operation == SAVE_VECTOR || operation == ALLOCATE_LARGE)
            operand = PS_WORD * (uintptr_t)ps_take(codes, 2);
        else if (operation == ALLOCATE_SMALL)
            operand = PS_WORD * (detail + 1);

        if (!is_done || operation == SAVE_VECTOR || operation == SAVE_VECTOR_FAR ||
            (operation == EPILOGUE && info->version == 2))
            continue;
        if (operation == PUSH) {
            pop(registers, register_of(detail), stack);
        } else if (operation == ALLOCATE_SMALL || operation == ALLOCATE_LARGE) {
            *sp += operand;
        } else if (operation == SET_FRAME_REGISTER && has_frame) {
            *sp = fixed_frame;
        } else if (operation == SAVE || operation == SAVE_FAR) {
            ps_restore(registers, register_of(detail), stack, frame + operand);
        } else if (operation == PUSH_MACHINE_FRAME) {
            uintptr_t saved = *sp + (detail ? PS_WORD : 0);
            return ps_restore(registers, PS_PC, stack, saved) &&
                           ps_restore(registers, PS_SP, stack, saved + 3 * PS_WORD)
                       ? PS_STEP_INTERRUPTED
                       : PS_STEP_CUT;
        } else {
            return PS_STEP_CUT;
        }
    }
    return codes->has_failed ? PS_STEP_CUT : PS_STEP_RETURNED;
}

static enum ps_step undo_chain(struct ps_memory *memory, const struct ps_code *code,
                               struct ps_pdata_row row, const struct ps_stack *stack,
                               struct ps_registers *registers)
{
    uintptr_t done = registers->values[PS_PC] - code->base - row.begin;
    struct info info;
    for (int i = 0; i < LONGEST_CHAIN && read_info(memory, code, row, &info); i++) {
        enum ps_step step = undo(&info, done, stack, registers);
        if (step != PS_STEP_RETURNED || !(info.flags & IS_CHAINED))
            return step;
        row = info.parent;
        done = UINTPTR_MAX;
    }
    return PS_STEP_CUT;
}

enum ps_step ps_pdata_step(struct ps_memory *memory, const struct ps_code *code,
                           struct ps_pdata_row row, bool is_interrupted,
                           const struct ps_stack *stack, struct ps_registers *registers)
{
    /* Only a function that calls nothing and leaves the stack alone may lack a row. */
    if (!code->table_size || (!row.info && !is_interrupted))
        return PS_STEP_CUT;
    if (row.info && !(is_interrupted && finish_epilogue(memory, code, row, stack, registers))) {
        enum ps_step step = undo_chain(memory, code, row, stack, registers);
        if (step != PS_STEP_RETURNED)
            return step;
    }
    if (!pop(registers, PS_PC, stack))
        return PS_STEP_CUT;
    return registers->values[PS_PC] || !row.info ? PS_STEP_RETURNED : PS_STEP_OUTERMOST;
}
