#include "arguments/grouping.h"
#include "base/support.h"
#include "writers/comparison.h"
#include "writers/comparison_tables.h"

static bool has_verdict(const struct comparison *comparison, enum verdict verdict)
{
    for (size_t i = 1; i < comparison->count; i++) {
        for (int id = 0; id < FIGURE_COUNT; id++) {
            if (comparison->differences[i][id].verdict == verdict)
                return true;
        }
    }
    return false;
}

static void check_group(const struct group *group)
{
    refuse_empty_runs(group);
    for (int id = 0; id < FIGURE_COUNT; id++) {
        if (is_compared(id) && is_partly_measured(group, id))
            warn("warning: %s is not compared, as only some runs of %s measured it",
                 figures[id].label, group->name);
    }
}

static int compare(int argc, char **argv)
{
    struct selection selection = EVERYTHING;
    struct grouping grouping = USUAL_GROUPING;
    int method = LOW_PERCENTILE;
    bool json = false, csv = false, markdown = false, fail_if_worse = false;
    const struct flag flags[] = {
        GROUPING_FLAGS(grouping),
        {"fail-if-worse", NULL,
         "Exit with 1 if a group is clearly worse than the first in any figure",
         .is_set = &fail_if_worse},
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
    if (logs.count == 0)
        fail("%s", advice);

    struct comparison comparison = load_comparison(logs, &grouping, selection, method, NULL);
    if (comparison.count < 2)
        fail("%s", advice);
    for (size_t i = 0; i < comparison.count; i++)
        check_group(&comparison.groups[i]);

    struct sentence stages = describe_stages(comparison.groups, comparison.count);
    if (stages.text[0])
        warn("warning: %s", stages.text);
    if (json)
        json_print(json_of_comparison(&comparison));
    else
        print_comparison(&comparison, csv ? TABLE_CSV : markdown ? TABLE_MARKDOWN : TABLE_TEXT);

    bool failed = fail_if_worse && has_verdict(&comparison, VERDICT_WORSE);
    comparison_finish(&comparison);
    return failed ? EXIT_BREACH : EXIT_FINE;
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
