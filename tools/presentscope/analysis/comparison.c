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
    double value, variance, freedom;
};

/*
 * The spread is taken around the whole run's value, which widens it where short sections are
 * biased, as they are for a p99. It is widened again where sections resemble their neighbours.
 */
static double variance_between(double sections[SECTIONS][FIGURE_COUNT], int id, double whole)
{
    double mean = 0, spread = 0, own_spread = 0, likeness = 0;

    for (int i = 0; i < SECTIONS; i++)
        mean += sections[i][id] / SECTIONS;
    for (int i = 0; i < SECTIONS; i++) {
        spread += pow(sections[i][id] - whole, 2);
        own_spread += pow(sections[i][id] - mean, 2);
        if (i > 0)
            likeness += (sections[i][id] - mean) * (sections[i - 1][id] - mean);
    }
    /* Among so few sections the estimate of the correlation is too low by about 1/SECTIONS. */
    double correlation = own_spread > 0 ? likeness / own_spread + 1.0 / SECTIONS : 0;
    correlation = fmin(fmax(correlation, 0), MOST_CORRELATION);
    return spread / (SECTIONS - 1) / SECTIONS * (1 + correlation) / (1 - correlation);
}

/*
 * Where about 1% of frames are slow, the p99 jumps between fast and slow by chance, and sections
 * do not show it. So this asks how far the p99 would move if that share were off by as much as
 * counting allows, and returns the variance that this implies, relative to the p99's square.
 */
static double relative_p99_variance(struct span span, frame_metric *metric)
{
    const double deviations = 2.5;
    double *values = allocate(span.count, sizeof(*values));
    size_t count = collect(span, metric, values);
    double reach = deviations * sqrt(0.99 * 0.01 / fmax(count, 1));
    double p99 = percentile(values, count, 0.99);
    double distance = fmax(p99 - percentile(values, count, 0.99 - reach),
                           percentile(values, count, fmin(0.99 + reach, 1)) - p99);

    free(values);
    return pow(distance / deviations / p99, 2);
}

static void allow_for_tail(struct run *run, enum figure_id id, struct span span,
                           frame_metric *metric)
{
    double variance = relative_p99_variance(span, metric) * pow(run->values[id], 2);

    if (variance > run->variances[id])
        run->variances[id] = variance;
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
        run->variances[id] = span.count < SECTIONS * FEWEST_SECTION_FRAMES
                                 ? NAN
                                 : variance_between(sections, id, run->values[id]);
    allow_for_tail(run, FIGURE_LATENCY_P99, span, latency);
    allow_for_tail(run, FIGURE_FRAME_TIME_P99, span, frame_time);
    allow_for_tail(run, FIGURE_LOW_1, span, run->follows_display ? display_interval : frame_time);
}

static struct estimate estimate(const struct side *side, int id)
{
    double mean = 0, spread = 0, within = 0, count = side->count;

    if (side->count == 1)
        return (struct estimate){side->runs[0].values[id], side->runs[0].variances[id],
                                 SECTIONS - 1};
    for (size_t i = 0; i < side->count; i++)
        mean += side->runs[i].values[id] / count;
    for (size_t i = 0; i < side->count; i++) {
        spread += pow(side->runs[i].values[id] - mean, 2) / (count - 1);
        within += side->runs[i].variances[id] / count;
    }
    /* A few runs can agree by luck, but are never surer than each is of itself. */
    return (struct estimate){mean, fmax(spread, within) / count, count - 1};
}

/* Half the width of Welch's interval. */
static double margin_between(struct estimate a, struct estimate b, double confidence)
{
    double variance = a.variance + b.variance;

    if (!(variance > 0))
        return variance;
    double freedom =
        1 / (pow(a.variance / variance, 2) / a.freedom + pow(b.variance / variance, 2) / b.freedom);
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
        double margin = margin_between(first, second, 1 - (1 - CONFIDENCE) / measured);
        if (isnan(margin)) {
            difference->outcome = OUTCOME_TOO_SHORT;
            continue;
        }
        margin = fmax(margin, LEAST_CLEAR_SHARE * fabs(first.value));
        difference->low = change - margin;
        difference->high = change + margin;
        difference->outcome = fabs(change) <= margin                 ? OUTCOME_UNCLEAR
                              : (change > 0) == higher_is_better(id) ? OUTCOME_BETTER
                                                                     : OUTCOME_WORSE;
    }
}
