#include "arguments/budgets.h"

#include "writers/comparison.h"

#include <string.h>

#define ENOUGH_SHARE 0.9 /* of the frames, for a latency to speak for them all */

void budgets_init(struct budgets *budgets, struct flag flags[BUDGET_COUNT])
{
    *budgets = (struct budgets){0};
    for (int id = 0; id < BUDGET_COUNT; id++) {
        char *name = budgets->names[id], *help = budgets->helps[id];

        if (id < FIGURE_COUNT) {
            append(name, sizeof(*budgets->names), "%s", figures[id].budget);
            append(help, sizeof(*budgets->helps), "%s: at %s N %s", figures[id].label,
                   higher_is_better(id) ? "least" : "most",
                   figures[id].unit ? figures[id].unit : "in all");
        } else {
            const struct ps_name *cause = &ps_cause_names[id - FIGURE_COUNT];

            append(name, sizeof(*budgets->names), "max-hitches-%s", cause->key);
            append(help, sizeof(*budgets->helps), "Hitches (%s): at most N in all", cause->label);
        }
        budgets->limits[id] = NAN;
        flags[id] = (struct flag){name, "N", help, .number = &budgets->limits[id]};
    }
}

bool has_budget(const struct budgets *budgets)
{
    for (int id = 0; id < BUDGET_COUNT; id++) {
        if (!isnan(budgets->limits[id]))
            return true;
    }
    return false;
}

/* "p99 latency: 41.2 ms", and the stage if that is not the display. */
static struct sentence describe(enum figure_id id, double value, enum ps_stage stage, bool sampled)
{
    const struct figure *figure = &figures[id];
    struct sentence line = {""};

    SAY(line, "%s: ", figure->label);
    if (isnan(value))
        SAY(line, "not measured in this log%s",
            sampled ? ", which was sampled at intervals and is not a list of frames" : "");
    else if (figure->unit)
        SAY(line, "%.3f %s", value, figure->unit);
    else
        SAY(line, "%.0f", value);
    if (!isnan(value) && depends_on_stage(id) && !is_display_stage(stage))
        SAY(line, " to %s", stage_labels[stage]);
    return line;
}

static void say_caution(struct sentence *line, enum figure_id id, const struct log *log,
                        const struct summary *summary)
{
    size_t due = summary->span.count - summary->statuses[PS_DISCARDED];
    size_t intervals = low_intervals(summary);

    if (summary->sampled)
        SAY(*line, ", from samples and not a list of frames");
    if (depends_on_stage(id) && summary->latency_is_estimate && is_display_stage(summary->stage))
        SAY(*line, ", from estimated display times");
    if (depends_on_stage(id) && summary->latency.count < ENOUGH_SHARE * due)
        SAY(*line, ", from only %zu of %zu frames", summary->latency.count, due);
    if ((id == FIGURE_LOW_1 && intervals < FRAMES_FOR_LOW_1) ||
        (id == FIGURE_LOW_0_1 && intervals < FRAMES_FOR_LOW_0_1))
        SAY(*line, ", from only %zu intervals", intervals);
    if (id == FIGURE_RESPONSE_LATENCY_MEAN || id == FIGURE_RESPONSE_LATENCY_P99)
        SAY(*line, ", from %zu responses", summary->response_latency.count);
    if ((id == FIGURE_INPUT_LATENCY_MEAN || id == FIGURE_INPUT_LATENCY_P99) &&
        !summary->input.is_marked)
        SAY(*line, ", which is inferred and a lower bound");
    if (id == FIGURE_LOST && log->missing > 0)
        SAY(*line, ", counting %.0f missing from the file", log->missing);
}

/* Judged as printed: 16,666,667 ns a frame is 60 fps. */
static double as_printed(double value)
{
    return round(value * 1000) / 1000;
}

static bool holds(enum figure_id id, double value, double limit)
{
    return higher_is_better(id) ? value >= limit : value <= limit;
}

static void add_budget(struct checks *checks, const char *subject, const struct budgets *budgets,
                       int id, double value, enum result result, const struct sentence *line)
{
    struct check *check = checks_add(checks, subject, budgets->names[id], result, line->text);

    check->value = value;
    check->budget = budgets->limits[id];
}

