#include "analysis/bound.h"

#include "analysis/summary.h"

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
#define SELDOM_IDLE 0.1 /* of the time; with more, a low load says nothing of the frames */
/* Of a refresh. Under a clock of the app's own, latency spreads over half of one. */
#define IN_STEP 0.35

/* Frames over which a limiter's errors cancel and those of work add up, and how many it takes. */
#define BLOCK_FRAMES 16
#define FEWEST_BLOCKS 4

/* Medians, unless noted. A width is an interquartile range. */
struct timings {
    struct span span; /* for those that few rules need, and each of which takes a pass over it */
    double *scratch;
    double frame, mean_frame;
    double block, block_width; /* of the mean frame time in each block */
    double app, held;
    double gpu, gpu_at_least;
    double refresh, pacing_period, queue_depth, discarded_percent;
    struct ps_load load;
    enum ps_present_mode mode;
    bool is_shown; /* most frames are known to have reached the display */
    bool is_imported, is_translated;
};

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

/* The median and the interquartile range. */
struct spread {
    double middle, width;
};

static struct spread spread_of(double *values, size_t count)
{
    return (struct spread){percentile(values, count, 0.5),
                           percentile(values, count, 0.75) - percentile(values, count, 0.25)};
}

static struct spread spread_of_metric(const struct timings *times, frame_metric *metric)
{
    return spread_of(times->scratch, collect(times->span, metric, times->scratch));
}

static double median_of(const struct timings *times, frame_metric *metric)
{
    return percentile(times->scratch, collect(times->span, metric, times->scratch), 0.5);
}

static bool same_rate(double time, double period)
{
    return fabs(time - period) <= SAME_RATE * period;
}

static bool waits_for_refresh(const struct timings *times)
{
    return times->mode == PS_MODE_FIFO || times->mode == PS_MODE_FIFO_RELAXED;
}

