#include "arguments/budgets.h"

#include "writers/comparison.h"

#include <string.h>

#define LONGER_LOADING 1.5 /* and a second */

void refuse_contrary_status_flags(const struct checks *checks)
{
    if (checks->strict && checks->lenient)
        fail("give only one of --strict and --allow-inconclusive");
}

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
static struct sentence describe(enum figure_id id, double value, enum ps_stage stage, bool sampled,
                                bool is_lower_bound)
{
    const struct figure *figure = &figures[id];
    struct sentence line = {""};

    SAY(line, "%s: ", figure->label);
    if (isnan(value))
        SAY(line, "not measured in this log%s",
            sampled ? ", which was sampled at intervals and is not a list of frames" : "");
    else if (figure->unit)
        SAY(line, "%s%.3f %s", is_lower_bound ? "at least " : "", value, figure->unit);
    else
        SAY(line, "%.0f", value);
    if (!isnan(value) && depends_on_stage(id) && !is_display_stage(stage))
        SAY(line, " to %s", stage_labels[stage]);
    return line;
}

static void say_basis(struct sentence *line, struct basis basis)
{
    if (covers_few_frames(basis))
        SAY(*line, ", from only %zu of %zu frames", basis.count, basis.due);
    else if (basis.count < basis.fewest)
        SAY(*line, ", from only %zu sample%s, where it takes %zu", basis.count, plural(basis.count),
            basis.fewest);
    else if (basis.is_lower_bound)
        SAY(*line, ", which is a lower bound");
}

static void say_caution(struct sentence *line, enum figure_id id, const struct log *log,
                        const struct summary *summary)
{
    say_basis(line, basis_of(summary, id));
    if (summary->sampled)
        SAY(*line, ", from samples and not a list of frames");
    if (depends_on_stage(id) && summary->latency_is_estimate && is_display_stage(summary->stage))
        SAY(*line, ", from estimated display times");
    if (id == FIGURE_RESPONSE_LATENCY_MEAN)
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
    double values[FIGURE_COUNT], worst[FIGURE_COUNT], with_loading[FIGURE_COUNT];

    figure_values(summary, values);
    values[FIGURE_LOST] += log->missing;
    memcpy(worst, values, sizeof(worst));
    assume_the_worst(summary, worst);
    values_with_loading(summary, with_loading);
    for (int id = 0; id < FIGURE_COUNT; id++) {
        double value = as_printed(values[id]), limit = budgets->limits[id];

        if (isnan(limit))
            continue;
        struct sentence line = describe(id, value, summary->stage, summary->sampled,
                                        basis_of(summary, id).is_lower_bound);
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

        enum result result = !seems_to || !is_sure             ? RESULT_FAILED
                             : is_sound(basis_of(summary, id)) ? RESULT_PASSED
                                                               : RESULT_INCONCLUSIVE;
        if (result == RESULT_INCONCLUSIVE)
            SAY(line, ": inconclusive");
        if (result == RESULT_PASSED && !holds(id, as_printed(with_loading[id]), limit)) {
            result = RESULT_INCONCLUSIVE;
            SAY(line,
                ": inconclusive, as that leaves out what looks like loading; if it was, give "
                "--from %.1f",
                ceil(10 * log_second(log, summary->span.frames[summary->hitches.startup_frames - 1]
                                              .present_begin)) /
                    10);
        }
        add_budget(checks, subject, budgets, id, value, result, &line);
    }
}

