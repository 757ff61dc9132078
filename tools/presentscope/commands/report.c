#include "arguments/grouping.h"
#include "base/support.h"
#include "report/saving.h"

#include <stdlib.h>
#include <string.h>

static char *default_output(const struct logs *logs, const char *operand)
{
    const char *name = basename(logs->items[0].name), *dot = strrchr(name, '.');

    if (logs->count > 1 || !dot || strcmp(operand, "-") == 0)
        return format_text("report.html");
    return format_text("%.*s.html", (int)(dot - name), name);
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
        SYMBOL_FLAGS,
    };
    struct operands operands =
        parse_flags(&report_command, flags, LENGTH(flags), argc, argv, false);
    char *newest[] = {operands.count ? NULL : choose_log(operands), NULL};
    struct logs logs = {0};

    if (newest[0])
        operands = (struct operands){newest, 1};
    struct comparison comparison = load_comparison(operands, &grouping, selection, method, &logs);
    if (comparison.count > MOST_REPORT_GROUPS)
        fail("a report holds at most %d logs or groups, and these are %zu; --vs makes groups",
             MOST_REPORT_GROUPS, comparison.count);
    char *output =
        named_output ? format_text("%s", named_output) : default_output(&logs, operands.items[0]);
    refuse_to_overwrite_log(output);

    save_report(output, &comparison, &logs, selection);
    comparison_finish(&comparison);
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
