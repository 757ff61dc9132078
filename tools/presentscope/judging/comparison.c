/*
 * With several runs, each run is one sample, which takes in what differs between launches. Equal
 * sides vary alike, so their spreads are pooled, and in proportion to their means, since a run that
 * is twice as fast varies by twice as many fps. With one run a side there is only its own doubt.
 */
#include "judging/comparison.h"

#include "base/support.h"

#include <stdlib.h>

#define LEAST_CLEAR_SHARE 0.001 /* under vsync the spread is nil, and any change would be clear */
#define BOUND_CONFIDENCE 0.9    /* 95% on the one side that matters; ruling out needs no sharing */
#define FOUR_IN_FIVE 0.84       /* the normal deviate for that chance of a decision */
#define FEWEST_RUNS 3           /* a side, to see what varies between launches */

/* For gates. They are set so that runs which did not change pass at least 95 times in 100. */
#define TOLERANCES_RULED_OUT 3
#define TOLERANCES_RULED_OUT_OF_RATE 2
#define TOLERANCES_FOR_ONE_RUN 2
#define NOISE_DEVIATIONS 3.5
#define NOISE_DEVIATIONS_FOR_ONE_RUN 4.5 /* as there are several */
#define MOST_NOISE 1.5                   /* as a factor */

/* For stopping: looking after every round must add little to the chance of a false alarm. */
#define SETTLED_CONFIDENCE 0.999
#define MAIN_WEIGHT 4

/* One figure of two groups. Variances are of one run, and relative where `in_proportion`. */
struct contrast {
    enum figure_id id;
    double a, b;
    double runs[2];
    struct doubt doubts[2];
    double own_noise; /* A's, from nothing but A */
    bool in_proportion;
};

/* By how much B is worse, at least and at most. */
struct losses {
    double least, most;
};

static bool all_positive(const struct group *group, enum figure_id id)
{
    for (size_t i = 0; i < group->count; i++) {
        if (!(group->runs[i].values[id] > 0))
            return false;
    }
    return true;
}

static double sum_of_squares(const struct group *group, const struct contrast *contrast)
{
    double mean = 0, sum = 0;

    for (size_t i = 0; i < group->count; i++) {
        double value = group->runs[i].values[contrast->id];
        double step = (contrast->in_proportion ? log(value) : value) - mean;

        mean += step / (i + 1);
        sum += step * step * i / (i + 1);
    }
    return sum;
}

/* A tail or a count moves in steps, so a few runs can agree by luck: counting sets a floor. */
static struct doubt doubt_of_one_run(const struct group *group, const struct contrast *contrast,
                                     double spread)
{
    struct doubt least = {0};

    for (size_t i = 0; i < group->count; i++) {
        const struct run *run = &group->runs[i];
        double scale = contrast->in_proportion ? pow(run->values[contrast->id], 2) : 1;

        least.better += run->by_chance[contrast->id].better / scale / group->count;
        least.worse += run->by_chance[contrast->id].worse / scale / group->count;
    }
    return (struct doubt){fmax(spread, least.better), fmax(spread, least.worse)};
}

/*
 * A few runs can agree by luck, so it is never less than what varies within them. They can also
 * have had no hitch by luck, so they are taken to have had one more.
 */
static double own_noise(const struct group *group, const struct contrast *contrast)
{
    double between = sum_of_squares(group, contrast) / (group->count - 1), within = 0;

    for (const struct run *run = group->runs; run < group->runs + group->count; run++) {
        double step = run->steps[contrast->id], by_chance = run->by_chance[contrast->id].worse;

        within += step > 0 ? by_chance + step * step / group->count
                           : fmax(run->doubts[contrast->id].worse, by_chance);
    }
    return fmax(between * (contrast->in_proportion ? pow(contrast->a, 2) : 1),
                within / group->count);
}

static struct contrast contrast_of(const struct group *a, const struct group *b, enum figure_id id)
{
    double freedom = a->count + b->count - 2;
    struct contrast contrast = {
        .id = id,
        .a = group_mean(a, id),
        .b = group_mean(b, id),
        .runs = {a->count, b->count},
        .in_proportion =
            freedom > 0 && !figures[id].is_count && all_positive(a, id) && all_positive(b, id),
    };
    double spread = (sum_of_squares(a, &contrast) + sum_of_squares(b, &contrast)) / freedom;

