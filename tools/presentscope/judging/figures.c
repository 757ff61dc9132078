#include "judging/figures.h"

#include "base/support.h"

#define FEWEST_FRAMES 10 /* for any figure */
#define FEWEST_FOR_P95 20
#define ENOUGH_SHARE 0.9 /* of the frames, to speak for them all */

static double presented_rate(const struct summary *summary)
{
    return summary->presented.mean;
}

static double displayed_rate(const struct summary *summary)
{
    return summary->displayed.mean;
}

static double low_1(const struct summary *summary)
{
    return followed_rates(summary)->low_1;
}

static double low_0_1(const struct summary *summary)
{
    return followed_rates(summary)->low_0_1;
}

static double busiest_thread_time(const struct summary *summary)
{
    const struct usage *usage = &summary->usage;

    return usage->thread_count && usage->presents > 0
               ? usage->busiest[0].running / usage->presents / NS_PER_MS
               : NAN;
}

static double discarded_percent(const struct summary *summary)
{
    return summary->discarded_percent;
}

/* One more slow frame can join two hitches into one, so it is the frames that are counted. */
static double slow_frames(const struct summary *summary)
{
    return summary->hitches.searched ? (double)summary->hitches.frames : NAN;
}

/* Between the hitches, or a longer one would make for a lower rate. */
static double minutes_of_play(const struct summary *summary)
{
    double play = summary->duration - idle_total(summary) - summary->hitches.duration_within;

    return summary->duration > 0 ? fmax(play, summary->frame_time.p50) / (60 * NS_PER_S) : NAN;
}

static double slow_frame_rate(const struct summary *summary)
{
    return slow_frames(summary) / minutes_of_play(summary);
}

static double lost_time(const struct summary *summary)
{
    return summary->hitches.searched ? summary->hitches.lost / NS_PER_MS : NAN;
}

static double lost_time_rate(const struct summary *summary)
{
    return lost_time(summary) / minutes_of_play(summary);
}

static double idle_percent(const struct summary *summary)
{
    const struct machine *machine = summary->span.machine;
    bool was_sought = machine && (machine->idle.count || machine->samples[PS_TALLY].count);

    return was_sought && summary->duration > 0 ? 100 * idle_total(summary) / summary->duration
                                               : NAN;
}

static double missed_targets(const struct summary *summary)
{
    return summary->missed_targets;
}

static double unknown_frames(const struct summary *summary)
{
    return summary->span.count ? (double)summary->statuses[PS_UNKNOWN] : NAN;
}

static double lost_frames(const struct summary *summary)
{
    return summary->span.count ? summary->lost : NAN;
}

#define STATISTIC_ROW(id, of, member, ...)                                                         \
    {.metric = METRIC_##of,                                                                        \
     .statistic = offsetof(struct distribution, member),                                           \
     .unit = "ms",                                                                                 \
     .key = __VA_ARGS__},
#define FIGURE_ROW(id, formula, ...) {.value = formula, .key = __VA_ARGS__},
const struct figure figures[] = {METRICS_AND_FIGURES(NO_ROW, STATISTIC_ROW, FIGURE_ROW)};

bool higher_is_better(enum figure_id id)
{
    return figures[id].higher_is_better;
}

bool is_compared(enum figure_id id)
{
    return figures[id].weight > 0;
}

bool depends_on_stage(enum figure_id id)
{
    return !figures[id].value && metrics[figures[id].metric].ends_at_display;
}

#define IS_STATISTIC(id, member)                                                                   \
    (!figures[id].value && figures[id].statistic == offsetof(struct distribution, member))

bool is_tail(enum figure_id id)
{
    return IS_STATISTIC(id, p99) || id == FIGURE_LOW_1;
}

/* A percentile needs one sample beyond it. */
struct basis basis_of(const struct summary *summary, enum figure_id id)
{
    enum metric_id metric = figures[id].metric;
    size_t frames = summary->span.count;
    struct basis basis = {frames, .fewest = summary->sampled ? 0 : FEWEST_FRAMES};

    if (id == FIGURE_LOW_1 || id == FIGURE_LOW_0_1)
        return (struct basis){low_intervals(summary),
                              .fewest = id == FIGURE_LOW_1 ? FRAMES_FOR_LOW_1 : FRAMES_FOR_LOW_0_1};
    if (figures[id].value)
        return basis;
    if (is_tail(id) || IS_STATISTIC(id, p95)) {
        basis.count = summary->of[metric].count;
        basis.fewest = is_tail(id) ? FRAMES_FOR_LOW_1 : FEWEST_FOR_P95;
    }
    if (metric == METRIC_LATENCY || metric == METRIC_GPU_TIME) {
        basis.count = summary->of[metric].count;
        basis.due = frames - (metric == METRIC_LATENCY ? summary->statuses[PS_DISCARDED] : 0);
    }
    /* An inferred input latency is a bound by its definition, and is judged as what it is. */
    basis.is_lower_bound =
        is_lower_bound(summary, metric == METRIC_INPUT_LATENCY ? METRIC_LATENCY : metric);
    return basis;
}

