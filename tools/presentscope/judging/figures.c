#include "judging/figures.h"

#include "base/support.h"

#include <string.h>

const struct figure figures[] = {
    [FIGURE_LATENCY_MEAN] = {"latency_mean_ms", "max-latency-mean", "Mean latency", "ms",
                             .weight = 4},
    [FIGURE_LATENCY_P50] = {"latency_p50_ms", "max-latency-p50", "Median latency", "ms",
                            .weight = 0},
    [FIGURE_LATENCY_P95] = {"latency_p95_ms", "max-latency-p95", "p95 latency", "ms", .weight = 0},
    [FIGURE_LATENCY_P99] = {"latency_p99_ms", "max-latency-p99", "p99 latency", "ms", .weight = 1},
    [FIGURE_LATENCY_MAX] = {"latency_max_ms", "max-latency", "Longest latency", "ms", .weight = 0},
    [FIGURE_RESPONSE_LATENCY_MEAN] = {"response_latency_mean_ms", "max-response-latency-mean",
                                      "Mean response latency", "ms", .weight = 4},
    [FIGURE_RESPONSE_LATENCY_P99] = {"response_latency_p99_ms", "max-response-latency-p99",
                                     "p99 response latency", "ms", .weight = 0},
    [FIGURE_INPUT_LATENCY_MEAN] = {"input_latency_mean_ms", "max-input-latency-mean",
                                   "Mean input latency", "ms", .weight = 2},
    [FIGURE_INPUT_LATENCY_P99] = {"input_latency_p99_ms", "max-input-latency-p99",
                                  "p99 input latency", "ms", .weight = 0},
    [FIGURE_SIMULATION_LATENCY_MEAN] = {"simulation_latency_mean_ms", "max-simulation-latency-mean",
                                        "Mean simulation latency", "ms", .weight = 1},
    [FIGURE_FPS] = {"fps", "min-fps", "Presented rate", "fps", .weight = 8},
    [FIGURE_DISPLAYED_FPS] = {"displayed_fps", "min-displayed-fps", "Displayed rate", "fps",
                              .weight = 1},
    [FIGURE_LOW_1] = {"low_1_fps", "min-low-1", "1% low", "fps", .weight = 1},
    [FIGURE_LOW_0_1] = {"low_0_1_fps", "min-low-0.1", "0.1% low", "fps", .weight = 0},
    [FIGURE_FRAME_TIME_P99] = {"frame_time_p99_ms", "max-frame-time-p99", "p99 frame time", "ms",
                               .weight = 1},
    [FIGURE_FRAME_TIME_MAX] = {"frame_time_max_ms", "max-frame-time", "Longest frame time", "ms",
                               .weight = 0},
    [FIGURE_GPU_TIME] = {"gpu_time_mean_ms", "max-gpu-time-mean", "Mean GPU time", "ms",
                         .weight = 1},
    [FIGURE_MARKED_CPU_TIME] = {"marked_cpu_time_mean_ms", "max-marked-cpu-time-mean",
                                "Mean marked CPU time", "ms", .weight = 1},
    [FIGURE_DISCARDED] = {"discarded_percent", "max-discarded", "Discarded frames", "%",
                          .weight = 1, .negligible = 1},
    [FIGURE_HITCHES] = {"hitches", "max-hitches", "Hitches", NULL, .weight = 0},
    [FIGURE_HITCH_RATE] = {"hitches_per_minute", "max-hitch-rate", "Hitch rate", "a minute",
                           .weight = 1, .negligible = 1},
    [FIGURE_MISSED_TARGETS] = {"missed_targets", "max-missed-targets", "Missed targets", NULL,
                               .weight = 0},
    [FIGURE_UNKNOWN] = {"unknown", "max-unknown", "Unknown frames", NULL, .weight = 0},
    [FIGURE_LOST] = {"lost", "max-lost", "Lost frames", NULL, .weight = 0},
};

bool higher_is_better(enum figure_id id)
{
    return strncmp(figures[id].budget, "min-", 4) == 0;
}

