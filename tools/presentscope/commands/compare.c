#include "arguments/budgets.h"
#include "arguments/grouping.h"
#include "base/support.h"
#include "writers/comparison.h"
#include "writers/comparison_tables.h"

static int compare(int argc, char **argv)
{
    struct selection selection = EVERYTHING;
    struct grouping grouping = USUAL_GROUPING;
    struct checks checks = {0};
    int method = LOW_PERCENTILE;
    bool json = false, csv = false, markdown = false, fail_if_worse = false;
    const struct flag flags[] = {
        GROUPING_FLAGS(grouping),
        {"fail-if-worse", NULL, "Hold each group to the first, as check holds runs to a baseline",
         .is_set = &fail_if_worse},
        STATUS_FLAGS(checks),
        {"json", NULL, "Print JSON", .is_set = &json},
        {"csv", NULL, "Print a table for a spreadsheet", .is_set = &csv},
        {"markdown", NULL, "Print tables in Markdown", .is_set = &markdown},
        SELECTION_FLAGS(selection),
        LOWS_FLAG(method),
    };
    struct operands logs = parse_flags(&compare_command, flags, LENGTH(flags), argc, argv, false);
    const char *advice =
        "give two logs or directories, or several logs with --vs between the groups";

    if (json + csv + markdown > 1)
        fail("give only one of --json, --csv and --markdown");
    refuse_contrary_status_flags(&checks);
    if ((checks.strict || checks.lenient) && !fail_if_worse)
        fail("--strict and --allow-inconclusive need --fail-if-worse");
    if (logs.count == 0)
        fail("%s", advice);

    struct comparison comparison = load_comparison(logs, &grouping, selection, method, NULL);
    if (comparison.count < 2)
        fail("%s", advice);
    for (size_t i = 0; i < comparison.count; i++)
        refuse_empty_runs(&comparison.groups[i]);
    warn_of_incomparable(&comparison);
    if (json)
        json_print(json_of_comparison(&comparison));
    else
        print_comparison(&comparison, csv ? TABLE_CSV : markdown ? TABLE_MARKDOWN : TABLE_TEXT);

    for (size_t i = 1; fail_if_worse && i < comparison.count; i++)
        check_against_first(&checks, comparison.groups[i].name, &comparison, i,
                            RESULT_INCONCLUSIVE);
    fflush(stdout);
    warn_of_checks(&checks);

    int status = exit_status_of(&checks);
    checks_finish(&checks);
    comparison_finish(&comparison);
    return status;
}

const struct command compare_command = {
    "compare",
    "Tell whether groups of runs really differ",
    "[OPTION...] A B... | A... --vs B... [--vs C...]",
    "Shows each run's figures, and how each group differs from the first. A group is a log, a "
    "directory of logs, the logs between two --vs, or logs with the same label. The intervals hold "
    "for all rows at once, so equal groups are called different at most one time in twenty. Where "
    "the runs cannot decide, it says how many more are needed.",
    "presentscope compare before.jsonl after.jsonl\n"
    "presentscope compare --from 10 --to -2 high/*.jsonl --vs low/*.jsonl\n"
    "presentscope compare --markdown --label Windows --label Linux windows/ linux/",
    compare,
};
