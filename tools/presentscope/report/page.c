#include "report/page.h"

#include "support.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

/* In the order that timeline.js reads them, after the time since the frame before. */
static frame_metric *const plotted[] = {latency, frame_time, display_interval};

#define VALUES_PER_FRAME (1 + LENGTH(plotted))
#define FRAMES_PER_BLOCK 3 /* whole groups of three bytes, so base64 needs no padding between */

static void write_base64(FILE *out, const unsigned char *bytes, size_t count)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

    for (size_t i = 0; i < count; i += 3) {
        unsigned group = 0;

        for (size_t k = i; k < i + 3; k++)
            group = group << 8 | (k < count ? bytes[k] : 0);
        for (size_t k = 0; k < 4; k++)
            putc_unlocked(i + k <= count ? digits[group >> (18 - 6 * k) & 63] : '=', out);
    }
}

static uint32_t little_endian(float value)
{
    uint32_t bits;

    memcpy(&bits, &value, sizeof(bits));
    return htole32(bits);
}

/* Milliseconds as 32-bit floats: a million frames as JSON would take seconds to parse. */
static void write_series(FILE *out, const struct report_run *run)
{
    struct span span = run->summary.span;
    uint32_t block[FRAMES_PER_BLOCK * VALUES_PER_FRAME] = {0};
    size_t used = 0;
    double written = 0; /* the sum of the rounded steps, so that rounding does not add up */

    /* Browsers parse a long attribute faster than any element's text. */
    fputs("<div hidden class=\"series\" data-values=\"", out);
    for (size_t i = 0; i < span.count; i++) {
        float step =
            fmax(0, (span.frames[i].present_begin - run->log.origin) / NS_PER_MS - written);

        written += step;
        block[used++] = little_endian(step);
        for (size_t k = 0; k < LENGTH(plotted); k++)
            block[used++] = little_endian(plotted[k](span, i) / NS_PER_MS);
        if (used == LENGTH(block) || i + 1 == span.count) {
            write_base64(out, (const unsigned char *)block, used * sizeof(*block));
            used = 0;
        }
    }
    fputs("\"></div>\n", out);
}

/* With no '<' in it, nothing from a log can end the element or start another. */
static void write_data(FILE *out, cJSON *data)
{
    char *text = cJSON_PrintUnformatted(data);

    if (!text)
        fail("out of memory");
    fputs("<script type=\"application/json\" id=\"data\">", out);
    for (const char *at = text; *at; at++) {
        if (*at == '<')
            fputs("\\u003c", out);
        else
            fputc(*at, out);
    }
    fputs("</script>\n", out);
    free(text);
    cJSON_Delete(data);
}

void write_report(FILE *out, const struct report_run *runs, size_t count)
{
    fputs((const char *)page_start, out);
    write_data(out, report_data(runs, count));
    for (size_t i = 0; i < count; i++)
        write_series(out, &runs[i]);
    fputs((const char *)page_end, out);
}
