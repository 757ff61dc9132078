#include "arguments/budgets.h"
#include "arguments/grouping.h"
#include "base/output.h"
#include "base/support.h"

#include <stdlib.h>
#include <string.h>

struct gate {
    struct selection selection;
    struct budgets budgets;
    int method;
    bool must_be_complete;
    const char *baseline_path;

    struct group baseline, runs;
    struct checks checks;
};

static void add_run(struct group *group, const struct log *log, const struct summary *summary)
{
    group_add(group, summary)->path = make_printable(format_text("%s", log->name));
}

static void judge_log(struct gate *gate, const struct log *log, const struct window *window,
                      const struct summary *summary)
{
    char *subject = log->window_count > 1
                        ? format_text("%s, window %td of %zu", log->name, window - log->windows + 1,
                                      log->window_count)
                        : format_text("%s", log->name);

    if (gate->must_be_complete) {
        bool whole = log->complete && !(log->missing > 0);

        checks_add(&gate->checks, subject, "complete", whole ? RESULT_PASSED : RESULT_FAILED,
                   whole ? "The log is complete" : "The log is incomplete");
    }
    check_budgets(&gate->checks, subject, &gate->budgets, log, summary);
    if (gate->baseline_path && followed_gaps(summary)->long_count)
        checks_add(
            &gate->checks, subject, "gaps", RESULT_INCONCLUSIVE,
            "Gaps: inconclusive, as a freeze may lie among the frames that were not measured");
    if (gate->baseline_path)
        add_run(&gate->runs, log, summary);
    free(subject);
}

/* One file at a time, so that memory is that of the largest. */
static void read_logs(struct gate *gate, const struct paths *paths, bool is_baseline)
{
    for (size_t i = 0; i < paths->count; i++) {
        struct logs logs = {0};

        load_selections(&logs, paths->items[i], gate->selection);
        for (const struct log *log = logs.items; log < logs.items + logs.count; log++) {
            const struct window *window = chosen_window(log, gate->selection);
            struct summary summary;

            summarise_log(&summary, log, window, gate->method);
            gate->checks.simulated |= log->simulated;
            if (is_baseline || !gate->must_be_complete)
                warn_if_incomplete(log);
            if (is_baseline)
                add_run(&gate->baseline, log, &summary);
            else
                judge_log(gate, log, window, &summary);
            summary_finish(&summary);
        }
        logs_finish(&logs);
    }
}

static void read_baseline(struct gate *gate)
{
    struct paths paths = {0};

    paths_add_logs(&paths, gate->baseline_path);
    read_logs(gate, &paths, true);
    refuse_empty_runs(&gate->baseline);
    paths_finish(&paths);
}

static int check(int argc, char **argv)
{
    struct gate gate = {.selection = EVERYTHING, .method = LOW_PERCENTILE};
    double tolerance = USUAL_TOLERANCE_PERCENT;
    const char *junit = NULL;
    bool json = false, all = false;
    struct flag flags[] = {
        [BUDGET_COUNT] = {"baseline", "LOG",
                          "Fail if clearly worse than this log or directory of logs",
                          .text = &gate.baseline_path},
        {"tolerance", "PERCENT", "How much worse than the baseline may pass (default: 5)",
         .number = &tolerance},
        {"complete", NULL, "Fail if the log has no end line, or lacks frame lines",
         .is_set = &gate.must_be_complete},
        {"strict", NULL, "Fail on what is inconclusive too", .is_set = &gate.checks.strict},
        {"json", NULL, "Print JSON", .is_set = &json},
        {"junit", "FILE", "Also write JUnit XML to this file, or only that to - (standard output)",
         .text = &junit},
        ALL_FLAG(all),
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
    refuse_to_overwrite_log(junit);

    struct paths paths = choose_logs(operands, all);
    if (gate.baseline_path)
        read_baseline(&gate);
    read_logs(&gate, &paths, false);
    if (gate.baseline_path)
        check_baseline(&gate.checks, &gate.baseline, &gate.runs, tolerance);

    if (json)
        print_checks_json(&gate.checks);
    else if (!only_junit)
        print_checks(&gate.checks);
    if (junit) {
        FILE *out = open_output(junit);

        write_checks_junit(out, &gate.checks);
        close_output(out, junit);
    }

    bool failed = gate.checks.results[RESULT_FAILED] > 0;
    checks_finish(&gate.checks);
    group_finish(&gate.baseline);
    group_finish(&gate.runs);
    paths_finish(&paths);
    return failed ? EXIT_BREACH : EXIT_FINE;
}

const struct command check_command = {
    "check",
    "Hold logs to budgets or a baseline, for CI",
    "OPTION... [LOG...]",
    "Exits with 1 when any log breaks a budget, or the logs are clearly worse than the baseline by "
    "more than the tolerance. A budget on something that a log did not measure fails. Where the "
    "runs cannot decide, it says so, and how many more are needed.",
    "presentscope check --max-latency-p99 50 --min-fps 58 --max-hitches-compile 0 run.jsonl\n"
    "presentscope check --baseline main/ --tolerance 3 --junit frames.xml new/*.jsonl",
    check,
};
