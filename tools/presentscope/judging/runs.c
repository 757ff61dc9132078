/*
 * Neighbouring frames are alike, so 10,000 frames are far fewer than 10,000 samples. A run is cut
 * into a few long sections, and the spread of a figure between them gives its uncertainty.
 */
#include "judging/runs.h"

#include "base/support.h"

#include <stdlib.h>

#define FEWEST_SECTION_FRAMES 12
#define MOST_CORRELATION 0.7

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

    run->by_chance[id] = (struct doubt){better, worse};
    if (better > run->doubts[id].better)
        run->doubts[id].better = better;
    if (worse > run->doubts[id].worse)
        run->doubts[id].worse = worse;
    free(values);
}

struct run *group_add(struct group *group, const struct summary *summary)
{
    struct span span = summary->span;
    double sections[SECTIONS][FIGURE_COUNT];

    group->runs = grow(group->runs, group->count, sizeof(*group->runs));
    struct run *run = &group->runs[group->count++];
    *run = (struct run){
        .frames = span.count,
        .stage = summary->stage,
        .mixed_stages = summary->mixed_stages,
        .latency_is_estimate = summary->latency_is_estimate,
        .follows_display = summary->follows_display,
        .gpu_is_partial = summary->gpu_is_partial,
        .input_is_marked = summary->input.is_marked,
        .sampled = summary->sampled,
    };
    figure_values(summary, run->values);

    for (size_t i = 0; i < SECTIONS; i++) {
        /* A section starts a frame early, so that the interval across each cut is counted. */
        size_t from = i * span.count / SECTIONS, to = (i + 1) * span.count / SECTIONS;
        struct summary section;

        from -= from > 0;
        summary_init(&section, (struct span){span.frames + from, to - from, span.machine}, 0,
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

    double of_hitches = pow(run->values[FIGURE_HITCH_RATE], 2) / fmax(summary->hitches.count, 1);
    run->by_chance[FIGURE_HITCH_RATE] = (struct doubt){of_hitches, of_hitches};
    run->by_chance[FIGURE_DISCARDED] = run->doubts[FIGURE_DISCARDED];
    return run;
}

double group_mean(const struct group *group, enum figure_id id)
{
    double sum = 0;

    for (size_t i = 0; i < group->count; i++)
        sum += group->runs[i].values[id];
    return sum / group->count;
}

bool is_partly_measured(const struct group *group, enum figure_id id)
{
    size_t measured = 0;

    for (size_t i = 0; i < group->count; i++)
        measured += !isnan(group->runs[i].values[id]);
    return measured > 0 && measured < group->count;
}

void group_finish(struct group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        free(group->runs[i].name);
        free(group->runs[i].path);
    }
    free(group->runs);
    free(group->name);
    *group = (struct group){0};
}
