#include "analysis/bound.h"

#include "base/support.h"

#define SATURATED 0.85 /* a step that takes this share of the frame time sets the rate */
#define SAME_RATE 0.03
#define FEW_DISCARDED_PERCENT 10

#define BLOCK 16 /* frames, over which a limiter's errors cancel and those of work add up */
#define FEWEST_BLOCKS 4
#define STEADY 0.0075
#define AT_CAP 0.005
#define CANCELLING 10 /* by chance alone, blocks vary 4 times less than frames */
#define BARELY_BLOCKED 0.05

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
    size_t blocks = collect(span, frame_time, scratch) / BLOCK;

    for (size_t i = 0; i < blocks; i++) {
        double sum = 0;

        for (size_t k = 0; k < BLOCK; k++)
            sum += scratch[i * BLOCK + k];
        scratch[i] = sum / BLOCK;
    }
    return spread_of(scratch, blocks < FEWEST_BLOCKS ? 0 : blocks);
}

static double median_of(struct span span, frame_metric *metric, double *scratch)
{
    return percentile(scratch, collect(span, metric, scratch), 0.5);
}

static bool same_rate(double time, double period)
{
    return fabs(time - period) <= SAME_RATE * period;
}

static bool waits_for_refresh(const struct summary *summary)
{
    return summary->present_mode == PS_MODE_FIFO || summary->present_mode == PS_MODE_FIFO_RELAXED;
}

/* A step that just misses a refresh waits for the next, so it need not fill the frame time. */
static bool sets_rate(const struct summary *summary, double step)
{
    double period = summary->frame_time.p50, refresh = summary->refresh;

    return step >= SATURATED * period ||
           (waits_for_refresh(summary) && step > refresh && step > period - refresh);
}

static bool is_common_cap(double period)
{
    static const double caps[] = {24, 25, 30, 48, 50, 60, 72, 75, 90, 100, 120, 144, 165, 240};

    for (size_t i = 0; i < LENGTH(caps); i++) {
        if (fabs(period * caps[i] / NS_PER_S - 1) <= AT_CAP)
            return true;
    }
    return false;
}

/* An app's sleep counts as CPU time, but work does not keep time as a clock does. */
static bool keeps_own_time(const struct summary *summary, struct spread blocks, double *scratch)
{
    struct span span = summary->span;
    double period = blocks.middle;

    if (!(summary->cpu_time.p50 > period / 2 && blocks.width <= STEADY * period))
        return false;
    /* Waiting for every second or third refresh keeps time as well. */
    bool is_off_grid = !isnan(summary->refresh) && !is_whole_refreshes(period / summary->refresh);
    if (!is_off_grid && summary->present_mode != PS_MODE_MAILBOX &&
        summary->present_mode != PS_MODE_IMMEDIATE &&
        median_of(span, blocked_time, scratch) > BARELY_BLOCKED * period &&
        !(summary->cpu_time.p50 > SATURATED * period && isnan(summary->refresh)))
        return false;
    if (is_common_cap(period))
        return true;

    double jitter = spread_of(scratch, collect(span, frame_time, scratch)).width;
    return summary->cpu_time.p50 > (1 - BARELY_BLOCKED) * period &&
           jitter > CANCELLING * blocks.width;
}

/* The display is named only if it is known to have shown the frames. */
static enum bound display_if_seen(const struct summary *summary)
{
    return 2 * summary->latency.count > summary->span.count - summary->statuses[PS_DISCARDED] &&
                   !(summary->discarded_percent > 50)
               ? BOUND_DISPLAY
               : BOUND_UNKNOWN;
}

enum bound find_bound(const struct summary *summary, double *scratch)
{
    double period = summary->frame_time.p50, mean = NS_PER_S / summary->startup.fps_after;
    double cpu = summary->cpu_time.p50, refresh = summary->refresh;
    double gpu = summary->gpu_is_partial ? NAN : summary->gpu_time.p50;
    bool fifo = waits_for_refresh(summary);

    if (!summary->hitches.searched)
        return BOUND_UNKNOWN;
    if (isnan(gpu))
        gpu = median_of(summary->span, gpu_tail, scratch);

    if (same_rate(mean, summary->pacing_period) || same_rate(period, summary->pacing_period))
        return BOUND_LIMITER;
    if (fifo && (same_rate(mean, refresh) ||
                 (same_rate(period, refresh) && fmax(cpu, gpu) <= (1 + SAME_RATE) * refresh)))
        return display_if_seen(summary);

    /* Where most presents come in bursts, the median frame says nothing of the rate. */
    struct spread blocks = spread_of_blocks(summary->span, scratch);
    if (period < blocks.middle / 2)
        return BOUND_UNKNOWN;
    /* CPU time can include waiting for the GPU, so the GPU is asked first. A lower bound will do.
     */
    if (sets_rate(summary, fmax(gpu, summary->gpu_time.p50)))
        return BOUND_GPU;
    /* Other tools do not time the app's waits for the display, which may be that clock. */
    if (keeps_own_time(summary, blocks, scratch))
        return summary->span.frames->imported && summary->present_mode != PS_MODE_IMMEDIATE
                   ? BOUND_UNKNOWN
                   : BOUND_APP_LIMIT;
    /* For the same reason a full queue speaks against the CPU. */
    if (sets_rate(summary, cpu) && !(isnan(gpu) && fifo && summary->queue_depth.p50 > 2))
        return BOUND_CPU;
    if (isnan(gpu) || isnan(cpu))
        return BOUND_UNKNOWN;
    if (!fifo && summary->held_time.p50 > period / 2)
        return BOUND_LIMITER;
    /* An app whose frames are being discarded is not waiting for the display. */
    if (cpu + gpu >= SATURATED * period ||
        (!fifo && summary->discarded_percent > FEW_DISCARDED_PERCENT))
        return gpu > cpu ? BOUND_GPU : BOUND_CPU;
    return display_if_seen(summary);
}
