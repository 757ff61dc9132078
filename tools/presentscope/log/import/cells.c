#include "log/import/cells.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define GROUP 3
#define NOT_A_NUMBER "is not a number"

const char *cell_text(const struct row *row, int column)
{
    return column >= 0 && (size_t)column < row->count ? row->cells[column] : "";
}

int find_column(const struct row *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++) {
        if (strcasecmp(names->cells[i], name) == 0)
            return (int)i;
    }
    return -1;
}

static bool stands_for_nothing(const char *text)
{
    static const char *const words[] = {"", "NA", "N/A", "#N/A", "NaN", "null", "-"};

    for (size_t i = 0; !isdigit((unsigned char)*text) && i < LENGTH(words); i++) {
        if (strcasecmp(text, words[i]) == 0)
            return true;
    }
    return false;
}

bool is_failure(const char *text)
{
    /* Windows' C library writes 1.#INF and -nan(ind), and a spreadsheet #VALUE! and #NAME?. */
    text += *text == '-';
    return strchr(text, '#') || strcasecmp(text, "Error") == 0 ||
           strncasecmp(text, "nan", 3) == 0 || strncasecmp(text, "inf", 3) == 0;
}

/* The length of a mark that separates thousands here, or 0. */
static size_t group_mark(const char *at, const char *decimal)
{
    static const char *const marks[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"};

    for (size_t i = 0; at != decimal && i < LENGTH(marks); i++) {
        size_t length = strlen(marks[i]);

        if (strncmp(at, marks[i], length) == 0 && strspn(at + length, DIGITS) == GROUP)
            return length;
    }
    return 0;
}

/* The last point or comma, unless it comes several times, as only a mark of thousands can. */
static const char *find_decimal_mark(const char *text)
{
    const char *point = strrchr(text, '.'), *comma = strrchr(text, ',');
    const char *last = !point || (comma && comma > point) ? comma : point;

    return last && strchr(text, *last) == last ? last : NULL;
}

/* Copies the whole part without its marks of thousands, and returns what follows it. */
static const char *copy_whole_part(char **out, const char *text, const char *decimal)
{
    size_t digits = strspn(text, DIGITS), mark = 0;

    while (digits) {
        *out = mempcpy(*out, text + mark, digits);
        text += mark + digits;
        mark = digits <= GROUP && *text ? group_mark(text, decimal) : 0;
        digits = mark ? GROUP : 0;
    }
    return text;
}

const char *read_number(struct notation *notation, const char *text, struct number *number)
{
    char plain[80], *out = plain, *end;

    *number = (struct number){NAN, 0};
    if (stands_for_nothing(text))
        return NULL;
    if (strlen(text) >= sizeof(plain))
        return NOT_A_NUMBER;
    if (*text == '-' || *text == '+')
        *out++ = *text++;
    if (text[0] == '0' && isdigit((unsigned char)text[1]))
        return "looks like the second half of a number; decimal commas need semicolons or quotes";

    const char *decimal = find_decimal_mark(text), *rest = copy_whole_part(&out, text, decimal);
    bool has_fraction = decimal && rest == decimal;
    size_t decimals = has_fraction ? strspn(rest + 1, DIGITS) : 0;
    if (rest == text && decimals == 0)
        return NOT_A_NUMBER;
    strcpy(out, rest);
    if (has_fraction)
        *out = '.';

    const char *exponent = has_fraction ? out + 1 + decimals : out;
    double value = strtod(plain, &end);
    if (*end || (*exponent && tolower((unsigned char)*exponent) != 'e') || !isfinite(value))
        return NOT_A_NUMBER;
    if (decimal && notation->decimal_mark && notation->decimal_mark != *decimal)
        return "is ambiguous, since the file has numbers with a point and numbers with a comma; "
               "save it without separators of thousands";
    if (decimal)
        notation->decimal_mark = *decimal;
    *number = (struct number){
        value, pow(10, (*exponent ? strtod(exponent + 1, NULL) : 0) - (double)decimals)};
    return NULL;
}
