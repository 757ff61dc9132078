#include "log/json_line.h"

#include <inttypes.h>
#include <math.h>
#include <stdalign.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define NUMBER_SIZE 32

/* Room for about 600 members. */
static struct {
    size_t used;
    bool is_exhausted;
    alignas(max_align_t) char bytes[64 * 1024];
} arena;

static void *allocate(size_t size)
{
    size = (size + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
    arena.is_exhausted |= size > sizeof(arena.bytes) - arena.used;
    if (arena.is_exhausted)
        return NULL;
    arena.used += size;
    return arena.bytes + arena.used - size;
}

static void keep_until_next_line(void *memory)
{
    (void)memory;
}

/* cJSON ignores a parent or an item that could not be allocated. */
static cJSON *add(cJSON *parent, const char *key, cJSON *item)
{
    if (key)
        cJSON_AddItemToObjectCS(parent, key, item);
    else
        cJSON_AddItemToArray(parent, item);
    return item;
}

cJSON *ps_json_begin(const char *type)
{
    cJSON_InitHooks(&(cJSON_Hooks){allocate, keep_until_next_line});
    arena.used = 0;
    arena.is_exhausted = false;
    cJSON *line = cJSON_CreateObject();
    ps_json_text(line, "type", type);
    return line;
}

cJSON *ps_json_object(cJSON *parent, const char *key)
{
    return add(parent, key, cJSON_CreateObject());
}

cJSON *ps_json_array(cJSON *parent, const char *key)
{
    return add(parent, key, cJSON_CreateArray());
}

void ps_json_text(cJSON *parent, const char *key, const char *text)
{
    if (text && text[0])
        add(parent, key, cJSON_CreateStringReference(text));
}

/* With snprintf here, formatting took longer than all of the worker's other work. */
static void add_whole_number(cJSON *parent, const char *key, bool is_negative, uint64_t magnitude)
{
    char digits[NUMBER_SIZE], *text = &digits[NUMBER_SIZE - 1];
    *text = '\0';
    do {
        *--text = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude);
    if (is_negative)
        *--text = '-';
    add(parent, key, cJSON_CreateRaw(text));
}

void ps_json_unsigned(cJSON *parent, const char *key, uint64_t value)
{
    add_whole_number(parent, key, false, value);
}

void ps_json_integer(cJSON *parent, const char *key, int64_t value)
{
    add_whole_number(parent, key, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void ps_json_nonzero(cJSON *parent, const char *key, int64_t value)
{
    if (value)
        ps_json_integer(parent, key, value);
}

void ps_json_decimal(cJSON *parent, const char *key, double value)
{
    /* Printed as two integers, since "%f" would use the app's decimal point. */
    const int64_t one = 1000000000;
    int64_t scaled = llround(value * (double)one);
    char text[NUMBER_SIZE];
    int length = snprintf(text, sizeof(text), "%" PRId64 ".%09" PRId64, scaled / one, scaled % one);
    while (text[length - 1] == '0')
        length--;
    text[text[length - 1] == '.' ? length - 1 : length] = '\0';
    add(parent, key, cJSON_CreateRaw(text));
}

void ps_json_bool(cJSON *parent, const char *key, bool value)
{
    add(parent, key, cJSON_CreateBool(value));
}

size_t ps_json_print(cJSON *line, char *buffer, size_t size)
{
    if (arena.is_exhausted)
        return 0;
    if (!cJSON_PrintPreallocated(line, buffer, (int)size, false))
        return 0;
    size_t length = strlen(buffer);
    buffer[length] = '\n';
    return length + 1;
}
