/* Checks for C tests. They survive NDEBUG and print both values. Any thread may use them. */
#ifndef PRESENTSCOPE_TESTS_CHECK_H
#define PRESENTSCOPE_TESTS_CHECK_H

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check_true((condition), #condition, __FILE__, __LINE__)
#define CHECK_EQUAL(got, wanted) CHECK_NEAR(got, wanted, 0)
#define CHECK_NEAR(got, wanted, tolerance)                                                         \
    check_near((got), (wanted), (tolerance), #got, __FILE__, __LINE__)
#define CHECK_TEXT(got, wanted) check_text((got), (wanted), #got, __FILE__, __LINE__)

static inline void check_true(bool holds, const char *text, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: %s is false\n", file, line, text);
    abort();
}

/* long double holds every 64-bit integer exactly. */
static inline void check_near(long double got, long double wanted, long double tolerance,
                              const char *text, const char *file, int line)
{
    if (got >= wanted - tolerance && got <= wanted + tolerance)
        return;
    fprintf(stderr, "%s:%d: %s is %.20Lg, wanted %.20Lg within %Lg\n", file, line, text, got,
            wanted, tolerance);
    abort();
}

static inline void check_text(const char *got, const char *wanted, const char *text,
                              const char *file, int line)
{
    if (got && strcmp(got, wanted) == 0)
        return;
    fprintf(stderr, "%s:%d: %s is \"%s\", wanted \"%s\"\n", file, line, text, got ? got : "(null)",
            wanted);
    abort();
}

#endif