    contrast.doubts[0] = freedom ? doubt_of_one_run(a, &contrast, spread) : a->runs->doubts[id];
    contrast.doubts[1] = freedom ? doubt_of_one_run(b, &contrast, spread) : b->runs->doubts[id];
    contrast.own_noise = own_noise(a, &contrast);
    return contrast;
}

static double loss_of(const struct contrast *contrast, double b)
{
    return higher_is_better(contrast->id) ? contrast->a - b : b - contrast->a;
}

/* The loss if chance had favoured one side as far as `confidence`, and `extra` deviations, allow.
 */
static double loss_bound(const struct contrast *contrast, bool most, double confidence,
                         double extra)
{
    const struct doubt *doubts = contrast->doubts;
    double of_a = (most ? doubts[0].better : doubts[0].worse) / contrast->runs[0];
    double of_b = (most ? doubts[1].worse : doubts[1].better) / contrast->runs[1];
    double variance = of_a + of_b, freedom = contrast->runs[0] + contrast->runs[1] - 2;

    if (!(variance > 0))
        return loss_of(contrast, contrast->b) + variance;
    if (freedom == 0) /* Welch's, over the sections */
        freedom = (SECTIONS - 1) / (pow(of_a / variance, 2) + pow(of_b / variance, 2));

    double margin = (student_t(confidence, freedom) + extra) * sqrt(variance);
    double step = most == higher_is_better(contrast->id) ? -margin : margin;
    return loss_of(contrast,
                   contrast->in_proportion ? contrast->b * exp(step) : contrast->b + step);
}

static struct losses losses_of(const struct contrast *contrast, double confidence, double extra)
{
    double loss = loss_of(contrast, contrast->b), least = LEAST_CLEAR_SHARE * fabs(contrast->a);
    struct losses losses = {loss_bound(contrast, false, confidence, extra),
                            loss_bound(contrast, true, confidence, extra)};

    if (isnan(losses.least + losses.most))
        return (struct losses){NAN, NAN};
    losses = (struct losses){fmin(losses.least, loss - least), fmax(losses.most, loss + least)};
    /* No figure is less than nothing. */
    if (higher_is_better(contrast->id))
        return (struct losses){losses.least, fmin(losses.most, contrast->a)};
    return (struct losses){fmax(losses.least, -contrast->a), losses.most};
}

static double allowed_loss(const struct contrast *contrast, double tolerance)
{
    return fmax(tolerance / 100 * fabs(contrast->a), figures[contrast->id].negligible);
}

static enum finding decide(const struct contrast *contrast, struct rules rules,
                           struct losses interval, double extra)
{
    if (interval.least > 0)
        return FINDING_WORSE;
    if (interval.most < 0)
        return FINDING_BETTER;

    struct losses likely = losses_of(contrast, BOUND_CONFIDENCE, extra);
    double allowed = allowed_loss(contrast, rules.tolerance);
    return likely.most <= allowed && likely.least >= -allowed ? FINDING_SAME : FINDING_INCONCLUSIVE;
}

/* The loss that runs like A's show by chance. It leaves B out, so B gains nothing by varying. */
static double loss_by_chance(const struct contrast *contrast, double deviations)
{
    double runs = 1 / contrast->runs[0] + 1 / contrast->runs[1];
    double most = fmax(loss_of(contrast, contrast->a * MOST_NOISE),
                       loss_of(contrast, contrast->a / MOST_NOISE));
    double loss = deviations * sqrt(fmax(contrast->own_noise, 0) * runs);

    return figures[contrast->id].is_count ? loss : fmin(loss, most);
}

/*
 * A loss beyond a limit that only A sets never passes, so worse frames cannot mend a failure. Of a
 * mean, a large loss must also be ruled out. Tails and counts vary too much for that.
 */
static enum result gate(const struct contrast *contrast, double tolerance, struct losses interval,
                        double deviations)
{
    double allowed = allowed_loss(contrast, tolerance);
    double ruled_out = allowed * (contrast->id == FIGURE_FPS ? TOLERANCES_RULED_OUT_OF_RATE
                                                             : TOLERANCES_RULED_OUT);

    if (loss_of(contrast, contrast->b) > fmax(allowed, loss_by_chance(contrast, deviations)))
        return interval.least <= 0 ? RESULT_INCONCLUSIVE : RESULT_FAILED;
    if (deviations > 0 || losses_of(contrast, BOUND_CONFIDENCE, 0).most <= ruled_out)
        return RESULT_PASSED;
    return RESULT_INCONCLUSIVE;
}

