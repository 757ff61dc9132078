#include "analysis/bound.h"

#define SATURATED 0.85 /* a step that takes this share of the frame time sets the rate */
#define SAME_RATE 0.03
#define FEW_DISCARDED_PERCENT 10

#define STEADY 0.0075
#define ROUGHLY_STEADY 0.05
#define AT_CAP 0.005
#define CANCELLING 10 /* by chance alone, blocks vary 4 times less than frames */
#define BARELY_BLOCKED 0.05

#define BUSY_THREAD 0.8
#define IDLE_PROCESS 0.6

const char *const ps_bound_labels[PS_BOUND_COUNT] = {
    [PS_BOUND_CPU] = "CPU-bound",
    [PS_BOUND_GPU] = "GPU-bound",
    [PS_BOUND_DISPLAY] = "Display-bound",
    [PS_BOUND_LIMITER] = "Held by presentscope's limiter",
    [PS_BOUND_APP_LIMIT] = "Held by its own limit",
};

struct ps_load ps_load_of(const struct ps_sample *tally)
{
    struct ps_load load = {NAN, NAN, NAN};
    if (!tally || !tally->thread_count)
        return load;

    double span = tally->values[PS_SPAN] - ps_or_zero(tally->values[PS_FROZEN]);
    load.process = tally->values[PS_PROCESS_RUNNING] / span;
    for (size_t i = 0; i < tally->thread_count; i++) {
        const struct ps_thread *thread = &tally->threads[i];
        double running = thread->values[PS_THREAD_RUNNING] / span;
        double runnable = ps_or_zero(thread->values[PS_THREAD_RUNNABLE]) / span;

        if (ps_is_software_renderer(thread->name)) {
            load.process -= running;
            continue;
        }
        /* A thread that waits for storage is not limiting itself either. */
        load.process += runnable + ps_or_zero(thread->values[PS_THREAD_STORAGE]) / span;
        load.busiest = fmax(load.busiest, running + runnable);
        if (thread->presents)
            load.presenter = running + runnable;
    }
    return load;
}

bool ps_mostly_sleeps(struct ps_load load)
{
    return load.process < IDLE_PROCESS;
}

static bool same_rate(double time, double period)
{
    return fabs(time - period) <= SAME_RATE * period;
}

static bool waits_for_refresh(const struct ps_pace *pace)
{
    return pace->mode == PS_MODE_FIFO || pace->mode == PS_MODE_FIFO_RELAXED;
}

/* A step that just misses a refresh waits for the next, so it need not fill the frame time. */
static bool sets_rate(const struct ps_pace *pace, double step)
{
    return step >= SATURATED * pace->frame ||
           (waits_for_refresh(pace) && step > pace->refresh && step > pace->frame - pace->refresh);
}

static bool is_common_cap(double period)
{
    static const double caps[] = {24, 25, 30, 48, 50, 60, 72, 75, 90, 100, 120, 144, 165, 240};

    for (size_t i = 0; i < sizeof(caps) / sizeof(*caps); i++) {
        if (fabs(period * caps[i] / 1e9 - 1) <= AT_CAP)
            return true;
    }
    return false;
}

/* An app's sleep counts as app time, but work does not keep time as a clock does. */
static bool keeps_own_time(const struct ps_pace *pace)
{
    double period = pace->block;

    if (!(pace->cpu > period / 2 && pace->block_width <= STEADY * period))
        return false;
    /* Waiting for every second or third refresh keeps time as well. */
    bool is_off_grid = !isnan(pace->refresh) && !ps_is_whole_refreshes(period / pace->refresh);
    if (!is_off_grid && pace->mode != PS_MODE_MAILBOX && pace->mode != PS_MODE_IMMEDIATE &&
        pace->blocked > BARELY_BLOCKED * period &&
        !(pace->cpu > SATURATED * period && isnan(pace->refresh)))
        return false;
    return is_common_cap(period) || (pace->cpu > (1 - BARELY_BLOCKED) * period &&
                                     pace->frame_width > CANCELLING * pace->block_width);
}

/* Time outside Vulkan's calls is work only if some thread was working. Else it was a wait. */
static enum ps_bound confirm_cpu(const struct ps_pace *pace)
{
    struct ps_load load = pace->load;

    if (isnan(load.busiest))
        return pace->is_translated || pace->is_imported ? PS_BOUND_UNKNOWN : PS_BOUND_CPU;
    if (load.busiest * pace->mean_frame >= BUSY_THREAD * fmin(pace->cpu, pace->mean_frame) &&
        (load.busiest >= BUSY_THREAD || (load.busiest == load.presenter && !pace->is_translated)))
        return PS_BOUND_CPU;
    if (pace->gpu > fmax(load.busiest, 0.5) * pace->frame &&
        pace->gpu + load.process * pace->frame >= SATURATED * pace->frame)
        return PS_BOUND_GPU;
    /* Any thread may be waiting for the GPU, so that has to be ruled out, or be unlikely. */
    bool is_at_cap = isnan(pace->gpu) && !pace->is_translated &&
                     (is_common_cap(pace->mean_frame) || is_common_cap(pace->block));
    return ps_mostly_sleeps(load) && (pace->gpu < pace->frame / 2 || is_at_cap) &&
                   pace->cpu > pace->frame / 2 && pace->block_width <= ROUGHLY_STEADY * pace->block
               ? PS_BOUND_APP_LIMIT
               : PS_BOUND_UNKNOWN;
}

enum ps_bound ps_find_bound(const struct ps_pace *pace)
{
    double period = pace->frame, cpu = pace->cpu, gpu = pace->gpu, refresh = pace->refresh;
    enum ps_bound display = pace->is_shown ? PS_BOUND_DISPLAY : PS_BOUND_UNKNOWN;
    bool fifo = waits_for_refresh(pace);

    if (same_rate(pace->mean_frame, pace->pacing_period) || same_rate(period, pace->pacing_period))
        return PS_BOUND_LIMITER;
    if (fifo && (same_rate(pace->mean_frame, refresh) ||
                 (same_rate(period, refresh) && fmax(cpu, gpu) <= (1 + SAME_RATE) * refresh)))
        return display;
    /* Where most presents come in bursts, the median frame says nothing of the rate. */
    if (period < pace->block / 2)
        return PS_BOUND_UNKNOWN;
    /* app time can include waiting for the GPU, so the GPU is asked first. */
    if (sets_rate(pace, fmax(gpu, pace->gpu_at_least)))
        return PS_BOUND_GPU;
    /* Other tools do not time the app's waits for the display, which may be that clock. */
    if (keeps_own_time(pace))
        return pace->is_imported && pace->mode != PS_MODE_IMMEDIATE ? PS_BOUND_UNKNOWN
                                                                    : PS_BOUND_APP_LIMIT;
    /* For the same reason a full queue speaks against the CPU. */
    if (sets_rate(pace, cpu) && !(isnan(gpu) && fifo && pace->queue_depth > 2))
        return confirm_cpu(pace);
    if (isnan(gpu) || isnan(cpu))
        return PS_BOUND_UNKNOWN;
    if (!fifo && pace->held > period / 2)
        return PS_BOUND_LIMITER;
    /* An app whose frames are being discarded is not waiting for the display. */
    if (cpu + gpu >= SATURATED * period ||
        (!fifo && pace->discarded_percent > FEW_DISCARDED_PERCENT))
        return gpu > cpu ? PS_BOUND_GPU : confirm_cpu(pace);
    return display;
}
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
        .cpu = summary->app_time.p50,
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
