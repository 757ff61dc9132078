#include "stalls/spirv.h"

#include "base/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAGIC 0x07230203
#define HEADER_WORDS 5

enum opcode {
    OP_SOURCE = 3,
    OP_STRING = 7,
    OP_ENTRY_POINT = 15,
    OP_DECORATE = 71,
    OP_FUNCTION = 54,
};

struct words {
    const char *bytes;
    size_t count;
};

static uint32_t word_at(struct words words, size_t index)
{
    uint32_t word = 0;
    if (index < words.count)
        memcpy(&word, words.bytes + index * sizeof(word), sizeof(word));
    return word;
}

/* The operands of the next such instruction from `*at` on, or none. All come before any code. */
static struct words next_operands(struct words module, size_t *at, enum opcode wanted)
{
    while (word_at(module, 0) == MAGIC) {
        size_t start = *at, length = word_at(module, start) >> 16;
        uint32_t opcode = word_at(module, start) & 0xffff;
        if (!length || length > module.count - start || opcode == OP_DECORATE ||
            opcode == OP_FUNCTION)
            break;
        *at += length;
        if (opcode == wanted)
            return (struct words){module.bytes + (start + 1) * sizeof(uint32_t), length - 1};
    }
    return (struct words){0};
}

static struct words first_operands(struct words module, enum opcode wanted)
{
    return next_operands(module, &(size_t){HEADER_WORDS}, wanted);
}

static const char *source_file(struct words module)
{
    uint32_t id = word_at(first_operands(module, OP_SOURCE), 2);
    size_t at = HEADER_WORDS;
    for (struct words string; id && (string = next_operands(module, &at, OP_STRING)).count;) {
        const char *text = string.bytes + sizeof(id);
        if (word_at(string, 0) != id || !memchr(text, 0, (string.count - 1) * sizeof(id)))
            continue;
        /* A folder may name the user. */
        for (const char *slash; (slash = strpbrk(text, "/\\"));)
            text = slash + 1;
        return text;
    }
    return "";
}

/* By glslang's file endings. */
static const char *stage_of(struct words module)
{
    static const struct {
        uint32_t model;
        const char *name;
    } stages[] = {
        {0, "vert"},     {1, "tesc"},     {2, "tese"},     {3, "geom"},
        {4, "frag"},     {5, "comp"},     {5267, "task"},  {5268, "mesh"},
        {5313, "rgen"},  {5314, "rint"},  {5315, "rahit"}, {5316, "rchit"},
        {5317, "rmiss"}, {5318, "rcall"}, {5364, "task"},  {5365, "mesh"},
    };
    struct words entry = first_operands(module, OP_ENTRY_POINT);
    for (size_t i = 0; entry.count && i < sizeof(stages) / sizeof(*stages); i++) {
        if (stages[i].model == word_at(entry, 0))
            return stages[i].name;
    }
    return "shader";
}

/* FNV-1a, a word at a time. */
static uint64_t hash_of(struct words module)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < module.count; i++)
        hash = (hash ^ word_at(module, i)) * UINT64_C(0x100000001b3);
    return hash;
}

struct ps_shader_name ps_name_of_code(const void *code, size_t size)
{
    struct words module = {code, code ? size / sizeof(uint32_t) : 0};
    struct ps_shader_name name;
    ps_copy_utf8(name.text, sizeof(name.text), source_file(module));
    if (!name.text[0])
        snprintf(name.text, sizeof(name.text), "%s_%016" PRIx64, stage_of(module), hash_of(module));
    return name;
}