static bool timed_compiles(const struct log *log, const struct summary *summary)
{
    for (size_t i = 0; i < summary->span.count; i++) {
        if (!isnan(frame_get(&summary->span.frames[i], COMPILE)))
            return true;
    }
    return log->settings[PS_SETTING_STALLS] != 0;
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

/* Those hitches, and any that are hidden in a gap or were taken for loading. */
static size_t doubtful_hitches(enum ps_cause cause, const struct log *log,
                               const struct summary *summary)
{
    bool knows_compiles = timed_compiles(log, summary);
    size_t count = followed_gaps(summary)->long_count + summary->hitches.in_loading.frames;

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
        struct sentence line =
            describe(FIGURE_HITCHES, count, summary->stage, summary->sampled, false);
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

void check_ending(struct checks *checks, const char *subject, enum run_end ended)
{
    static const char *const texts[RUN_END_COUNT] = {
        [ENDED_CRASH] = "The app crashed",
        [ENDED_HANG] = "The app hung",
        [ENDED_KILLED] = "The app was killed: inconclusive, as the rest of the run is missing",
        [ENDED_LIMIT] = "The log was cut by --max-log or a low disk: inconclusive",
        [ENDED_UNKNOWN] = "The log has no end: inconclusive, as the app may have crashed",
    };

    if (texts[ended])
        checks_add(checks, subject, "ended",
                   ended == ENDED_CRASH || ended == ENDED_HANG ? RESULT_FAILED
                                                               : RESULT_INCONCLUSIVE,
                   texts[ended]);
}

/* The first run of either group whose figure is not sound, or NULL. */
static const struct run *unsound_run(const struct group *const groups[2], enum figure_id id)
{
    for (int side = 1; side >= 0; side--) {
        for (size_t i = 0; i < groups[side]->count; i++) {
            const struct run *run = &groups[side]->runs[i];

            if (!isnan(run->values[id]) && !is_sound(run->bases[id]))
                return run;
        }
    }
    return NULL;
}

static void say_difference(struct sentence *line, const struct difference *difference,
                           double tolerance)
{
    double percent = percent_of(difference, difference->b - difference->a);
    struct sentence need = describe_more_runs(difference);

    if (!isnan(percent))
        SAY(*line, " (%+.1f%%)", percent);
    if (difference->result == RESULT_INCONCLUSIVE)
        SAY(*line, ": inconclusive, needs %s", need.text);
    else if (difference->result == RESULT_FAILED)
        SAY(*line, ": %s, beyond the tolerance of %g%%", outcome_names[difference->outcome].label,
            tolerance);
    else if (difference->outcome == OUTCOME_WORSE)
        SAY(*line, ": worse, within the tolerance");
    else if (difference->finding == FINDING_INCONCLUSIVE)
        SAY(*line, ": not clearly worse");
    else
        SAY(*line, ": %s", outcome_names[difference->outcome].label);
}

static void check_difference(struct checks *checks, const char *subject,
                             const struct comparison *comparison, size_t index, enum figure_id id,
                             enum result if_missing)
{
    const struct group *const groups[] = {comparison->groups, &comparison->groups[index]};
    const struct difference *difference = &comparison->differences[index][id];
    const struct run *outlier = difference->outlier, *unsound = unsound_run(groups, id);
    const struct run *run = groups[1]->runs;
    double value = outlier ? outlier->values[id] : difference->b;
    struct sentence line =
        describe(id, value, run->stage, run->sampled, run->bases[id].is_lower_bound);
    enum result result = difference->result;

    /* A game may well gain a GPU time or markers, but latency is what a gate is trusted with. */
    if (isnan(difference->a) && !is_partly_measured(groups[0], id) &&
        (id != FIGURE_LATENCY_MEAN || isnan(value)))
        return;
    if (isnan(difference->a)) {
        result = RESULT_INCONCLUSIVE;
        SAY(line, ": inconclusive, as not every run of the baseline measured it");
    } else {
        SAY(line, "; the baseline has %.3f", difference->a);
        if (unsound && !isnan(value) && result != RESULT_FAILED &&
            (difference->finding != FINDING_NONE || unsound->bases[id].is_lower_bound)) {
            result = RESULT_INCONCLUSIVE;
            SAY(line, ": inconclusive, as %s has %.3f", unsound->path, unsound->values[id]);
            say_basis(&line, unsound->bases[id]);
        } else if (difference->finding == FINDING_NONE) {
            result = if_missing;
            SAY(line, "%s", isnan(value) ? "" : ": not comparable");
        } else if (outlier) {
            SAY(line, ": %s worse in this run alone",
                result == RESULT_FAILED ? "clearly" : "inconclusive, but far");
        } else {
            say_difference(&line, difference, comparison->tolerance);
        }
    }

    struct check *check =
        checks_add(checks, outlier ? outlier->path : subject, figures[id].key, result, line.text);
    check->value = value;
    check->is_comparison = true;
    check->difference = *difference;
}

static void check_runs(struct checks *checks, const struct group *group, bool is_baseline)
{
    for (size_t i = 0; i < group->count + (is_baseline ? 0 : group->left_out); i++) {
        const struct run *run = &group->runs[i];

        if (is_baseline && !ended_well(run->ended))
            checks_add(checks, run->path, "ended", RESULT_INCONCLUSIVE,
                       "Baseline: inconclusive, as this run did not reach its end");
        else
            check_ending(checks, run->path, run->ended);
        if (i >= group->count && ended_well(run->ended))
            checks_add(checks, run->path, "length", RESULT_INCONCLUSIVE,
                       "Length: inconclusive, as this run is far shorter than the others");
        if (run->has_long_gap && !is_baseline)
            checks_add(
                checks, run->path, "gaps", RESULT_INCONCLUSIVE,
                "Gaps: inconclusive, as a freeze may lie among the frames that were not measured");
    }
}

/*
 * It is not compared, so a run must not gain by seeming to load for longer. A long load leaves room
 * for seconds of stutter, which show in the time between its stalls.
 */
static void check_loading(struct checks *checks, const struct group *baseline,
                          const struct group *group)
{
    double longest = 0, between = 0;

    for (size_t i = 0; i < baseline->count; i++) {
        longest = fmax(longest, baseline->runs[i].loading);
        between = fmax(between, baseline->runs[i].between_stalls);
    }
    for (const struct run *run = group->runs; run < group->runs + group->count; run++) {
        struct sentence line = {""};

        SAY(line,
            "Loading: %.1f s, with %.1f between its stalls; the baseline has up to %.1f and %.1f: "
            "inconclusive, as it may be stutter",
            run->loading / NS_PER_S, run->between_stalls / NS_PER_S, longest / NS_PER_S,
            between / NS_PER_S);
        if (run->loading > LONGER_LOADING * longest + NS_PER_S ||
            run->between_stalls > LONGER_LOADING * between + NS_PER_S)
            checks_add(checks, run->path, "loading", RESULT_INCONCLUSIVE, line.text);
    }
}

void check_against_first(struct checks *checks, const char *subject,
                         const struct comparison *comparison, size_t index, enum result if_missing)
{
    if (index == 1)
        check_runs(checks, comparison->groups, true);
    check_runs(checks, &comparison->groups[index], false);
    check_loading(checks, comparison->groups, &comparison->groups[index]);

    size_t before = checks->count;
    for (int id = 0; id < FIGURE_COUNT; id++) {
        if (is_compared(id))
            check_difference(checks, subject, comparison, index, id, if_missing);
    }
    if (checks->count == before)
        checks_add(checks, subject, "baseline", if_missing,
                   "The baseline measured nothing to compare with");
}