/* With at least so many runs a side, and the difference and the spread as they were seen. */
static bool would_decide(struct contrast contrast, struct rules rules, double confidence, int runs)
{
    for (int side = 0; side < 2; side++)
        contrast.runs[side] = fmax(contrast.runs[side], runs);

    struct losses interval = losses_of(&contrast, confidence, FOUR_IN_FIVE);
    return isnan(interval.least) ||
           decide(&contrast, rules, interval, FOUR_IN_FIVE) != FINDING_INCONCLUSIVE;
}

static void count_more_runs(const struct contrast *contrast, struct rules rules, double confidence,
                            double more_runs[2])
{
    int fewest = (int)fmin(contrast->runs[0], contrast->runs[1]);
    int too_few = (int)fmax(fewest, FEWEST_RUNS - 1), enough = fewest + MOST_MORE_RUNS + 1;

    while (enough - too_few > 1) {
        int middle = (too_few + enough) / 2;

        if (would_decide(*contrast, rules, confidence, middle))
            enough = middle;
        else
            too_few = middle;
    }
    for (int side = 0; side < 2; side++)
        more_runs[side] =
            enough > fewest + MOST_MORE_RUNS ? INFINITY : fmax(enough - contrast->runs[side], 0);
}

static struct difference judge(const struct contrast *contrast, struct rules rules,
                               double confidence)
{
    struct losses interval = losses_of(contrast, confidence, 0);
    bool turned = higher_is_better(contrast->id);
    struct difference difference = {
        .a = contrast->a,
        .b = contrast->b,
        .low = turned ? -interval.most : interval.least,
        .high = turned ? -interval.least : interval.most,
        .outcome = isnan(interval.least) ? OUTCOME_TOO_SHORT
                   : interval.least > 0  ? OUTCOME_WORSE
                   : interval.most < 0   ? OUTCOME_BETTER
                                         : OUTCOME_UNCLEAR,
        .finding = decide(contrast, rules, interval, 0),
        .result =
            gate(contrast, rules.tolerance, interval,
                 is_tail(contrast->id) || figures[contrast->id].is_count ? NOISE_DEVIATIONS : 0),
    };

    if (difference.finding == FINDING_INCONCLUSIVE)
        count_more_runs(contrast, rules, confidence, difference.more_runs);
    return difference;
}

/* One bad run must not hide among good ones. */
static void judge_each_alone(const struct group *a, const struct group *b, enum figure_id id,
                             double tolerance, double doubt, struct difference *difference)
{
    for (struct run *run = b->runs; b->count > 1 && run < b->runs + b->count; run++) {
        struct contrast contrast = contrast_of(a, &(struct group){.runs = run, .count = 1}, id);
        enum result result =
            gate(&contrast, TOLERANCES_FOR_ONE_RUN * tolerance,
                 losses_of(&contrast, 1 - doubt / b->count, 0), NOISE_DEVIATIONS_FOR_ONE_RUN);

        if (result > difference->result) {
            difference->result = result;
            difference->outlier = run;
        }
    }
}

static const struct run *run_at(const struct group *a, const struct group *b, size_t index)
{
    return index < a->count ? &a->runs[index] : &b->runs[index - a->count];
}

bool stages_differ(const struct group *a, const struct group *b)
{
    for (size_t i = 0; i < a->count + b->count; i++) {
        if (run_at(a, b, i)->mixed_stages || run_at(a, b, i)->stage != a->runs[0].stage)
            return true;
    }
    return false;
}

static bool comparable(const struct group *a, const struct group *b, enum figure_id id)
{
    for (size_t i = 0; i < a->count + b->count; i++) {
        const struct run *run = run_at(a, b, i);

        if ((figures[id].depends_on_series && run->follows_display != a->runs[0].follows_display) ||
            (id == FIGURE_INPUT_LATENCY_MEAN &&
             run->input_is_marked != a->runs[0].input_is_marked) ||
            run->bases[id].is_lower_bound)
            return false;
    }
    return !depends_on_stage(id) || !stages_differ(a, b);
}