bool covers_few_frames(struct basis basis)
{
    return basis.count < ENOUGH_SHARE * basis.due;
}

bool is_sound(struct basis basis)
{
    return basis.count >= basis.fewest && !covers_few_frames(basis) && !basis.is_lower_bound;
}

void figure_values(const struct summary *summary, double values[FIGURE_COUNT])
{
    for (int id = 0; id < FIGURE_COUNT; id++) {
        const struct figure *figure = &figures[id];
        const void *statistic = (const char *)&summary->of[figure->metric] + figure->statistic;

        values[id] =
            figure->value ? figure->value(summary) : *(const double *)statistic / NS_PER_MS;
    }
}

void values_with_loading(const struct summary *summary, double values[FIGURE_COUNT])
{
    struct summary whole = *summary;

    whole.hitches.frames += whole.hitches.in_loading.frames;
    whole.hitches.duration_within += whole.hitches.in_loading.duration;
    whole.hitches.lost += whole.hitches.in_loading.lost;
    figure_values(&whole, values);
}

/* No frame line follows them, so they lie in no gap. */
static double lost_at_the_end(const struct summary *summary)
{
    double lost = summary->lost;

    for (size_t i = 0; i < summary->span.count; i++)
        lost -= fmax(frame_get(&summary->span.frames[i], LOST_BEFORE), 0);
    return lost;
}

/* With too few display times the figures follow the presents, which need not show it. */
static bool has_freeze_beside_presents(const struct summary *summary)
{
    return !summary->follows_display &&
           summary->display_interval.max >
               summary->frame_time.max + 2 * summary->display_interval.p50;
}

void assume_the_worst(const struct summary *summary, double values[FIGURE_COUNT])
{
    struct gaps of_presents, of_display;
    struct rates presented = rates_at_worst(summary, false, &of_presents);
    struct rates displayed = rates_at_worst(summary, true, &of_display);
    const struct rates *rates = summary->follows_display ? &displayed : &presented;
    double unseen_hitches = followed_gaps(summary)->long_count;
    double unseen_time = followed_gaps(summary)->long_time;

    values[FIGURE_DISPLAYED_FPS] = displayed.mean;
    values[FIGURE_LOW_1] = rates->low_1;
    values[FIGURE_LOW_0_1] = rates->low_0_1;
    values[FIGURE_FRAME_TIME_MAX] =
        fmax(values[FIGURE_FRAME_TIME_MAX], of_presents.longest_added / NS_PER_MS);
    if (of_presents.added_frames > 0.01 * summary->frame_time.count) {
        values[FIGURE_FRAME_TIME_P99] =
            fmax(values[FIGURE_FRAME_TIME_P99], of_presents.longest_added / NS_PER_MS);
        values[FIGURE_LOW_1] = fmin(values[FIGURE_LOW_1], NS_PER_S / of_presents.longest_added);
    }
    if (has_freeze_beside_presents(summary)) {
        unseen_hitches++;
        unseen_time += summary->display_interval.max;
        values[FIGURE_LOW_1] = fmin(values[FIGURE_LOW_1], summary->displayed.low_1);
        values[FIGURE_LOW_0_1] = fmin(values[FIGURE_LOW_0_1], summary->displayed.low_0_1);
    }
    if (lost_at_the_end(summary) > MOST_IN_FLIGHT) {
        unseen_hitches++;
        values[FIGURE_LOW_1] = values[FIGURE_LOW_0_1] = values[FIGURE_DISPLAYED_FPS] = 0;
        values[FIGURE_FRAME_TIME_MAX] = unseen_time = INFINITY;
    }
    values[FIGURE_HITCHES] += unseen_hitches;
    values[FIGURE_HITCH_RATE] += unseen_hitches / minutes_of_play(summary);
    values[FIGURE_HITCH_TIME] += unseen_time / NS_PER_MS;
    values[FIGURE_HITCH_TIME_RATE] += unseen_time / NS_PER_MS / minutes_of_play(summary);
    if (summary->gpu_is_partial)
        values[FIGURE_GPU_TIME] = INFINITY;
}
