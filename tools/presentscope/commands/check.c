#include "arguments/budgets.h"
#include "arguments/grouping.h"
#include "base/output.h"
#include "base/support.h"
#include "log/launches.h"
#include "writers/words.h"

#include <stdlib.h>
#include <string.h>

struct gate {
    struct selection selection;
    struct budgets budgets;
    int method;
    double hitch_length; /* in ms: the least that counts against a budget */
    bool must_be_complete;
    const char *baseline_path;

    struct comparison comparison; /* with a baseline: that, and then the runs */
    struct checks checks;
};

static void judge_log(struct gate *gate, const struct log *log, const struct window *window,
                      const struct summary *summary, bool is_compared)
{
    char *subject = log->window_count > 1
                        ? format_text("%s, window %td of %zu", log->name, window - log->windows + 1,
                                      log->window_count)
                        : format_text("%s", log->name);

    if (gate->must_be_complete) {
        bool whole =
            log->complete && !(log->missing > 0) && ended_well(selection_end(log, EVERYTHING));

        checks_add(&gate->checks, subject, "complete", whole ? RESULT_PASSED : RESULT_FAILED,
                   whole ? "The log is complete" : "The log is incomplete");
    }
    if (!is_compared)
        check_ending(&gate->checks, subject, selection_end(log, gate->selection));
    check_budgets(&gate->checks, subject, &gate->budgets, log, summary);
    free(subject);
}

/*
 * One file at a time, so that memory is that of the largest. Budgets hold for every capture, but
 * `group`, if there is one, takes one of each launch.
 */
static void read_logs(struct gate *gate, struct paths *paths, struct group *group, bool is_baseline)
{
    struct paths launches = {0};

    keep_games(paths, is_baseline ? KEEP_LONGEST : KEEP_ALL);
    for (size_t i = 0; group && i < paths->count; i++)
        paths_add(&launches, paths->items[i]);
    keep_games(&launches, KEEP_LONGEST);
    for (size_t i = 0; i < paths->count; i++) {
        bool is_compared = paths_contain(&launches, paths->items[i]);
        struct logs logs = {0};

        load_selections(&logs, paths->items[i], gate->selection);
        for (const struct log *log = logs.items; log < logs.items + logs.count; log++) {
            const struct window *window = chosen_window(log, gate->selection);
            struct summary summary;

            summarise_log(&summary, log, window, gate->method);
            gate->checks.simulated |= log->simulated;
            if (is_compared)
                add_log_to_group(group, log, &summary, gate->selection);
            keep_hitches_from(&summary.hitches, gate->hitch_length * NS_PER_MS);
            if (!is_baseline)
                judge_log(gate, log, window, &summary, is_compared);
            summary_finish(&summary);
        }
        logs_finish(&logs);
    }
    if (group)
        close_group(group);
    paths_finish(&launches);
    paths_finish(paths);
}

static void check_with_baseline(struct gate *gate, struct paths *paths)
{
    struct group *groups = gate->comparison.groups = allocate(2, sizeof(*groups));
    struct sentence subject = {""};
    struct paths baseline = {0};

    gate->comparison.count = 2;
    groups[0].name = format_text("the baseline");
    groups[1].name = format_text("the new ones");
    paths_add_logs(&baseline, gate->baseline_path);
    read_logs(gate, &baseline, &groups[0], true);
    refuse_empty_runs(&groups[0]);
    read_logs(gate, paths, &groups[1], false);
    comparison_judge(&gate->comparison);
    warn_of_incomparable(&gate->comparison);
    if (groups[1].count > 1)
        SAY(subject, "%zu runs against the baseline", groups[1].count);
    else
        SAY(subject, "%s", groups[1].runs->path);
    check_against_first(&gate->checks, subject.text, &gate->comparison, 1, RESULT_FAILED);
}

static int check(int argc, char **argv)
{
    struct gate gate = {.selection = EVERYTHING,
                        .method = LOW_PERCENTILE,
                        .comparison.tolerance = USUAL_TOLERANCE_PERCENT};
    const char *junit = NULL;
    bool json = false, all = false;
    struct flag flags[] = {
        [BUDGET_COUNT] = {"baseline", "LOG",
                          "Fail if clearly worse than this log or directory of logs",
                          .text = &gate.baseline_path},
        {"tolerance", "PERCENT", "How much worse than the baseline may pass (default: 5)",
         .number = &gate.comparison.tolerance},
        {"hitch-length", "MS", "Leave hitches shorter than this out of the budgets",
         .number = &gate.hitch_length},
        {"complete", NULL, "Fail if the run was cut short, or its log lacks lines",
         .is_set = &gate.must_be_complete},
        STATUS_FLAGS(gate.checks),
        {"json", NULL, "Print JSON", .is_set = &json},
        {"junit", "FILE", "Also write JUnit XML to this file, or only that to - (standard output)",
         .text = &junit},
        {"all", NULL, "With no LOG, take every log of the log directory, not only the newest",
         .is_set = &all},
        SELECTION_FLAGS(gate.selection),
        LOWS_FLAG(gate.method),
    };

    budgets_init(&gate.budgets, flags);
    struct operands operands = parse_flags(&check_command, flags, LENGTH(flags), argc, argv, false);
    bool only_junit = junit && strcmp(junit, "-") == 0;
    if (!gate.baseline_path && !gate.must_be_complete && !has_budget(&gate.budgets))
        fail("give a budget or --baseline; see 'presentscope check --help'");
    if (json && only_junit)
        fail("--json and --junit cannot both go to standard output");
    refuse_contrary_status_flags(&gate.checks);
    refuse_to_overwrite_log(junit);

    /* A run that left no log must not pass on the strength of the earlier ones. */
    for (int i = 0; i < operands.count; i++)
        free(is_folder(operands.items[i]) ? newest_log(operands.items[i]) : NULL);

    struct paths paths = choose_logs(operands, all || operands.count);
    if (gate.baseline_path)
        check_with_baseline(&gate, &paths);
    else
        read_logs(&gate, &paths, NULL, false);

    if (json)
        print_checks_json(&gate.checks);
    else if (!only_junit)
        print_checks(&gate.checks);
    if (junit) {
        FILE *out = open_output(junit);

        write_checks_junit(out, &gate.checks);
        close_output(out, junit);
    }

    int status = exit_status_of(&gate.checks);
    checks_finish(&gate.checks);
    comparison_finish(&gate.comparison);
    return status;
}

const struct command check_command = {
    "check",
    "Hold logs to budgets or a baseline, for CI",
    "OPTION... [LOG...]",
    "Exits with 1 when the app crashed or hung, any log breaks a budget, or the logs are clearly "
    "worse than the baseline by more than the tolerance. A budget on something that a log did not "
    "measure fails. Where the runs cannot decide, it says why and exits with 3. A directory means "
    "all of its logs.",
    "presentscope check --max-latency-p99 50 --min-fps 58 --max-hitches-compile 0 run.jsonl\n"
    "presentscope check --baseline main/ --tolerance 3 --junit frames.xml new/*.jsonl",
    check,
};