bool is_compared(enum figure_id id)
{
    return figures[id].weight > 0;
}

bool depends_on_stage(enum figure_id id)
{
    return id <= FIGURE_SIMULATION_LATENCY_MEAN;
}

void figure_values(const struct summary *summary, double values[FIGURE_COUNT])
{
    const struct rates *rates =
        summary->follows_display ? &summary->displayed : &summary->presented;
    double hitches = summary->hitches.searched ? (double)summary->hitches.count : NAN;
    bool has_frames = summary->span.count > 0;

    /* An app's presents are no lows when none of them was shown. */
    if (shows_nothing(summary))
        rates = &summary->displayed;

    values[FIGURE_LATENCY_MEAN] = summary->latency.mean / NS_PER_MS;
    values[FIGURE_LATENCY_P50] = summary->latency.p50 / NS_PER_MS;
    values[FIGURE_LATENCY_P95] = summary->latency.p95 / NS_PER_MS;
    values[FIGURE_LATENCY_P99] = summary->latency.p99 / NS_PER_MS;
    values[FIGURE_LATENCY_MAX] = summary->latency.max / NS_PER_MS;
    values[FIGURE_RESPONSE_LATENCY_MEAN] = summary->input.response_latency.mean / NS_PER_MS;
    values[FIGURE_RESPONSE_LATENCY_P99] = summary->input.response_latency.p99 / NS_PER_MS;
    values[FIGURE_INPUT_LATENCY_MEAN] = summary->input.latency.mean / NS_PER_MS;
    values[FIGURE_INPUT_LATENCY_P99] = summary->input.latency.p99 / NS_PER_MS;
    values[FIGURE_SIMULATION_LATENCY_MEAN] = summary->input.simulation_latency.mean / NS_PER_MS;
    values[FIGURE_MARKED_CPU_TIME] = summary->input.marked_cpu_time.mean / NS_PER_MS;
    values[FIGURE_FPS] = summary->presented.mean;
    values[FIGURE_DISPLAYED_FPS] = summary->displayed.mean;
    values[FIGURE_LOW_1] = rates->low_1;
    values[FIGURE_LOW_0_1] = rates->low_0_1;
    values[FIGURE_FRAME_TIME_P99] = summary->frame_time.p99 / NS_PER_MS;
    values[FIGURE_FRAME_TIME_MAX] = summary->frame_time.max / NS_PER_MS;
    values[FIGURE_GPU_TIME] = summary->gpu_time.mean / NS_PER_MS;
    values[FIGURE_DISCARDED] = summary->discarded_percent;
    values[FIGURE_HITCHES] = hitches;
    values[FIGURE_HITCH_RATE] =
        summary->duration > 0 ? hitches * 60 * NS_PER_S / summary->duration : NAN;
    values[FIGURE_MISSED_TARGETS] = summary->missed_targets;
    values[FIGURE_UNKNOWN] = has_frames ? (double)summary->statuses[PS_UNKNOWN] : NAN;
    values[FIGURE_LOST] = has_frames ? summary->lost : NAN;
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
        values[FIGURE_LOW_1] = fmin(values[FIGURE_LOW_1], summary->displayed.low_1);
        values[FIGURE_LOW_0_1] = fmin(values[FIGURE_LOW_0_1], summary->displayed.low_0_1);
    }
    if (lost_at_the_end(summary) > MOST_IN_FLIGHT) {
        unseen_hitches++;
        values[FIGURE_LOW_1] = values[FIGURE_LOW_0_1] = values[FIGURE_DISPLAYED_FPS] = 0;
        values[FIGURE_FRAME_TIME_MAX] = INFINITY;
    }
    values[FIGURE_HITCHES] += unseen_hitches;
    values[FIGURE_HITCH_RATE] += unseen_hitches * 60 * NS_PER_S / summary->duration;
    if (summary->gpu_is_partial)
        values[FIGURE_GPU_TIME] = INFINITY;
}