static void check_figures(struct checks *checks, const char *subject, const struct budgets *budgets,
                          const struct log *log, const struct summary *summary)
{
    double values[FIGURE_COUNT], worst[FIGURE_COUNT];

    figure_values(summary, values);
    values[FIGURE_LOST] += log->missing;
    memcpy(worst, values, sizeof(worst));
    assume_the_worst(summary, worst);
    for (int id = 0; id < FIGURE_COUNT; id++) {
        double value = as_printed(values[id]), limit = budgets->limits[id];

        if (isnan(limit))
            continue;
        struct sentence line = describe(id, value, summary->stage, summary->sampled);
        bool seems_to = holds(id, value, limit), is_sure = holds(id, as_printed(worst[id]), limit);

        if (!isnan(value))
            say_caution(&line, id, log, summary);
        if (seems_to && !is_sure && id == FIGURE_GPU_TIME)
            SAY(line, ", but that leaves out untimed batches");
        else if (seems_to && isinf(worst[id]))
            SAY(line, ", but nothing is known of the frames that were lost at the end");
        else if (seems_to && !is_sure)
            SAY(line, ", but it may be %.3f where frames are unknown, lost or missing", worst[id]);
        SAY(line, "; the budget is at %s %g", higher_is_better(id) ? "least" : "most", limit);
        add_budget(checks, subject, budgets, id, value,
                   seems_to && is_sure ? RESULT_PASSED : RESULT_FAILED, &line);
    }
}

static bool timed_compiles(const struct log *log, const struct summary *summary)
{
    for (size_t i = 0; i < summary->span.count; i++) {
        if (!isnan(frame_get(&summary->span.frames[i], COMPILE)))
            return true;
    }
    return log->settings && strstr(log->settings, "stalls");
}

/* Whether a hitch that is filed under another cause may have this one. */
static bool may_have_cause(const struct hitch *hitch, enum ps_cause cause, bool knows_compiles,
                           bool has_readings)
{
    bool is_outside_vulkan = hitch->cause == PS_CAUSE_CPU || hitch->cause == PS_CAUSE_BLOCKED;
    bool is_any_steps = hitch->suspect == PS_CAUSE_UNKNOWN || hitch->suspect == cause;

    switch (cause) {
    case PS_CAUSE_UNKNOWN:
        return false;
    case PS_CAUSE_SENSORS:
        return hitch->cause == PS_CAUSE_UNKNOWN && has_readings;
    case PS_CAUSE_THROTTLED:
        return hitch->cause == PS_CAUSE_UNKNOWN ||
               (!has_readings && (hitch->cause == PS_CAUSE_CPU || hitch->cause == PS_CAUSE_GPU));
    case PS_CAUSE_RECREATION:
    case PS_CAUSE_LIMITER:
    case PS_CAUSE_CPU:
        return hitch->cause == PS_CAUSE_UNKNOWN && is_any_steps;
    case PS_CAUSE_COMPILE:
        return hitch->cause == PS_CAUSE_UNKNOWN || (is_outside_vulkan && !knows_compiles);
    default:
        return hitch->cause == PS_CAUSE_UNKNOWN;
    }
}

/* Those hitches, and any that are hidden in a gap. */
static size_t doubtful_hitches(enum ps_cause cause, const struct log *log,
                               const struct summary *summary)
{
    bool knows_compiles = timed_compiles(log, summary);
    size_t count = followed_gaps(summary)->long_count;

    for (size_t i = 0; i < summary->hitches.count; i++)
        count += may_have_cause(&summary->hitches.items[i], cause, knows_compiles,
                                !isnan(summary->usage.longest_read));
    return count;
}

static void check_causes(struct checks *checks, const char *subject, const struct budgets *budgets,
                         const struct log *log, const struct summary *summary)
{
    for (int cause = 0; cause < PS_CAUSE_COUNT; cause++) {
        double limit = budgets->limits[FIGURE_COUNT + cause];
        double count = summary->hitches.searched ? (double)slow_frames_of(summary, cause) : NAN;

        if (isnan(limit))
            continue;
        size_t doubtful = doubtful_hitches(cause, log, summary);
        struct sentence line = describe(FIGURE_HITCHES, count, summary->stage, summary->sampled);
        enum result result = !(count <= limit)          ? RESULT_FAILED
                             : count + doubtful > limit ? RESULT_INCONCLUSIVE
                                                        : RESULT_PASSED;

        SAY(line, " (%s); the budget is at most %g", ps_cause_names[cause].label, limit);
        if (result == RESULT_INCONCLUSIVE)
            SAY(line, ": inconclusive, as %zu more may have this cause", doubtful);
        add_budget(checks, subject, budgets, FIGURE_COUNT + cause, count, result, &line);
    }
}

