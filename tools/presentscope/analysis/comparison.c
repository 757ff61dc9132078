/*
 * Neighbouring frames are alike, so 10,000 frames are far fewer than 10,000 samples. A single run
 * is cut into a few long sections, and the spread of a figure between them gives its uncertainty.
 * With several runs, each run is one sample, which also takes in what differs between launches.
 */
#include "analysis/comparison.h"

#include "support.h"

#include <stdlib.h>

#define SECTIONS 8
#define FEWEST_SECTION_FRAMES 12
#define MOST_CORRELATION 0.7
#define LEAST_CLEAR_SHARE 0.001 /* under vsync the spread is nil, and any change would be clear */

struct estimate {
    double value, freedom;
    struct doubt doubt;
};

/*
 * The spread is taken around the whole run's value, which widens it where short sections are
 * biased, as they are for a p99. It is widened again where sections resemble their neighbours.
 * One far outlier says that a p99 may be worse than it seems, not that it may be better, so only
 * the better sections count towards that side.
 */
static struct doubt doubt_between(double sections[SECTIONS][FIGURE_COUNT], int id, double whole)
{
    double mean = 0, spread = 0, better_spread = 0, own_spread = 0, likeness = 0;

    for (int i = 0; i < SECTIONS; i++)
        mean += sections[i][id] / SECTIONS;
    for (int i = 0; i < SECTIONS; i++) {
        spread += pow(sections[i][id] - whole, 2);
        if ((sections[i][id] > whole) == higher_is_better(id))
            better_spread += 2 * pow(sections[i][id] - whole, 2);
        own_spread += pow(sections[i][id] - mean, 2);
        if (i > 0)
            likeness += (sections[i][id] - mean) * (sections[i - 1][id] - mean);
    }
    /* Among so few sections the estimate of the correlation is too low by about 1/SECTIONS. */
    double correlation = own_spread > 0 ? likeness / own_spread + 1.0 / SECTIONS : 0;
    correlation = fmin(fmax(correlation, 0), MOST_CORRELATION);

    double scale = (1 + correlation) / (1 - correlation) / (SECTIONS - 1) / SECTIONS;
    bool is_tail = id == FIGURE_LATENCY_P99 || id == FIGURE_FRAME_TIME_P99 || id == FIGURE_LOW_1;
    return (struct doubt){scale * (is_tail && better_spread < spread ? better_spread : spread),
                          scale * spread};
}

/*
 * Where about 1% of frames are slow, the p99 jumps between fast and slow by chance, and sections
 * do not show it. So this asks how far the p99 would move if that share were off by as much as
 * counting allows, and raises the doubt about the figure to what that implies.
 */
static void allow_for_tail(struct run *run, enum figure_id id, struct span span,
                           frame_metric *metric)
{
    const double deviations = 2.5;
    double *values = allocate(span.count, sizeof(*values));
    size_t count = collect(span, metric, values);
    double reach = deviations * sqrt(0.99 * 0.01 / fmax(count, 1));
    double p99 = percentile(values, count, 0.99), scale = run->values[id] / p99 / deviations;
    double better = pow(scale * (p99 - percentile(values, count, 0.99 - reach)), 2);
    double worse = pow(scale * (percentile(values, count, fmin(0.99 + reach, 1)) - p99), 2);

    if (better > run->doubts[id].better)
        run->doubts[id].better = better;
    if (worse > run->doubts[id].worse)
        run->doubts[id].worse = worse;
    free(values);
}

void side_add(struct side *side, const struct summary *summary)
{
    struct span span = summary->span;
    double sections[SECTIONS][FIGURE_COUNT];

    side->runs = grow(side->runs, side->count, sizeof(*side->runs));
    struct run *run = &side->runs[side->count++];
    *run = (struct run){
        .stage = summary->stage,
        .mixed_stages = summary->mixed_stages,
        .follows_display = summary->follows_display,
    };
    figure_values(summary, run->values);

    for (size_t i = 0; i < SECTIONS; i++) {
        /* A section starts a frame early, so that the interval across each cut is counted. */
        size_t from = i * span.count / SECTIONS, to = (i + 1) * span.count / SECTIONS;
        struct summary section;

        from -= from > 0;
        summary_init(&section, (struct span){span.frames + from, to - from}, 0,
                     summary->low_method);
        figure_values(&section, sections[i]);
        summary_finish(&section);
    }
    for (int id = 0; id < FIGURE_COUNT; id++)
        run->doubts[id] = span.count < SECTIONS * FEWEST_SECTION_FRAMES
                              ? (struct doubt){NAN, NAN}
                              : doubt_between(sections, id, run->values[id]);
    allow_for_tail(run, FIGURE_LATENCY_P99, span, latency);
    allow_for_tail(run, FIGURE_FRAME_TIME_P99, span, frame_time);
    allow_for_tail(run, FIGURE_LOW_1, span, run->follows_display ? display_interval : frame_time);
}

