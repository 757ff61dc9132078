/* Memory, messages and text for the whole command. Any thread may allocate; messages are the main
 * one's. */
#ifndef PRESENTSCOPE_BASE_SUPPORT_H
#define PRESENTSCOPE_BASE_SUPPORT_H

#include "analysis/frame.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(position) __attribute__((format(printf, position, (position) + 1)))

enum exit_status {
    EXIT_FINE,
    EXIT_BREACH,
    EXIT_BAD_INPUT,
    EXIT_UNDECIDED,
};

/* Both write one line on stderr; fail() then exits with EXIT_BAD_INPUT. */
PRINTF(1) void warn(const char *format, ...);
PRINTF(1) _Noreturn void fail(const char *format, ...);

/* These never return NULL. The caller frees the result. */
void *allocate(size_t count, size_t size); /* zeroed */
PRINTF(1) char *format_text(const char *format, ...);

/* Returns `array`, which holds `count` items and came from here or is NULL, with room for more. */
void *grow(void *array, size_t count, size_t size);

/* Bytes that grow, always followed by a zero once there are any. Its holder frees `bytes`. */
struct buffer {
    char *bytes;
    size_t size, room;
};
void buffer_add(struct buffer *buffer, const char *bytes, size_t size);

/* Appends to the string in `buffer`, as far as it fits. */
PRINTF(3) void append(char *buffer, size_t size, const char *format, ...);

/* Turns control characters and bytes that are not UTF-8 into '?', in place. */
char *make_printable(char *text);

bool same_text(const char *a, const char *b); /* either may be NULL */

/* The index of `word` among `count` words, some of which may be NULL, or -1. */
int find_word(const char *word, const char *const *words, size_t count);

/* An environment variable; an empty one counts as unset. */
const char *variable(const char *name, const char *otherwise);

const char *plural(double count);
double monotonic_seconds(void);

/* A terminal escape sequence, or nothing when stdout is no terminal or NO_COLOR is set. */
enum style {
    PLAIN,
    BOLD,
    GOOD,
    BAD,
};
const char *style(enum style which);

#endif
