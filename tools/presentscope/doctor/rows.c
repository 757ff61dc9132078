#include "doctor/rows.h"

#include "writers/paragraph.h"

#include <stdarg.h>

#define LABEL_WIDTH 12

static unsigned problems;

__attribute__((format(printf, 2, 0))) static void print_row(const char *label, const char *format,
                                                            va_list arguments)
{
    char text[8192];

    vsnprintf(text, sizeof(text), format, arguments);
    print_labelled(label, LABEL_WIDTH, make_printable(text));
}

void row(const char *label, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_row(label, format, arguments);
    va_end(arguments);
}

void problem(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_row("Problem", format, arguments);
    va_end(arguments);
    problems++;
}

unsigned problem_count(void)
{
    return problems;
}
