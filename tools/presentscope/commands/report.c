#include "log/files.h"
#include "output.h"
#include "report/page.h"
#include "selection.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

#define MOST_RUNS 8 /* as many as there are colours that everyone can tell apart */

static char *default_output(const struct paths *logs)
{
    const char *name = basename(logs->items[0]), *dot = strrchr(name, '.');

    if (logs->count > 1 || !dot)
        return format_text("report.html");
    return format_text("%.*s.html", (int)(dot - name), name);
}

static int report(int argc, char **argv)
{
    struct selection selection = EVERYTHING;
    const char *named_output = NULL;
    int method = LOW_PERCENTILE;
    const struct flag flags[] = {
        {"output", "FILE",
         "Write to this file, or - for standard output (default: the log's name "
         "with .html, in the current folder)",
         'o', .text = &named_output},
        SELECTION_FLAGS(selection),
        LOWS_FLAG(method),
    };
    struct operands operands =
        parse_flags(&report_command, flags, LENGTH(flags), argc, argv, false);
    struct paths logs = {0};

    for (int i = 0; i < operands.count; i++)
        paths_add_logs(&logs, operands.items[i]);
    if (logs.count == 0) {
        char *newest = choose_log(operands);
        paths_add(&logs, newest);
        free(newest);
    }
    if (logs.count > MOST_RUNS)
        fail("a report holds at most %d logs, and these are %zu", MOST_RUNS, logs.count);
    char *output = named_output ? format_text("%s", named_output) : default_output(&logs);
    refuse_to_overwrite_log(output);

    struct report_run *runs = allocate(logs.count, sizeof(*runs));
    for (size_t i = 0; i < logs.count; i++) {
        runs[i].window = load_selection(&runs[i].log, logs.items[i], selection);
        summarise_window(&runs[i].summary, runs[i].window, method);
    }
    FILE *out = open_output(output);
    write_report(out, runs, logs.count);
    close_output(out, output);
    if (strcmp(output, "-") != 0)
        printf("%-12s%s\n", "Report", make_printable(output));

    for (size_t i = 0; i < logs.count; i++) {
        summary_finish(&runs[i].summary);
        log_finish(&runs[i].log);
    }
    free(runs);
    free(output);
    paths_finish(&logs);
    return EXIT_FINE;
}

const struct command report_command = {
    "report",
    "Write an HTML report with plots, for one log or several",
    "[OPTION...] [LOG...]",
    "Writes one HTML file that works offline: the verdict, zoomable plots, the latency budget, "
    "distributions, and each hitch as a pipeline. Several logs are overlaid. Without a log, the "
    "newest is read.",
    "presentscope report\n"
    "presentscope report -o vsync.html fifo.jsonl mailbox.jsonl",
    report,
};
