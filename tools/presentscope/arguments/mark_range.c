#include "arguments/mark_range.h"

#include "writers/words.h"

#include <string.h>

#define MOST_NAMED 5
#define FREEZE_S 0.1

static const struct mark *find_mark(const struct log *log, const char *text, double after_second)
{
    for (const struct mark *mark = log->marks; mark != log_marks_end(log); mark++) {
        if (log_second(log, mark->time) > after_second && strcmp(mark->text, text) == 0)
            return mark;
    }
    return NULL;
}

static const struct mark *first_mark(const struct log *log, const char *flag, const char *text)
{
    /* The log's texts were made printable as they were read. */
    struct sentence wanted = {""}, known = {""};

    SAY(wanted, "%s", text);
    const struct mark *mark = find_mark(log, make_printable(wanted.text), -INFINITY);
    if (mark)
        return mark;
    for (size_t i = 0; i < log->mark_count && i < MOST_NAMED; i++)
        SAY(known, "%s'%s'", i ? ", " : "", log->marks[i].text);
    fail("%s takes a number%s with no unit, or the text of a mark; not '%s'. %s has %s%s%s", flag,
         strcmp(flag, "--from") == 0 ? ", 0 or more," : "", wanted.text, log->name,
         log->mark_count ? "" : "no marks", known.text,
         log->mark_count > MOST_NAMED ? " and more" : "");
}

/*
 * A range runs from one present to another, so a freeze with a mark in it would lie on neither
 * side, and be a hitch on both. This moves the range's edge to the end of the freeze that is nearer
 * to the mark.
 */
static double edge_at(const struct log *log, double mark, bool is_start)
{
    double before = -INFINITY, after = INFINITY, rounding = 0.5 / NS_PER_S;

    for (size_t i = 0; i < log->frame_count; i++) {
        double second = log_second(log, log->frames[i].present_begin);

        if (second < mark)
            before = fmax(before, second);
        else
            after = fmin(after, second);
    }
    bool is_mostly_after = after - mark > mark - before;
    if (!isfinite(after - before) || after - before < FREEZE_S)
        return mark;
    return (is_mostly_after ? before : after) + (is_start ? -rounding : rounding);
}

void find_mark_range(const struct log *log, const char *from_text, double *from,
                     const char *to_text, double *to)
{
    double after = *from;

    if (from_text) {
        after = log_second(log, first_mark(log, "--from", from_text)->time);
        *from = fmax(edge_at(log, after, true), 0);
    }
    if (!to_text)
        return;
    const struct mark *mark =
        find_mark(log, first_mark(log, "--to", to_text)->text, fmax(after, 0));
    if (!mark)
        fail("%s has no mark '%s' after %.3f s, where the range begins", log->name, to_text, *from);
    *to = edge_at(log, log_second(log, mark->time), false);
}