/* A step that just misses a refresh waits for the next, so it need not fill the frame time. */
static bool sets_rate(const struct timings *times, double step)
{
    return step >= SATURATED * times->frame || (waits_for_refresh(times) && step > times->refresh &&
                                                step > times->frame - times->refresh);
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
static bool keeps_own_time(const struct timings *times)
{
    double period = times->block;

    if (!(times->app > period / 2 && times->block_width <= STEADY * period))
        return false;
    /* Waiting for every second or third refresh keeps time as well. */
    bool is_off_grid = !isnan(times->refresh) && !ps_is_whole_refreshes(period / times->refresh);
    if (!is_off_grid && times->mode != PS_MODE_MAILBOX && times->mode != PS_MODE_IMMEDIATE &&
        median_of(times, blocked_time) > BARELY_BLOCKED * period &&
        !(times->app > SATURATED * period && isnan(times->refresh)))
        return false;
    return is_common_cap(period) ||
           (times->app > (1 - BARELY_BLOCKED) * period &&
            spread_of_metric(times, frame_time).width > CANCELLING * times->block_width);
}

/* Time outside Vulkan's calls is work only if some thread was working. Else it was a wait. */
static enum ps_bound confirm_cpu(const struct timings *times)
{
    struct ps_load load = times->load;

    if (isnan(load.busiest))
        return times->is_translated || times->is_imported ? PS_BOUND_UNKNOWN : PS_BOUND_CPU;
    if (load.busiest * times->mean_frame >= BUSY_THREAD * fmin(times->app, times->mean_frame) &&
        (load.busiest >= BUSY_THREAD || (load.busiest == load.presenter && !times->is_translated)))
        return PS_BOUND_CPU;
    if (times->gpu > fmax(load.busiest, 0.5) * times->frame &&
        times->gpu + load.process * times->frame >= SATURATED * times->frame)
        return PS_BOUND_GPU;
    /* Any thread may be waiting for the GPU, so that has to be ruled out, or be unlikely. */
    bool is_at_cap = isnan(times->gpu) && !times->is_translated &&
                     (is_common_cap(times->mean_frame) || is_common_cap(times->block));
    return ps_mostly_sleeps(load) && (times->gpu < times->frame / 2 || is_at_cap) &&
                   times->app > times->frame / 2 &&
                   times->block_width <= ROUGHLY_STEADY * times->block
               ? PS_BOUND_APP_LIMIT
               : PS_BOUND_UNKNOWN;
}

static enum ps_bound apply_rules(const struct timings *times)
{
    double period = times->frame, app = times->app, gpu = times->gpu, refresh = times->refresh;
    enum ps_bound display = times->is_shown ? PS_BOUND_DISPLAY : PS_BOUND_UNKNOWN;
    bool fifo = waits_for_refresh(times);

    if (same_rate(times->mean_frame, times->pacing_period) ||
        same_rate(period, times->pacing_period))
        return PS_BOUND_LIMITER;
    if (fifo && (same_rate(times->mean_frame, refresh) ||
                 (same_rate(period, refresh) && fmax(app, gpu) <= (1 + SAME_RATE) * refresh)))
        return display;
    /* Where most presents come in bursts, the median frame says nothing of the rate. */
    if (period < times->block / 2)
        return PS_BOUND_UNKNOWN;
    /* App time can include waiting for the GPU, so the GPU is asked first. */
    if (sets_rate(times, fmax(gpu, times->gpu_at_least)))
        return PS_BOUND_GPU;
    /* Other tools do not time the app's waits for the display, which may be that clock. */
    if (keeps_own_time(times))
        return times->is_imported && times->mode != PS_MODE_IMMEDIATE ? PS_BOUND_UNKNOWN
                                                                      : PS_BOUND_APP_LIMIT;
    /* For the same reason a full queue speaks against the CPU. */
    if (sets_rate(times, app) && !(isnan(gpu) && fifo && times->queue_depth > 2))
        return confirm_cpu(times);
    if (isnan(gpu) || isnan(app))
        return PS_BOUND_UNKNOWN;
    if (!fifo && times->held > period / 2)
        return PS_BOUND_LIMITER;
    /* An app whose frames are being discarded is not waiting for the display. */
    if (app + gpu >= SATURATED * period ||
        (!fifo && times->discarded_percent > FEW_DISCARDED_PERCENT))
        return gpu > app ? PS_BOUND_GPU : confirm_cpu(times);
    return display;
}
/* Of the mean frame time in each block. */
static struct spread spread_of_blocks(struct span span, double *scratch)
{
    size_t blocks = collect(span, frame_time, scratch) / BLOCK_FRAMES;

    for (size_t i = 0; i < blocks; i++) {
        double sum = 0;

        for (size_t k = 0; k < BLOCK_FRAMES; k++)
            sum += scratch[i * BLOCK_FRAMES + k];
        scratch[i] = sum / BLOCK_FRAMES;
    }
    return spread_of(scratch, blocks < FEWEST_BLOCKS ? 0 : blocks);
}

/*
 * A toolkit awaits the compositor's call outside Vulkan, and that keeps time as well as a limit of
 * its own would. But its frames keep in step with the display, which has one to show in each cycle.
 */
static bool keeps_step_with_display(const struct summary *summary, const struct timings *times)
{
    if (!times->is_shown || times->discarded_percent > 1 || times->is_imported ||
        times->mode == PS_MODE_IMMEDIATE || summary->refresh_mode == PS_REFRESH_VARIABLE)
        return false;
    struct spread latencies = spread_of_metric(times, latency);
    return latencies.width < IN_STEP * times->refresh &&
           (same_rate(times->frame, times->refresh) ||
            (times->frame < 2 * SATURATED * times->refresh && latencies.middle > times->frame));
}

enum ps_bound find_bound(const struct summary *summary, double *scratch)
{
    struct span span = summary->span;

    if (!summary->hitches.searched || !summary->frame_time.count)
        return PS_BOUND_UNKNOWN;

    struct spread blocks = spread_of_blocks(span, scratch);
    double images = fmax(summary->multipliers.presented, 1);
    struct timings times = {
        .span = span,
        .scratch = scratch,
        .frame = summary->frame_time.p50,
        .mean_frame = NS_PER_S / summary->startup.fps_after,
        .block = blocks.middle,
        .block_width = blocks.width,
        .app = summary->app_time.p50,
        .held = summary->held_time.p50,
        .gpu = summary->gpu_is_partial ? NAN : summary->gpu_time.p50,
        .gpu_at_least = summary->gpu_time.p50,
        .refresh = summary->refresh * images,
        .pacing_period = summary->pacing_period * images,
        .queue_depth = summary->queue_depth.p50,
        .discarded_percent = summary->discarded_percent,
        .load = summary->usage.load,
        .mode = summary->present_mode,
        .is_shown = 2 * summary->latency.count > span.count - summary->statuses[PS_DISCARDED] &&
                    !(summary->discarded_percent > 50),
        .is_imported = span.frames->imported,
        .is_translated = span.machine && span.machine->is_translated,
    };
    if (isnan(times.gpu))
        times.gpu = median_of(&times, gpu_tail);
    /* Beneath gamescope's layer the mode is unknown, but only vsync holds every frame back so. */
    if (times.mode == PS_MODE_UNKNOWN && !times.is_imported && times.discarded_percent == 0 &&
        same_rate(times.frame, times.refresh) &&
        median_of(&times, blocked_time) > BARELY_BLOCKED * times.frame)
        times.mode = PS_MODE_FIFO;

    enum ps_bound bound = apply_rules(&times);
    if (bound != PS_BOUND_APP_LIMIT)
        return bound;
    if (keeps_step_with_display(summary, &times))
        return PS_BOUND_DISPLAY;
    return idle_total(summary) > SELDOM_IDLE * summary->duration ? PS_BOUND_UNKNOWN : bound;
}
