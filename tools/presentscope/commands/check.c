#include "selection.h"
#include "support.h"
#include "writers/text.h"
#include "writers/words.h"

#include <stdlib.h>

#define USUAL_TOLERANCE_PERCENT 5
#define ENOUGH_SHARE 0.9 /* of the frames, for a latency to speak for them all */

struct tally {
    int checked, failed;
    const struct summary *summary;
};

static void record(struct tally *tally, bool passed, const char *text)
{
    tally->checked++;
    tally->failed += !passed;
    printf("%s%s%s  %s\n", style(passed ? GOOD : BAD), passed ? "ok  " : "FAIL", style(PLAIN),
           text);
}

/* "p99 latency: 41.2 ms", with what a reader must know to judge a latency. */
static struct sentence describe(const struct tally *tally, int id, double value)
{
    const struct figure *figure = &figures[id];
    struct sentence line = {""};

    SAY(line, "%s: ", figure->label);
    if (isnan(value))
        SAY(line, "not measured in this log");
    else if (figure->unit)
        SAY(line, "%.3f %s", value, figure->unit);
    else
        SAY(line, "%.0f", value);
    if (isnan(value) || !depends_on_stage(id))
        return line;

    const struct summary *summary = tally->summary;
    size_t due = summary->span.count - summary->statuses[PS_DISCARDED];
    if (!is_display_stage(summary->stage))
        SAY(line, " to %s", stage_labels[summary->stage]);
    if (summary->latency.count < ENOUGH_SHARE * due)
        SAY(line, ", from only %zu of %zu frames", summary->latency.count, due);
    return line;
}

static void check_budgets(struct tally *tally, const double *budgets)
{
    double values[FIGURE_COUNT];

    figure_values(tally->summary, values);
    for (int id = 0; id < FIGURE_COUNT; id++) {
        if (isnan(budgets[id]))
            continue;
        /* Judged as printed: 16,666,667 ns a frame is 60 fps. */
        double value = round(values[id] * 1000) / 1000;
        struct sentence line = describe(tally, id, value);

        SAY(line, "; the budget is at %s %g", higher_is_better(id) ? "least" : "most", budgets[id]);
        record(tally, higher_is_better(id) ? value >= budgets[id] : value <= budgets[id],
               line.text);
    }
}

static void check_difference(struct tally *tally, int id, const struct difference *difference,
                             double tolerance)
{
    double loss = (difference->b - difference->a) * (higher_is_better(id) ? -1 : 1);
    bool tolerated = loss <= tolerance / 100 * fabs(difference->a);
    enum outcome outcome = difference->outcome;
    struct sentence line = describe(tally, id, difference->b);

    SAY(line, "; the baseline has %.3f", difference->a);
    if (outcome != OUTCOME_NOT_MEASURED)
        SAY(line, ": %s", outcome_names[outcome].label);
    if (outcome == OUTCOME_WORSE || (outcome == OUTCOME_TOO_SHORT && !tolerated))
        SAY(line, ", %s the tolerance of %g%%", tolerated ? "within" : "beyond", tolerance);
    record(tally, outcome == OUTCOME_UNCLEAR || (outcome >= OUTCOME_TOO_SHORT && tolerated),
           line.text);
}

static void check_baseline(struct tally *tally, const struct side *baseline, double tolerance)
{
    struct difference differences[FIGURE_COUNT];
    struct side current = {0};
    int before = tally->checked;

    side_add(&current, tally->summary);
    compare_sides(baseline, &current, differences);
    struct sentence stages = describe_stages(baseline, &current);
    if (stages.text[0])
        warn("warning: %s", stages.text);
    for (int id = 0; id < FIGURE_COUNT; id++) {
        if (figures[id].compared && !isnan(differences[id].a))
            check_difference(tally, id, &differences[id], tolerance);
    }
    if (tally->checked == before)
        record(tally, false, "The baseline measured nothing to compare with");
    free(current.runs);
}

static void describe_budgets(struct flag *flags, double *budgets)
{
    static char helps[FIGURE_COUNT][80];

    for (int id = 0; id < FIGURE_COUNT; id++) {
        const struct figure *figure = &figures[id];

        snprintf(helps[id], sizeof(helps[id]), "%s: at %s N %s", figure->label,
                 higher_is_better(id) ? "least" : "most", figure->unit ? figure->unit : "in all");
        budgets[id] = NAN;
        flags[id] = (struct flag){figure->budget, "N", helps[id], .number = &budgets[id]};
    }
}

static int check(int argc, char **argv)
{
    struct selection selection = EVERYTHING;
    double budgets[FIGURE_COUNT], tolerance = USUAL_TOLERANCE_PERCENT;
    const char *baseline_path = NULL;
    int method = LOW_PERCENTILE;
    bool must_be_complete = false;
    struct flag flags[] = {
        [FIGURE_COUNT] = {"baseline", "LOG",
                          "Fail if clearly worse than this log or folder of logs",
                          .text = &baseline_path},
        {"tolerance", "PERCENT", "How much worse than the baseline may pass (default: 5)",
         .number = &tolerance},
        {"complete", NULL, "Fail if the log has no end line", .is_set = &must_be_complete},
        SELECTION_FLAGS(selection),
        LOWS_FLAG(method),
    };

    describe_budgets(flags, budgets);
    struct operands operands = parse_flags(&check_command, flags, LENGTH(flags), argc, argv, false);
    bool has_budget = baseline_path || must_be_complete;
    for (int id = 0; id < FIGURE_COUNT; id++)
        has_budget |= !isnan(budgets[id]);
    if (!has_budget)
        fail("give a budget or --baseline; see 'presentscope check --help'");

    char *path = choose_log(operands);
    struct side baseline = {0};
    bool simulated = baseline_path && load_side(&baseline, baseline_path, selection, method);
    struct summary summary;
    struct log log;
    const struct window *window = load_selection(&log, path, selection);

    summarise_window(&summary, window, method);
    struct tally tally = {.summary = &summary};
    if (simulated || log.simulated)
        print_simulated_notice();
    if (log.window_count > 1)
        printf("Window %td of %zu\n", window - log.windows + 1, log.window_count);
    if (must_be_complete)
        record(&tally, log.complete,
               log.complete ? "The log is complete" : "The log is incomplete");
    else
        warn_if_incomplete(&log);
    check_budgets(&tally, budgets);
    if (baseline_path)
        check_baseline(&tally, &baseline, tolerance);
    printf("%d passed, %d failed\n", tally.checked - tally.failed, tally.failed);

    free(baseline.runs);
    summary_finish(&summary);
    log_finish(&log);
    free(path);
    return tally.failed ? EXIT_BREACH : EXIT_FINE;
}

const struct command check_command = {
    "check",
    "Hold a log to budgets or a baseline, for CI",
    "OPTION... [LOG]",
    "Exits with 1 when the log breaks a budget, or is clearly worse than the baseline by more than "
    "the tolerance. A budget on something that the log did not measure fails.",
    "presentscope check --max-latency-p99 50 --min-fps 58 --max-hitches 0 run.jsonl\n"
    "presentscope check --baseline main.jsonl --tolerance 3 run.jsonl",
    check,
};
