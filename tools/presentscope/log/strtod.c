/*
 * cJSON converts every number with strtod(), whose arbitrary-precision arithmetic takes a quarter
 * of the time of reading a log. This one stands in for it, in this program only. It converts
 * short whole numbers itself, exactly, and leaves everything else to the C library.
 */
#include <locale.h>
#include <stdint.h>
#include <stdlib.h>

#define MOST_DIGITS 18

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
double strtod(const char *restrict text, char **restrict end)
{
    static locale_t c_locale;
    const char *at = text;
    int64_t value = 0;

    while (*at >= '0' && *at <= '9' && at - text < MOST_DIGITS)
        value = 10 * value + (*at++ - '0');
    if (at > text && *at == '\0') {
        if (end)
            *end = (char *)at;
        return (double)value;
    }
    if (!c_locale)
        c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return strtod_l(text, end, c_locale);
}
