#include "log/json_line.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define MOST_DEPTH 8
#define MOST_DIGITS 20

struct ps_json {
    char closer;
    bool has_members;
};

static struct {
    struct ps_json levels[MOST_DEPTH], *innermost;
    bool is_too_large;
    size_t length;
    char text[64 * 1024];
} current;

/* Returns where to write so many further bytes, or NULL. */
static char *extend(size_t count)
{
    if (count > sizeof(current.text) - current.length) {
        current.is_too_large = true;
        return NULL;
    }
    current.length += count;
    return current.text + current.length - count;
}

static void put(const char *bytes, size_t count)
{
    char *place = extend(count);
    if (place)
        memcpy(place, bytes, count);
}

#define PAIRS_FROM(tens)                                                                           \
#tens "0" #tens "1" #tens "2" #tens "3" #tens "4" #tens "5" #tens "6" #tens "7" #tens          \
          "8" #tens "9"

/* With snprintf here, formatting took longer than all of the worker's other work. */
static void put_digits(uint64_t value, int least_count)
{
    static const char pairs[] = PAIRS_FROM(0) PAIRS_FROM(1) PAIRS_FROM(2) PAIRS_FROM(3)
        PAIRS_FROM(4) PAIRS_FROM(5) PAIRS_FROM(6) PAIRS_FROM(7) PAIRS_FROM(8) PAIRS_FROM(9);
    char digits[MOST_DIGITS], *end = digits + MOST_DIGITS, *first = end;
    for (; value >= 10; value /= 100)
        memcpy(first -= 2, pairs + 2 * (value % 100), 2);
    for (; value || end - first < least_count; value = 0)
        *--first = (char)('0' + value);
    put(first, (size_t)(end - first));
}

static void close_inside(const struct ps_json *parent)
{
    for (; current.innermost > parent; current.innermost--)
        put(&current.innermost->closer, 1);
}

static void begin_member(struct ps_json *parent, const char *key)
{
    close_inside(parent);
    size_t length = key ? strlen(key) : 0;
    bool needs_comma = parent->has_members;
    char *place = extend(needs_comma + (key ? length + 3 : 0));
    parent->has_members = true;
    if (place && needs_comma)
        *place++ = ',';
    if (place && key) {
        *place++ = '"';
        place = mempcpy(place, key, length);
        *place++ = '"';
        *place = ':';
    }
}

static struct ps_json *open_level(struct ps_json *parent, const char *key, const char brackets[2])
{
    begin_member(parent, key);
    put(brackets, 1);
    if (current.innermost == &current.levels[MOST_DEPTH - 1])
        current.is_too_large = true;
    else
        *++current.innermost = (struct ps_json){.closer = brackets[1]};
    return current.innermost;
}

struct ps_json *ps_json_begin(const char *type)
{
    struct ps_json *line = current.innermost = current.levels;
    *line = (struct ps_json){.closer = '}'};
    current.is_too_large = false;
    current.length = 0;
    put("{", 1);
    ps_json_text(line, "type", type);
    return line;
}

struct ps_json *ps_json_object(struct ps_json *parent, const char *key)
{
    return open_level(parent, key, "{}");
}

struct ps_json *ps_json_array(struct ps_json *parent, const char *key)
{
    return open_level(parent, key, "[]");
}

void ps_json_text(struct ps_json *parent, const char *key, const char *text)
{
    if (!text || !text[0])
        return;
    begin_member(parent, key);
    put("\"", 1);
    const char *unwritten = text;
    for (; *text; text++) {
        char escape[sizeof("\\u0000")];
        bool is_control = (unsigned char)*text < ' ';
        if (!is_control && *text != '"' && *text != '\\')
            continue;
        put(unwritten, (size_t)(text - unwritten));
        if (is_control)
            put(escape, (size_t)snprintf(escape, sizeof(escape), "\\u%04x", (unsigned char)*text));
        else
            put((char[]){'\\', *text}, 2);
        unwritten = text + 1;
    }
    put(unwritten, (size_t)(text - unwritten));
    put("\"", 1);
}

void ps_json_unsigned(struct ps_json *parent, const char *key, uint64_t value)
{
    begin_member(parent, key);
    put_digits(value, 1);
}

void ps_json_integer(struct ps_json *parent, const char *key, int64_t value)
{
    begin_member(parent, key);
    if (value < 0)
        put("-", 1);
    put_digits(value < 0 ? -(uint64_t)value : (uint64_t)value, 1);
}

/* Written as two integers, since "%f" would use the app's decimal point. */
void ps_json_decimal(struct ps_json *parent, const char *key, double value)
{
    const uint64_t one = 1000000000;
    uint64_t scaled = (uint64_t)llround(value * (double)one), fraction = scaled % one;
    int places = 9;
    ps_json_unsigned(parent, key, scaled / one);
    if (!fraction)
        return;
    for (; fraction % 10 == 0; places--)
        fraction /= 10;
    put(".", 1);
    put_digits(fraction, places);
}

void ps_json_bool(struct ps_json *parent, const char *key, bool value)
{
    const char *word = value ? "true" : "false";
    begin_member(parent, key);
    put(word, strlen(word));
}

size_t ps_json_print(struct ps_json *line, char *buffer, size_t size)
{
    close_inside(line);
    if (current.is_too_large || current.length + 2 > size)
        return 0;
    memcpy(buffer, current.text, current.length);
    buffer[current.length] = line->closer;
    buffer[current.length + 1] = '\n';
    return current.length + 2;
}
