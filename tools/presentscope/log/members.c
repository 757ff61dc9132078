#include "log/members.h"

#include "log/log.h"

#include <stdarg.h>

void refuse(struct problem *problem, const char *format, ...)
{
    va_list arguments;

    if (problem->text[0])
        return;
    va_start(arguments, format);
    vsnprintf(problem->text, sizeof(problem->text), format, arguments);
    va_end(arguments);
}

double whole_number(struct problem *problem, yyjson_val *item, const char *name, double least)
{
    if (yyjson_is_uint(item) && yyjson_get_uint(item) <= (uint64_t)LARGEST_VALUE && least <= 0)
        return (double)yyjson_get_sint(item);
    if (!item || yyjson_is_null(item))
        return NAN;

    double value = yyjson_get_num(item);
    if (!yyjson_is_num(item))
        refuse(problem, "\"%s\" is not a number", name);
    else if (value < least || value > LARGEST_VALUE)
        refuse(problem, "\"%s\" is out of range: %g", name, value);
    else if (value != (double)(int64_t)value)
        refuse(problem, "\"%s\" is not a whole number: %.15g", name, value);
    else
        return value;
    return NAN;
}

double required(struct problem *problem, double value, const char *name)
{
    if (isnan(value))
        refuse(problem, "\"%s\" is missing", name);
    return value;
}

int choice(yyjson_val *item, const char *const *words, size_t count, int otherwise)
{
    int index = item ? find_word(yyjson_get_str(item), words, count) : -1;

    return index < 0 ? otherwise : index;
}
