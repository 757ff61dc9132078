#include "report/saving.h"

#include "base/output.h"
#include "report/page.h"
#include "writers/words.h"

#include <stdlib.h>
#include <string.h>

/* NULL for the whole of the logs. The caller frees it. */
static char *describe_part(struct selection selection)
{
    struct sentence part = {""};

    if (selection.from_mark)
        SAY(part, "from \"%s\" to ", selection.from_mark);
    else
        SAY(part, "from %g s to ", selection.from);
    if (selection.to_mark)
        SAY(part, "\"%s\"", selection.to_mark);
    else if (isfinite(selection.to))
        SAY(part, "%g s%s", fabs(selection.to), selection.to < 0 ? " before the end" : "");
    else if (selection.from_mark || selection.from > 0)
        SAY(part, "the end");
    else
        return NULL;
    return format_text("%s", make_printable(part.text));
}

/* Reports get published. The changes of settings stay, since they hold within the range. */
static void drop_marks_outside_range(struct log *log)
{
    size_t kept = 0;

    for (size_t i = 0; i < log->mark_count; i++) {
        if (log->marks[i].setting != NO_SETTING || log_keeps_mark(log, &log->marks[i]))
            log->marks[kept++] = log->marks[i];
        else
            free(log->marks[i].text);
    }
    log->mark_count = kept;
}

/* Takes the logs over. */
static struct report make_report(const struct comparison *comparison, struct logs *logs,
                                 struct selection selection)
{
    struct report report = {
        .runs = allocate(logs->count, sizeof(*report.runs)),
        .group_count = comparison->count,
        .low_method = comparison->method,
        .tolerance = comparison->tolerance,
    };

    for (size_t group = 0; group < comparison->count; group++) {
        for (size_t i = 0; i < comparison->groups[group].count; i++) {
            struct report_run *run = &report.runs[report.count++];

            run->group = group;
            run->log = logs->items[comparison->groups[group].runs[i].log_index];
            drop_marks_outside_range(&run->log);
            name_functions(&run->log);
            run->window = chosen_window(&run->log, selection);
            summarise_log(&run->summary, &run->log, run->window, report.low_method);
            if (frames_in_range(&run->log) == 0 && !run->log.sampled && !isnan(run->log.origin))
                fail("%s has no frames in that range to report", run->log.name);
        }
    }
    free(logs->items);
    *logs = (struct logs){0};
    return report;
}

void save_report(char *path, const struct comparison *comparison, struct logs *logs,
                 struct selection selection)
{
    struct report report = make_report(comparison, logs, selection);
    char *part = describe_part(selection);
    FILE *out = open_output(path);
    write_report(out, &report, comparison->groups, part);
    close_output(out, path);
    if (strcmp(path, "-") != 0)
        printf("%-12s%s\n", "Report", make_printable(path));

    report_finish(&report);
    free(part);
}
