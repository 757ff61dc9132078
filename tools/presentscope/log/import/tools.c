#include "log/import/tools.h"

#include <stdlib.h>
#include <string.h>

#define KIB_PER_GB (1 << 20) /* Windows counts memory in powers of two */

static void refuse_cell(struct capture *capture, const struct row *row, int which,
                        const char *cause)
{
    const char *name = capture->names[which];

    intake_refuse(capture->intake, row->line, "%.*s, in column %d: \"%.40s\" %s",
                  (int)strcspn(name, "|"), name, capture->columns[which] + 1,
                  cell_text(row, capture->columns[which]), cause);
}

static void count_bad_cell(struct capture *capture, size_t line, int which)
{
    if (capture->bad_cells.count == 0)
        capture->first_bad_column = capture->names[which];
    count_flaw(&capture->bad_cells, line);
}

struct number capture_number(struct capture *capture, const struct row *row, int which)
{
    const char *text = cell_text(row, capture->columns[which]);
    struct number number;
    const char *cause = read_number(&capture->notation, text, &number);

    if (cause && is_failure(text))
        count_bad_cell(capture, row->line, which);
    else if (cause)
        refuse_cell(capture, row, which, cause);
    return number;
}

/* PresentMon subtracts unsigned ticks, so a time below zero wraps to 58,000 years. */
double checked_duration(struct capture *capture, size_t line, int which, double duration,
                        double least)
{
    if (!(duration < least || fabs(duration) > LONGEST_DURATION))
        return duration;
    count_bad_cell(capture, line, which);
    return NAN;
}

void warn_of_bad_cells(struct capture *capture)
{
    const char *name = capture->first_bad_column;

    if (capture->bad_cells.count)
        intake_warn(capture->intake, capture->bad_cells.first_line,
                    "%.*s holds an error or an impossible value; %zu such cell%s left out",
                    (int)strcspn(name, "|"), name, capture->bad_cells.count,
                    capture->bad_cells.count == 1 ? " is" : "s are");
}

static void keep_first(char **kept, const char *value)
{
    if (!*kept && strcmp(value, "NA") != 0 && strcmp(value, "-") != 0)
        *kept = keep_text(value);
}

/* A number of pixels, or 0. */
static double pixels(const char *text, char **end)
{
    long count = strtol(text, end, 10);

    return count > 0 && count < 1000000 ? (double)count : 0;
}

void take_fact(struct capture *capture, const char *name, const char *value)
{
    struct presents *presents = &capture->presents;
    struct log *log = capture->intake->log;
    const struct {
        const char *name;
        char **text;
    } texts[] = {
        {"OS", &log->os},
        {"Processor", &log->cpu},
        {"CPU", &log->cpu},
        {"ProcessName", &log->app},
        {"GameName", &log->app_title},
        {"Comment", &log->label},
        {"GPU", &presents->gpu},
        {"GPUDriverVersion", &presents->driver},
        {"Driver Package", &presents->driver},
    };
    char *end;

    for (size_t i = 0; i < LENGTH(texts); i++) {
        if (strcasecmp(name, texts[i].name) == 0)
            keep_first(texts[i].text, value);
    }
    if (strcasecmp(name, "System RAM") == 0 || strcasecmp(name, "SystemRam") == 0) {
        double size = strtod(value, &end);

        if (size > 0 && size < 1e6 && strncmp(end + strspn(end, " "), "GB", 2) == 0)
            log->ram_kib = round(size * KIB_PER_GB);
    } else if (strcasecmp(name, "Resolution") == 0 || strcasecmp(name, "ResolutionInfo") == 0) {
        double width = pixels(value, &end);

        presents->height = *end == 'x' ? pixels(end + 1, NULL) : 0;
        presents->width = presents->height ? width : 0;
    } else if (strcasecmp(name, "Width") == 0) {
        presents->width = pixels(value, NULL);
    } else if (strcasecmp(name, "Height") == 0) {
        presents->height = pixels(value, NULL);
    }
}