static void fill_in_means(const struct group *a, const struct group *b,
                          struct difference differences[FIGURE_COUNT])
{
    for (int id = 0; id < FIGURE_COUNT; id++)
        differences[id] = (struct difference){group_mean(a, id), group_mean(b, id), NAN, NAN,
                                              .outcome = OUTCOME_NOT_MEASURED};
}

/*
 * Bonferroni's rule holds for any fixed shares, so the main figures get large ones. Two single runs
 * get even shares: their sections understate a slow drift, and they have power to spare.
 */
static double weight_of(const struct group *a, const struct group *b, enum figure_id id)
{
    return a->count + b->count > 2 ? figures[id].weight : 1;
}

void compare_groups(const struct group *a, const struct group *b, struct rules rules,
                    struct difference differences[FIGURE_COUNT])
{
    double weights = 0;

    fill_in_means(a, b, differences);
    for (int id = 0; id < FIGURE_COUNT; id++) {
        if (!is_compared(id) || isnan(differences[id].a + differences[id].b))
            continue;
        differences[id].outcome = comparable(a, b, id) ? OUTCOME_UNCLEAR : OUTCOME_NOT_COMPARABLE;
        weights += differences[id].outcome == OUTCOME_UNCLEAR ? weight_of(a, b, id) : 0;
    }
    for (int id = 0; id < FIGURE_COUNT; id++) {
        if (differences[id].outcome != OUTCOME_UNCLEAR)
            continue;
        double doubt = (1 - CONFIDENCE) * weight_of(a, b, id) / weights / rules.comparisons;
        struct contrast contrast = contrast_of(a, b, id);

        differences[id] = judge(&contrast, rules, 1 - doubt);
        judge_each_alone(a, b, id, rules.tolerance, doubt, &differences[id]);
    }
}

double percent_of(const struct difference *difference, double change)
{
    return difference->a == 0 ? NAN : 100 * change / fabs(difference->a);
}

/* Every list of frames has the lows of its presents, with or without display times. */
static void level_lows(struct comparison *comparison)
{
    struct group *end = comparison->groups + comparison->count;
    bool has_only_presents = false;

    for (const struct group *group = comparison->groups; group < end; group++) {
        for (const struct run *run = group->runs; run < group->runs + group->count; run++)
            has_only_presents |= !run->follows_display && !isnan(run->values[FIGURE_LOW_1]);
    }
    for (struct group *group = comparison->groups; has_only_presents && group < end; group++) {
        for (struct run *run = group->runs; run < group->runs + group->count; run++) {
            if (run->follows_display)
                use_presented_lows(run);
        }
    }
}

void comparison_judge(struct comparison *comparison)
{
    const struct group *groups = comparison->groups;
    struct rules rules = {comparison->tolerance, comparison->count - 1};

    level_lows(comparison);
    comparison->differences = allocate(comparison->count, sizeof(*comparison->differences));
    fill_in_means(groups, groups, comparison->differences[0]);
    for (size_t i = 1; i < comparison->count; i++)
        compare_groups(groups, &groups[i], rules, comparison->differences[i]);
}

static bool is_figure_settled(const struct group *a, const struct group *b, enum figure_id id,
                              double tolerance)
{
    struct contrast contrast = contrast_of(a, b, id);
    struct losses sure = losses_of(&contrast, SETTLED_CONFIDENCE, 0);

    return !(sure.least <= 0 && sure.most >= 0) ||
           fmax(sure.most, -sure.least) <= allowed_loss(&contrast, tolerance);
}

bool is_settled(const struct comparison *comparison)
{
    const struct group *first = comparison->groups;

    for (const struct group *group = first; group < first + comparison->count; group++) {
        if (group->count < FEWEST_RUNS)
            return false;
        for (int id = 0; group != first && id < FIGURE_COUNT; id++) {
            if (figures[id].weight >= MAIN_WEIGHT && comparable(first, group, id) &&
                !is_figure_settled(first, group, id, comparison->tolerance))
                return false;
        }
    }
    return true;
}

enum finding overall_finding(const struct difference differences[FIGURE_COUNT])
{
    enum finding finding = FINDING_NONE;

    for (int id = 0; id < FIGURE_COUNT; id++)
        finding = differences[id].finding > finding ? differences[id].finding : finding;
    return finding;
}

void comparison_finish(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++)
        group_finish(&comparison->groups[i]);
    free(comparison->groups);
    free(comparison->differences);
    *comparison = (struct comparison){0};
}
