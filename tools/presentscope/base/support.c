#include "base/support.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

static void say(const char *format, va_list arguments)
{
    char line[8192];

    vsnprintf(line, sizeof(line), format, arguments);
    fflush(stdout);
    fprintf(stderr, "presentscope: %s\n", make_printable(line));
}

void warn(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void fail(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    exit(EXIT_BAD_INPUT);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);

    if (!memory)
        fail("out of memory");
    return memory;
}

char *format_text(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        fail("out of memory");
    va_end(arguments);
    return text;
}

void *analysis_resize(void *array, size_t count, size_t size)
{
    array = reallocarray(array, count ? count : 1, size);
    if (!array)
        fail("out of memory");
    return array;
}

void *grow(void *array, size_t count, size_t size)
{
    /* The capacity is always a power of two, so it need not be stored. */
    return count & (count - 1) ? array : analysis_resize(array, 2 * count, size);
}

void buffer_add(struct buffer *buffer, const char *bytes, size_t size)
{
    if (buffer->size + size >= buffer->room) {
        buffer->room = buffer->size + buffer->size / 2 + size + 1;
        buffer->bytes = realloc(buffer->bytes, buffer->room);
        if (!buffer->bytes)
            fail("out of memory");
    }
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
    buffer->bytes[buffer->size] = '\0';
}

void append(char *buffer, size_t size, const char *format, ...)
{
    size_t used = strlen(buffer);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(buffer + used, size - used, format, arguments);
    va_end(arguments);
}

static bool reorders_text(wchar_t character)
{
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

char *make_printable(char *text)
{
    char *end = text + strlen(text);

    for (char *at = text; at < end;) {
        wchar_t character;
        ssize_t length = (ssize_t)mbrtowc(&character, at, end - at, &(mbstate_t){0});

        if (length > 0 && iswprint(character) && !reorders_text(character))
            at += length;
        else
            *at++ = '?';
    }
    return text;
}

bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

int find_word(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; word && i < count; i++) {
        if (words[i] && strcmp(words[i], word) == 0)
            return (int)i;
    }
    return -1;
}

const char *variable(const char *name, const char *otherwise)
{
    const char *value = getenv(name);

    return value && *value ? value : otherwise;
}

const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

double monotonic_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / NS_PER_S;
}

const char *style(enum style which)
{
    static const char *const codes[] = {"\033[0m", "\033[1m", "\033[32m", "\033[1;31m"};

    if (variable("NO_COLOR", NULL) || strcmp(variable("TERM", ""), "dumb") == 0)
        return "";
    return isatty(STDOUT_FILENO) ? codes[which] : "";
}
