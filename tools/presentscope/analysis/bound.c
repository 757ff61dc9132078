#include "analysis/bound.h"

#include "base/support.h"

/* The median and the interquartile range. */
struct spread {
    double middle, width;
};

static struct spread spread_of(double *values, size_t count)
{
    return (struct spread){percentile(values, count, 0.5),
                           percentile(values, count, 0.75) - percentile(values, count, 0.25)};
}

/* Of the mean frame time in each block. */
static struct spread spread_of_blocks(struct span span, double *scratch)
{
    size_t blocks = collect(span, frame_time, scratch) / PS_BLOCK_FRAMES;

    for (size_t i = 0; i < blocks; i++) {
        double sum = 0;

        for (size_t k = 0; k < PS_BLOCK_FRAMES; k++)
            sum += scratch[i * PS_BLOCK_FRAMES + k];
        scratch[i] = sum / PS_BLOCK_FRAMES;
    }
    return spread_of(scratch, blocks < PS_FEWEST_BLOCKS ? 0 : blocks);
}

static double median_of(struct span span, frame_metric *metric, double *scratch)
{
    return percentile(scratch, collect(span, metric, scratch), 0.5);
}

enum ps_bound find_bound(const struct summary *summary, double *scratch)
{
    struct span span = summary->span;

    if (!summary->hitches.searched)
        return PS_BOUND_UNKNOWN;

    struct spread blocks = spread_of_blocks(span, scratch);
    struct ps_pace pace = {
        .frame = summary->frame_time.p50,
        .mean_frame = NS_PER_S / summary->startup.fps_after,
        .block = blocks.middle,
        .block_width = blocks.width,
        .cpu = summary->cpu_time.p50,
        .held = summary->held_time.p50,
        .gpu = summary->gpu_is_partial ? NAN : summary->gpu_time.p50,
        .gpu_at_least = summary->gpu_time.p50,
        .refresh = summary->refresh,
        .pacing_period = summary->pacing_period,
        .queue_depth = summary->queue_depth.p50,
        .discarded_percent = summary->discarded_percent,
        .load = summary->usage.load,
        .mode = summary->present_mode,
        .is_shown = 2 * summary->latency.count > span.count - summary->statuses[PS_DISCARDED] &&
                    !(summary->discarded_percent > 50),
        .is_imported = span.frames->imported,
        .is_translated = span.machine && span.machine->is_translated,
    };
    pace.frame_width = spread_of(scratch, collect(span, frame_time, scratch)).width;
    pace.blocked = median_of(span, blocked_time, scratch);
    if (isnan(pace.gpu))
        pace.gpu = median_of(span, gpu_tail, scratch);
    return ps_find_bound(&pace);
}