void check_budgets(struct checks *checks, const char *subject, const struct budgets *budgets,
                   const struct log *log, const struct summary *summary)
{
    check_figures(checks, subject, budgets, log, summary);
    check_causes(checks, subject, budgets, log, summary);
}

static enum result result_of(enum figure_id id, const struct difference *difference)
{
    /* Untimed batches come from the app and its driver, and no new baseline would mend them. */
    if (difference->verdict == VERDICT_INCONCLUSIVE ||
        (id == FIGURE_GPU_TIME && difference->outcome == OUTCOME_NOT_COMPARABLE))
        return RESULT_INCONCLUSIVE;
    return difference->verdict == VERDICT_SAME ? RESULT_PASSED : RESULT_FAILED;
}

static void add_difference(struct checks *checks, const char *subject, const struct run *run,
                           enum figure_id id, const struct difference *difference, double tolerance)
{
    struct sentence line = describe(id, difference->b, run->stage, run->sampled);
    struct sentence need = describe_more_runs(difference);
    double percent = percent_of(difference, difference->b - difference->a);
    enum result result = result_of(id, difference);
    const char *outcome = outcome_names[difference->outcome].label;

    SAY(line, "; the baseline has %.3f", difference->a);
    if (difference->verdict != VERDICT_NONE && !isnan(percent))
        SAY(line, " (%+.1f%%)", percent);
    if (difference->verdict == VERDICT_INCONCLUSIVE)
        SAY(line, ": inconclusive, needs %s", need.text);
    else if (result == RESULT_INCONCLUSIVE)
        SAY(line, ": inconclusive, as batches went untimed");
    else if (difference->verdict == VERDICT_WORSE || difference->outcome == OUTCOME_WORSE)
        SAY(line, ": %s, %s the tolerance of %g%%", outcome,
            result == RESULT_PASSED ? "within" : "beyond", tolerance);
    else if (difference->outcome != OUTCOME_NOT_MEASURED)
        SAY(line, ": %s", outcome);

    struct check *check = checks_add(checks, subject, figures[id].key, result, line.text);
    check->value = difference->b;
    check->is_comparison = true;
    check->difference = *difference;
}

void check_baseline(struct checks *checks, const struct group *baseline, const struct group *runs,
                    double tolerance)
{
    struct difference together[FIGURE_COUNT], alone[FIGURE_COUNT];
    struct sentence stages = describe_stages((struct group[]){*baseline, *runs}, 2), subject = {""};
    size_t before = checks->count;

    if (stages.text[0])
        warn("warning: %s", stages.text);
    if (runs->count > 1)
        SAY(subject, "%zu runs against the baseline", runs->count);
    else
        SAY(subject, "%s", runs->runs->path);

    compare_groups(baseline, runs, (struct rules){tolerance, 1, true}, together);
    for (int id = 0; id < FIGURE_COUNT; id++) {
        if (is_compared(id) && !isnan(together[id].a))
            add_difference(checks, subject.text, runs->runs, id, &together[id], tolerance);
    }
    if (checks->count == before)
        checks_add(checks, subject.text, "baseline", RESULT_FAILED,
                   "The baseline measured nothing to compare with");
    for (int id = 0; id < FIGURE_COUNT; id++) {
        struct sentence line = {""};

        if (!is_compared(id) || !is_partly_measured(baseline, id))
            continue;
        SAY(line, "%s: inconclusive, as only some of the baseline's runs measured it",
            figures[id].label);
        checks_add(checks, subject.text, figures[id].key, RESULT_INCONCLUSIVE, line.text);
    }

    /* Only losses count, so each of the two ways uses half of the chance of a false alarm. */
    for (struct run *run = runs->runs; runs->count > 1 && run < runs->runs + runs->count; run++) {
        compare_groups(baseline, &(struct group){.runs = run, .count = 1},
                       (struct rules){tolerance, runs->count, true}, alone);
        for (int id = 0; id < FIGURE_COUNT; id++) {
            if (alone[id].verdict == VERDICT_WORSE && together[id].verdict != VERDICT_WORSE)
                add_difference(checks, run->path, run, id, &alone[id], tolerance);
        }
    }
}
