/* The format is that of DWARF 5, section 6.4, with the Linux Standard Base's encodings. */
#include "stacks/eh_frame.h"

#define LONGEST_ENTRY (1 << 20)
#define MOST_REMEMBERED 8
#define MOST_OPERANDS 8
#define LONGEST_EXPRESSION 64

/* How an address is written: its form in the low bits, and what it is counted from. */
enum {
    FORM_WORD = 0x00,
    FORM_ULEB = 0x01,
    FORM_U2 = 0x02,
    FORM_U4 = 0x03,
    FORM_U8 = 0x04,
    FORM_SLEB = 0x09,
    FORM_S2 = 0x0a,
    FORM_S4 = 0x0b,
    FORM_S8 = 0x0c,
    FORM_MASK = 0x0f,
    FROM_ITSELF = 0x10,
    FROM_HEADER = 0x30,
};

enum {
    CFA_NOP = 0x00,
    CFA_ADVANCE_1 = 0x02,
    CFA_ADVANCE_2 = 0x03,
    CFA_ADVANCE_4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_ARGS_SIZE = 0x2e,
    /* These have an operand in their low six bits. */
    CFA_ADVANCE = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

/* Those that compilers, linkers and the C library use. Any other cuts the stack. */
enum {
    OP_DEREF = 0x06,
    OP_CONST_1U = 0x08,
    OP_CONST_8S = 0x0f,
    OP_DROP = 0x13,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_GE = 0x2a,
    OP_LITERAL = 0x30,
    OP_REGISTER = 0x50,
    OP_BASE_REGISTER = 0x70,
    OP_BASE_REGISTER_END = 0x90,
};

/* Offsets are unsigned, and wrap as addresses do. */
static uintptr_t take_leb(struct ps_cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = ps_take(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        bool is_negative = is_signed && byte & 0x40 && shift + 7 < 64;
        return (uintptr_t)(is_negative ? value | UINT64_MAX << (shift + 7) : value);
    }
    cursor->has_failed = true;
    return 0;
}

static uintptr_t take_address(struct ps_cursor *cursor, unsigned encoding)
{
    unsigned form = encoding & FORM_MASK, origin = encoding & ~FORM_MASK;
    uintptr_t base = origin == FROM_ITSELF ? cursor->at : 0;
    cursor->has_failed |= origin && origin != FROM_ITSELF;
    switch (form) {
    case FORM_WORD:
        return base + (uintptr_t)ps_take(cursor, PS_WORD);
    case FORM_ULEB:
    case FORM_SLEB:
        return base + take_leb(cursor, form == FORM_SLEB);
    case FORM_U2:
    case FORM_U4:
    case FORM_U8:
        return base + (uintptr_t)ps_take(cursor, 2u << (form - FORM_U2));
    case FORM_S2:
    case FORM_S4:
    case FORM_S8:
        return base + (uintptr_t)ps_take_signed(cursor, 2u << (form - FORM_S2));
    default:
        cursor->has_failed = true;
        return 0;
    }
}

/* Returns the address of the last description that begins at or before `pc`, or 0. */
static uintptr_t search(struct ps_memory *memory, const struct ps_code *code, uintptr_t pc)
{
    struct ps_cursor cursor = {memory, code->table, code->table + code->table_size, false};
    uint64_t version = ps_take(&cursor, 1);
    unsigned section_encoding = (unsigned)ps_take(&cursor, 1);
    unsigned count_encoding = (unsigned)ps_take(&cursor, 1);
    if (version != 1 || ps_take(&cursor, 1) != (FROM_HEADER | FORM_S4))
        return 0;
    take_address(&cursor, section_encoding);
    uintptr_t low = 0, high = take_address(&cursor, count_encoding), rows = cursor.at, found = 0;
    while (low < high && !cursor.has_failed) {
        uintptr_t middle = low + (high - low) / 2;
        cursor.at = rows + 8 * middle;
        if (code->table + (uintptr_t)ps_take_signed(&cursor, 4) <= pc) {
            found = code->table + (uintptr_t)ps_take_signed(&cursor, 4);
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return cursor.has_failed ? 0 : found;
}

static struct ps_cursor open_entry(struct ps_memory *memory, uintptr_t address)
{
    struct ps_cursor cursor = ps_cursor_at(memory, address);
    uint64_t length = ps_take(&cursor, 4);
    cursor.has_failed |= length > LONGEST_ENTRY;
    cursor.end = cursor.at + (uintptr_t)length;
    return cursor;
}

/* What many functions' descriptions share. */
struct common {
    uintptr_t code_factor, data_factor;
    unsigned encoding;
    bool has_extras, is_signal_frame;
    struct ps_cursor program;
};

static bool read_common(struct ps_memory *memory, uintptr_t address, struct common *common)
{
    struct ps_cursor cursor = open_entry(memory, address);
    uint64_t id = ps_take(&cursor, 4), version = ps_take(&cursor, 1);
    char letters[8] = "";
    for (size_t i = 0; (letters[i] = (char)ps_take(&cursor, 1)); i++) {
        if (i + 1 == sizeof(letters))
            return false;
    }
    *common = (struct common){.has_extras = letters[0] == 'z'};
    common->code_factor = take_leb(&cursor, false);
    common->data_factor = take_leb(&cursor, true);
    if (id || (version != 1 && version != 3) || ps_take(&cursor, 1) != PS_PC ||
        (letters[0] && !common->has_extras))
        return false;

    uintptr_t extras_size = common->has_extras ? take_leb(&cursor, false) : 0;
    common->program = cursor;
    common->program.at += extras_size;
    for (const char *letter = letters + common->has_extras; *letter; letter++) {
        if (*letter == 'R')
            common->encoding = (unsigned)ps_take(&cursor, 1);
        else if (*letter == 'P')
            take_address(&cursor, ps_take(&cursor, 1) & FORM_MASK);
        else if (*letter == 'L')
            ps_take(&cursor, 1);
        else if (*letter == 'S')
            common->is_signal_frame = true;
        else
            return false;
    }
    return !cursor.has_failed;
}

static uintptr_t skip_expression(struct ps_cursor *program)
{
    uintptr_t start = program->at, size = take_leb(program, false);
    program->has_failed |= size > LONGEST_EXPRESSION;
    program->at += size;
    return start;
}

/* Obeys an instruction that gives a register a rule. Returns false for any other. */
static bool set_register(struct ps_cursor *program, unsigned instruction, uintptr_t number,
                         uintptr_t factor, const struct ps_rules *initial, struct ps_rules *rules)
{
    struct ps_rule rule = {PS_RULE_SAME, 0, 0};
    switch (instruction) {
    case CFA_OFFSET:
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        rule.kind = PS_RULE_AT_OFFSET;
        rule.value = factor * take_leb(program, instruction == CFA_OFFSET_EXTENDED_SF);
        break;
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        rule.kind = PS_RULE_IS_OFFSET;
        rule.value = factor * take_leb(program, instruction == CFA_VAL_OFFSET_SF);
        break;
    case CFA_RESTORE:
    case CFA_RESTORE_EXTENDED:
        rule = number < PS_REGISTERS ? initial->registers[number] : rule;
        break;
    case CFA_UNDEFINED:
        rule.kind = PS_RULE_UNDEFINED;
        break;
    case CFA_REGISTER:
        rule.kind = PS_RULE_IN_REGISTER;
        rule.number = (unsigned)take_leb(program, false);
        break;
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION:
        rule.kind = instruction == CFA_EXPRESSION ? PS_RULE_AT_EXPRESSION : PS_RULE_IS_EXPRESSION;
        rule.value = skip_expression(program);
        break;
    case CFA_SAME_VALUE:
        break;
    default:
        return false;
    }
    if (number < PS_REGISTERS)
        rules->registers[number] = rule;
    return true;
}

/* Likewise for the CFA. */
static bool set_cfa(struct ps_cursor *program, unsigned instruction, uintptr_t factor,
                    struct ps_rule *cfa)
{
    switch (instruction) {
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
        cfa->kind = PS_RULE_IN_REGISTER;
        cfa->number = (unsigned)take_leb(program, false);
        cfa->value = instruction == CFA_DEF_CFA ? take_leb(program, false)
                                                : factor * take_leb(program, true);
        return true;
    case CFA_DEF_CFA_REGISTER:
        cfa->number = (unsigned)take_leb(program, false);
        break;
    case CFA_DEF_CFA_OFFSET:
        cfa->value = take_leb(program, false);
        break;
    case CFA_DEF_CFA_OFFSET_SF:
        cfa->value = factor * take_leb(program, true);
        break;
    case CFA_DEF_CFA_EXPRESSION:
        *cfa = (struct ps_rule){PS_RULE_IS_EXPRESSION, 0, skip_expression(program)};
        return true;
    default:
        return false;
    }
    program->has_failed |= cfa->kind != PS_RULE_IN_REGISTER;
    return true;
}

/* Follows the instructions as far as `distance` into the function. */
static bool run(struct ps_cursor program, const struct common *common, uintptr_t distance,
                struct ps_rules *rules)
{
    struct ps_rules initial = *rules, remembered[MOST_REMEMBERED];
    size_t depth = 0;
    for (uintptr_t at = 0; program.at < program.end && at <= distance && !program.has_failed;) {
        unsigned byte = (unsigned)ps_take(&program, 1);
        unsigned instruction = byte >= CFA_ADVANCE ? byte & 0xc0 : byte;
        if (instruction == CFA_ADVANCE) {
            at += common->code_factor * (byte & 0x3f);
        } else if (instruction >= CFA_ADVANCE_1 && instruction <= CFA_ADVANCE_4) {
            at += common->code_factor * (uintptr_t)ps_take(&program, 1u << (byte - CFA_ADVANCE_1));
        } else if (instruction == CFA_REMEMBER_STATE && depth < MOST_REMEMBERED) {
            remembered[depth++] = *rules;
        } else if (instruction == CFA_RESTORE_STATE && depth > 0) {
            *rules = remembered[--depth];
        } else if (instruction == CFA_ARGS_SIZE) {
            take_leb(&program, false);
        } else if (instruction != CFA_NOP &&
                   !set_cfa(&program, instruction, common->data_factor, &rules->cfa)) {
            uintptr_t number = byte >= CFA_ADVANCE ? byte & 0x3f : take_leb(&program, false);
            if (!set_register(&program, instruction, number, common->data_factor, &initial, rules))
                return false;
        }
    }
    return !program.has_failed;
}

bool ps_eh_frame_find(struct ps_memory *memory, const struct ps_code *code, uintptr_t pc,
                      struct ps_rules *rules)
{
    uintptr_t address = code->table ? search(memory, code, pc) : 0;
    struct ps_cursor entry = open_entry(memory, address);
    uintptr_t back = (uintptr_t)ps_take(&entry, 4);
    struct common common;
    if (!back || !read_common(memory, address + 4 - back, &common))
        return false;

    *rules = (struct ps_rules){.is_signal_frame = common.is_signal_frame};
    rules->function = take_address(&entry, common.encoding);
    rules->function_end = rules->function + take_address(&entry, common.encoding & FORM_MASK);
    uintptr_t extras_size = common.has_extras ? take_leb(&entry, false) : 0;
    entry.at += extras_size;
    return pc >= rules->function && pc < rules->function_end && rules->function >= code->base &&
           run(common.program, &common, UINTPTR_MAX, rules) &&
           run(entry, &common, pc - rules->function, rules);
}

static bool combine(unsigned operation, uintptr_t *left, uintptr_t right)
{
    switch (operation) {
    case OP_AND:
        *left &= right;
        return true;
    case OP_MINUS:
        *left -= right;
        return true;
    case OP_MUL:
        *left *= right;
        return true;
    case OP_PLUS:
        *left += right;
        return true;
    case OP_SHL:
        *left = right < 8 * PS_WORD ? *left << right : 0;
        return true;
    case OP_GE:
        *left = (intptr_t)*left >= (intptr_t)right;
        return true;
    default:
        return operation == OP_DROP;
    }
}

/* `value` comes with the CFA, which an expression finds on its stack. */
static bool evaluate(struct ps_memory *memory, uintptr_t address, const struct ps_stack *stack,
                     const struct ps_registers *registers, uintptr_t *value)
{
    struct ps_cursor cursor = ps_cursor_at(memory, address);
    uintptr_t size = take_leb(&cursor, false), operands[MOST_OPERANDS + 1] = {0, *value};
    uintptr_t *top = &operands[1];
    cursor.end = cursor.at + (size <= LONGEST_EXPRESSION ? size : 0);
    while (cursor.at < cursor.end && !cursor.has_failed && top < &operands[MOST_OPERANDS]) {
        unsigned operation = (unsigned)ps_take(&cursor, 1);
        if (operation >= OP_LITERAL && operation < OP_REGISTER) {
            *++top = operation - OP_LITERAL;
        } else if (operation >= OP_BASE_REGISTER && operation < OP_BASE_REGISTER_END) {
            if (!ps_knows(registers, operation - OP_BASE_REGISTER))
                return false;
            *++top = registers->values[operation - OP_BASE_REGISTER] + take_leb(&cursor, true);
        } else if (operation >= OP_CONST_1U && operation <= OP_CONST_8S) {
            size_t width = (size_t)1 << (operation - OP_CONST_1U) / 2;
            *++top = operation % 2 ? (uintptr_t)ps_take_signed(&cursor, width)
                                   : (uintptr_t)ps_take(&cursor, width);
        } else if (operation == OP_PLUS_UCONST) {
            *top += take_leb(&cursor, false);
        } else if (operation == OP_DEREF) {
            cursor.has_failed |= !ps_stack_word(stack, *top, top);
        } else if (top > operands && combine(operation, top - 1, *top)) {
            top--;
        } else {
            return false;
        }
    }
    *value = *top;
    return !cursor.has_failed && cursor.at == cursor.end && top > operands;
}

/* `value` comes with the CFA. */
static bool apply(struct ps_memory *memory, const struct ps_rule *rule,
                  const struct ps_stack *stack, const struct ps_registers *registers,
                  uintptr_t *value)
{
    switch (rule->kind) {
    case PS_RULE_AT_OFFSET:
        return ps_stack_word(stack, *value + rule->value, value);
    case PS_RULE_IS_OFFSET:
        *value += rule->value;
        return true;
    case PS_RULE_IN_REGISTER:
        if (!ps_knows(registers, rule->number))
            return false;
        *value = registers->values[rule->number] + rule->value;
        return true;
    case PS_RULE_AT_EXPRESSION:
        return evaluate(memory, rule->value, stack, registers, value) &&
               ps_stack_word(stack, *value, value);
    case PS_RULE_IS_EXPRESSION:
        return evaluate(memory, rule->value, stack, registers, value);
    default:
        return false;
    }
}

enum ps_step ps_eh_frame_step(struct ps_memory *memory, const struct ps_rules *rules,
                              const struct ps_stack *stack, struct ps_registers *registers)
{
    if (rules->registers[PS_PC].kind == PS_RULE_UNDEFINED)
        return PS_STEP_OUTERMOST;
    uintptr_t cfa = 0;
    if (!apply(memory, &rules->cfa, stack, registers, &cfa))
        return PS_STEP_CUT;

    struct ps_registers caller = {0};
    ps_set_register(&caller, PS_SP, cfa);
    for (unsigned number = 0; number < PS_REGISTERS; number++) {
        const struct ps_rule *rule = &rules->registers[number];
        uintptr_t value = cfa;
        /* Compilers leave the rule of a register standing after they have popped it. */
        bool is_popped =
            rule->kind == PS_RULE_AT_OFFSET && cfa + rule->value < registers->values[PS_SP];
        if (rule->kind != PS_RULE_SAME && !is_popped) {
            if (apply(memory, rule, stack, registers, &value))
                ps_set_register(&caller, number, value);
        } else if (PS_KEPT_BY_CALLS >> number & 1 && ps_knows(registers, number)) {
            ps_set_register(&caller, number, registers->values[number]);
        }
    }
    *registers = caller;
    return !ps_knows(&caller, PS_PC) ? PS_STEP_CUT
           : rules->is_signal_frame  ? PS_STEP_INTERRUPTED
                                     : PS_STEP_RETURNED;
}
