#include "log/json_line.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static cJSON *add(struct ps_json *json, const char *key, int type)
{
    /* No line has this many members; were one to, its last node is reused rather than overrun. */
    if (json->count == PS_JSON_NODES)
        return json->last;

    cJSON *node = &json->nodes[json->count++];
    *node = (cJSON){.type = type, .string = (char *)key};
    if (json->last)
        json->last->next = node;
    else
        json->parent->child = node;
    json->last = node;
    return node;
}

/* Returns the end of the space for the new number's digits. */
static char *add_number(struct ps_json *json, const char *key)
{
    add(json, key, cJSON_Raw);
    char *end = &json->digits[json->count - 1][sizeof(json->digits[0]) - 1];
    *end = '\0';
    return end;
}

/* With snprintf here, formatting took longer than all of the worker's other work. */
static char *prepend_digits(char *text, uint64_t value)
{
    do {
        *--text = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    return text;
}

void ps_json_begin(struct ps_json *json, const char *type)
{
    json->nodes[0] = (cJSON){.type = cJSON_Object};
    json->count = 1;
    json->parent = &json->nodes[0];
    json->last = NULL;
    ps_json_text(json, "type", type);
}

void ps_json_text(struct ps_json *json, const char *key, const char *text)
{
    if (text && text[0])
        add(json, key, cJSON_String)->valuestring = (char *)text;
}

void ps_json_unsigned(struct ps_json *json, const char *key, uint64_t value)
{
    char *text = prepend_digits(add_number(json, key), value);
    json->last->valuestring = text;
}

void ps_json_integer(struct ps_json *json, const char *key, int64_t value)
{
    ps_json_unsigned(json, key, value < 0 ? -(uint64_t)value : (uint64_t)value);
    if (value < 0)
        *--json->last->valuestring = '-';
}

void ps_json_nonzero(struct ps_json *json, const char *key, int64_t value)
{
    if (value)
        ps_json_integer(json, key, value);
}

void ps_json_decimal(struct ps_json *json, const char *key, double value)
{
    /* Printed as two integers, since "%f" would use the app's decimal point. */
    const int64_t one = 1000000000;
    int64_t scaled = llround(value * (double)one);
    add_number(json, key);
    char *text = json->last->valuestring = json->digits[json->count - 1];
    int length = snprintf(text, sizeof(json->digits[0]), "%" PRId64 ".%09" PRId64, scaled / one,
                          scaled % one);
    while (text[length - 1] == '0')
        length--;
    text[text[length - 1] == '.' ? length - 1 : length] = '\0';
}

void ps_json_bool(struct ps_json *json, const char *key, bool value)
{
    add(json, key, value ? cJSON_True : cJSON_False);
}

void ps_json_open(struct ps_json *json, const char *key, int type)
{
    json->parent = add(json, key, type);
    json->last = NULL;
}

void ps_json_close(struct ps_json *json)
{
    json->last = json->parent;
    json->parent = &json->nodes[0];
}

size_t ps_json_print(struct ps_json *json, char *buffer, size_t size)
{
    if (!cJSON_PrintPreallocated(&json->nodes[0], buffer, (int)size, false))
        return 0;
    size_t length = strlen(buffer);
    buffer[length] = '\n';
    return length + 1;
}
