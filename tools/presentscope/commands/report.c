#include "arguments/grouping.h"
#include "base/output.h"
#include "base/support.h"
#include "report/page.h"
#include "writers/words.h"

#include <stdlib.h>
#include <string.h>

#define MOST_GROUPS 8 /* as many as there are colours that everyone can tell apart */

static char *default_output(const struct logs *logs, const char *operand)
{
    const char *name = basename(logs->items[0].name), *dot = strrchr(name, '.');

    if (logs->count > 1 || !dot || strcmp(operand, "-") == 0)
        return format_text("report.html");
    return format_text("%.*s.html", (int)(dot - name), name);
}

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
            run->window = chosen_window(&run->log, selection);
            summarise_log(&run->summary, &run->log, run->window, report.low_method);
            if (run->log.frame_count == 0 && !run->log.sampled && !isnan(run->log.origin))
                fail("%s has no frames in that range to report", run->log.name);
        }
    }
    free(logs->items);
    *logs = (struct logs){0};
    return report;
}

static int report(int argc, char **argv)
{
    struct selection selection = EVERYTHING;
    struct grouping grouping = USUAL_GROUPING;
    const char *named_output = NULL;
    int method = LOW_PERCENTILE;
    const struct flag flags[] = {
        {"output", "FILE",
         "Write to this file, or - for standard output (default: the log's name "
         "with .html, in the current directory)",
         'o', .text = &named_output},
        GROUPING_FLAGS(grouping),
        SELECTION_FLAGS(selection),
        LOWS_FLAG(method),
    };
    struct operands operands =
        parse_flags(&report_command, flags, LENGTH(flags), argc, argv, false);
    char *newest[] = {operands.count ? NULL : choose_log(operands), NULL};
    struct logs logs = {0};

    if (newest[0])
        operands = (struct operands){newest, 1};
    struct comparison comparison = load_comparison(operands, &grouping, selection, method, &logs);
    if (comparison.count > MOST_GROUPS)
        fail("a report holds at most %d logs or groups, and these are %zu; --vs makes groups",
             MOST_GROUPS, comparison.count);
    char *output =
        named_output ? format_text("%s", named_output) : default_output(&logs, operands.items[0]);
    refuse_to_overwrite_log(output);

    struct report report = make_report(&comparison, &logs, selection);
    char *part = describe_part(selection);
    FILE *out = open_output(output);
    write_report(out, &report, comparison.groups, part);
    close_output(out, output);
    if (strcmp(output, "-") != 0)
        printf("%-12s%s\n", "Report", make_printable(output));

    report_finish(&report);
    comparison_finish(&comparison);
    free(part);
    free(output);
    free(newest[0]);
    return EXIT_FINE;
}

const struct command report_command = {
    "report",
    "Write an HTML report with plots, for one log or several",
    "[OPTION...] [LOG...] [--vs LOG...]...",
    "Writes one HTML file that works offline: the verdict, plots over time, each hitch as a "
    "pipeline, the latency budget and distributions. Every figure follows the range that is chosen "
    "in the page. Several logs, or groups of them, are compared with the first. Without a log, the "
    "newest is read.",
    "presentscope report\n"
    "presentscope report -o vsync.html fifo.jsonl mailbox.jsonl\n"
    "presentscope report --label Before --label After old/*.jsonl --vs new/*.jsonl",
    report,
};
