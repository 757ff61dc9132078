/*
 * Neighbouring frames are alike, so 10,000 frames are far fewer than 10,000 samples. A run is cut
 * into a few long sections, and the spread of a figure between them gives its uncertainty.
 */
#include "judging/runs.h"

#include "analysis/startup.h"
#include "base/support.h"

#include <stdlib.h>

#define FEWEST_SECTION_FRAMES 12
#define MOST_CORRELATION 0.7
#define FAR_SHORTER 0.25
#define SMALL_HITCH_MS 35 /* as much as a hitch loses that may come or go by chance */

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
    return (struct doubt){scale * (is_tail(id) && better_spread < spread ? better_spread : spread),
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

static void allow_for_hitches(struct run *run, enum figure_id id, size_t count, double step)
{
    double variance = pow(run->values[id], 2) / fmax(count, 1);

    run->steps[id] = step * 60 * NS_PER_S / run->duration;
    if (id == FIGURE_HITCH_TIME_RATE)
        variance = fmin(variance, count * pow(run->steps[id], 2));
    run->by_chance[id] = (struct doubt){variance, variance};
}

static void keep_presented_lows(struct run *run, const struct summary *summary,
                                double sections[SECTIONS][FIGURE_COUNT])
{
    struct run other = {.values[FIGURE_LOW_1] = summary->presented.low_1};

    other.doubts[FIGURE_LOW_1] =
        isnan(run->doubts[FIGURE_FPS].worse)
            ? run->doubts[FIGURE_FPS]
            : doubt_between(sections, FIGURE_LOW_1, summary->presented.low_1);
    allow_for_tail(&other, FIGURE_LOW_1, summary->span, frame_time);
    run->presented.low_1 = summary->presented.low_1;
    run->presented.low_0_1 = summary->presented.low_0_1;
    run->presented.doubt = other.doubts[FIGURE_LOW_1];
    run->presented.by_chance = other.by_chance[FIGURE_LOW_1];
}

void use_presented_lows(struct run *run)
{
    run->values[FIGURE_LOW_1] = run->presented.low_1;
    run->values[FIGURE_LOW_0_1] = run->presented.low_0_1;
    run->doubts[FIGURE_LOW_1] = run->presented.doubt;
    run->by_chance[FIGURE_LOW_1] = run->presented.by_chance;
}

static struct run *add_all_frames(struct group *group, const struct summary *summary)
{
    struct span span = summary->span;
    double sections[SECTIONS][FIGURE_COUNT], of_presents[SECTIONS][FIGURE_COUNT];

    group->runs = grow(group->runs, group->count, sizeof(*group->runs));
    struct run *run = &group->runs[group->count++];
    *run = (struct run){
        .frames = span.count,
        .duration = summary->duration - idle_total(summary),
        .stage = summary->stage,
        .mixed_stages = summary->mixed_stages,
        .latency_is_estimate = summary->latency_is_estimate,
        .follows_display = summary->follows_display,
        .has_long_gap = followed_gaps(summary)->long_count > 0,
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
        of_presents[i][FIGURE_LOW_1] = section.presented.low_1;
        summary_finish(&section);
    }
    for (int id = 0; id < FIGURE_COUNT; id++) {
        run->bases[id] = basis_of(summary, id);
        run->doubts[id] = span.count < SECTIONS * FEWEST_SECTION_FRAMES
                              ? (struct doubt){NAN, NAN}
                              : doubt_between(sections, id, run->values[id]);
    }
    keep_presented_lows(run, summary, of_presents);
    allow_for_tail(run, FIGURE_LATENCY_P99, span, latency);
    allow_for_tail(run, FIGURE_FRAME_TIME_P99, span, frame_time);
    allow_for_tail(run, FIGURE_LOW_1, span, run->follows_display ? display_interval : frame_time);

    allow_for_hitches(run, FIGURE_HITCH_RATE, summary->hitches.count, 1);
    allow_for_hitches(run, FIGURE_HITCH_TIME_RATE, summary->hitches.count, SMALL_HITCH_MS);
    /* A section can be too short for the kernel's counters. The work is part of the app's time. */
    if (isnan(run->doubts[FIGURE_CPU_TIME].worse))
        run->doubts[FIGURE_CPU_TIME] = run->doubts[FIGURE_APP_TIME];
    run->by_chance[FIGURE_DISCARDED] = run->doubts[FIGURE_DISCARDED];
    return run;
}

/* How long a game loads says nothing of how it plays. */
struct run *group_add(struct group *group, const struct summary *summary)
{
    struct span span = summary->span;
    size_t first = 0;
    double stalled = 0;
    struct summary play;

    for (size_t i = 1; i < summary->hitches.startup_frames; i++) {
        if (is_stall(span, i, summary->frame_time.p50)) {
            first = i;
            stalled += span.frames[i].present_begin - span.frames[i - 1].present_begin;
        }
    }
    if (!first)
        return add_all_frames(group, summary);
    summary_init(&play, (struct span){span.frames + first, span.count - first, span.machine},
                 summary->lost, summary->low_method);
    struct run *run = add_all_frames(group, &play);
    run->loading = span.frames[first].present_begin - span.frames->present_begin;
    run->between_stalls = run->loading - stalled;
    summary_finish(&play);
    return run;
}

/* A slow run has few frames, and a fast one may soon be over, but neither is short in both. */
static bool is_far_shorter(const struct run *run, const struct group *group)
{
    size_t longer = 0;

    for (const struct run *other = group->runs; other < group->runs + group->count; other++)
        longer += run->frames < FAR_SHORTER * other->frames &&
                  !(run->duration >= FAR_SHORTER * other->duration);
    return 2 * longer >= group->count;
}

void leave_out_short_runs(struct group *group)
{
    struct run *sorted = allocate(group->count, sizeof(*sorted));
    size_t kept = 0;

    for (size_t i = 0; i < group->count; i++) {
        bool is_short = is_far_shorter(&group->runs[i], group);

        sorted[is_short ? group->count - ++group->left_out : kept++] = group->runs[i];
    }
    free(group->runs);
    group->runs = sorted;
    group->count = kept;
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
    for (size_t i = 0; i < group->count + group->left_out; i++) {
        free(group->runs[i].name);
        free(group->runs[i].path);
        free(group->runs[i].app);
    }
    free(group->runs);
    free(group->name);
    *group = (struct group){0};
}