static struct estimate estimate(const struct side *side, int id)
{
    double mean = 0, spread = 0, count = side->count;
    struct doubt within = {0};

    if (side->count == 1)
        return (struct estimate){side->runs[0].values[id], SECTIONS - 1, side->runs[0].doubts[id]};
    for (size_t i = 0; i < side->count; i++)
        mean += side->runs[i].values[id] / count;
    for (size_t i = 0; i < side->count; i++) {
        spread += pow(side->runs[i].values[id] - mean, 2) / (count - 1);
        within.better += side->runs[i].doubts[id].better / count;
        within.worse += side->runs[i].doubts[id].worse / count;
    }
    /* A few runs can agree by luck, but are never surer than each is of itself. */
    struct doubt doubt = {fmax(spread, within.better) / count, fmax(spread, within.worse) / count};
    return (struct estimate){mean, count - 1, doubt};
}

/* One side of Welch's interval: how much better `a` may stand against `b` than it seems to. */
static double margin_in_favour(struct estimate a, struct estimate b, double confidence)
{
    double variance = a.doubt.better + b.doubt.worse;

    if (!(variance > 0))
        return variance;
    double freedom = 1 / (pow(a.doubt.better / variance, 2) / a.freedom +
                          pow(b.doubt.worse / variance, 2) / b.freedom);
    return student_t(confidence, fmax(freedom, 1)) * sqrt(variance);
}

static const struct run *run_at(const struct side *a, const struct side *b, size_t index)
{
    return index < a->count ? &a->runs[index] : &b->runs[index - a->count];
}

bool stages_differ(const struct side *a, const struct side *b)
{
    for (size_t i = 0; i < a->count + b->count; i++) {
        if (run_at(a, b, i)->mixed_stages || run_at(a, b, i)->stage != a->runs[0].stage)
            return true;
    }
    return false;
}

static bool comparable(const struct side *a, const struct side *b, int id)
{
    bool depends_on_series = id == FIGURE_LOW_1 || id == FIGURE_HITCH_RATE;

    for (size_t i = 0; depends_on_series && i < a->count + b->count; i++) {
        if (run_at(a, b, i)->follows_display != a->runs[0].follows_display)
            return false;
    }
    return !depends_on_stage(id) || !stages_differ(a, b);
}

void compare_sides(const struct side *a, const struct side *b,
                   struct difference differences[FIGURE_COUNT])
{
    int measured = 0;

    for (int id = 0; id < FIGURE_COUNT; id++)
        measured += figures[id].compared && !isnan(estimate(a, id).value + estimate(b, id).value);

    for (int id = 0; id < FIGURE_COUNT; id++) {
        struct estimate first = estimate(a, id), second = estimate(b, id);
        struct difference *difference = &differences[id];
        double change = second.value - first.value;

        *difference =
            (struct difference){first.value, second.value, NAN, NAN, OUTCOME_NOT_MEASURED};
        if (!figures[id].compared || isnan(change))
            continue;
        if (!comparable(a, b, id)) {
            difference->outcome = OUTCOME_NOT_COMPARABLE;
            continue;
        }

        /* Bonferroni: each figure gets its share of the chance of a false alarm. */
        double confidence = 1 - (1 - CONFIDENCE) / measured;
        double for_a = margin_in_favour(first, second, confidence);
        double for_b = margin_in_favour(second, first, confidence);
        if (isnan(for_a + for_b)) {
            difference->outcome = OUTCOME_TOO_SHORT;
            continue;
        }
        double least = LEAST_CLEAR_SHARE * fabs(first.value);
        difference->low = change - fmax(higher_is_better(id) ? for_a : for_b, least);
        difference->high = change + fmax(higher_is_better(id) ? for_b : for_a, least);
        difference->outcome = difference->low <= 0 && difference->high >= 0 ? OUTCOME_UNCLEAR
                              : (change > 0) == higher_is_better(id)        ? OUTCOME_BETTER
                                                                            : OUTCOME_WORSE;
    }
}
