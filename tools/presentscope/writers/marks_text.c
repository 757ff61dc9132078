#include "writers/marks_text.h"

#include "log/segments.h"
#include "writers/paragraph.h"
#include "writers/table.h"
#include "writers/words.h"

#include <string.h>

#define MOST_MARKS 8
#define MOST_SEGMENTS 20

void print_marks(const struct log *log, int label_width)
{
    struct sentence line = {""};
    size_t listed = 0, left_out = 0;

    for (const struct mark *mark = log->marks; mark != log_marks_end(log); mark++) {
        if (mark->setting != NO_SETTING || !log_keeps_mark(log, mark))
            continue;
        if (listed == MOST_MARKS || strlen(line.text) > sizeof(line.text) / 2)
            left_out++;
        else
            SAY(line, "%s\"%s\" at %.2f s", listed++ ? ", " : "", mark->text,
                log_second(log, mark->time));
    }
    if (left_out)
        SAY(line, ", and %zu more", left_out);
    if (listed)
        print_labelled("Marks", label_width, line.text);
}

static void add_latency(struct table *table, const struct summary *summary, double value)
{
    if (summary->latency_is_lower_bound)
        table_add_text(table, "at least %.2f", value / NS_PER_MS)->is_number = true;
    else
        table_add_number(table, value / NS_PER_MS);
}

static void add_row(struct table *table, const struct log *log, const struct segment *segment,
                    enum low_method method, bool displayed)
{
    struct summary summary;

    summary_init(&summary, segment->span, segment->lost, method);
    const struct rates *rates = displayed ? &summary.displayed : &summary.presented;
    table_add_text(table, "%s", segment->settings);
    table_add_number(table, log_second(log, segment->span.frames[0].present_begin));
    table_add_text(table, "%zu", segment->span.count)->is_number = true;
    table_add_number(table, rates->mean);
    table_add_number(table, low_intervals(&summary) < FRAMES_FOR_LOW_1 ? NAN : rates->low_1);
    add_latency(table, &summary, summary.latency.p50);
    add_latency(table, &summary, summary.latency.p99);
    summary_finish(&summary);
}

void print_segments(const struct log *log, const struct window *window, const struct summary *whole)
{
    static const char *const headings[] = {"Settings", "From s",      "Frames", "fps",
                                           "1% low",   "Latency p50", "p99"};
    struct segment_walk walk = {.log = log, .window = window};
    struct table table = {.format = TABLE_TEXT};
    struct sentence line = {""};
    size_t count = 0;

    for (struct segment segment; next_segment(&walk, &segment); count++) {
        if (count == 0) {
            for (size_t i = 0; i < LENGTH(headings); i++)
                table_add_text(&table, "%s", headings[i])->is_number = i > 0;
            table_end_headings(&table);
        }
        if (count < MOST_SEGMENTS)
            add_row(&table, log, &segment, whole->low_method, whole->follows_display);
    }
    if (count == 0)
        return;
    SAY(line, "The %zu parts between changes of settings (%s frames; latency in ms%s):", count,
        series_name(whole->follows_display), whole->latency_is_estimate ? ", estimated" : "");
    putchar('\n');
    print_labelled("", 0, line.text);
    table_print(&table);
    if (count > MOST_SEGMENTS)
        printf("and %zu more, which --json lists\n", count - MOST_SEGMENTS);
}
