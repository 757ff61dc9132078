#include "analysis/summary.h"

#include "support.h"

#include <stdlib.h>
#include <string.h>

#define SATURATED 0.85 /* a step that takes this share of the frame time sets the rate */
#define SAME_RATE 0.03
#define FEW_DISCARDED_PERCENT 10

static struct distribution measure(struct span span, frame_metric *metric, double *scratch)
{
    return distribution_of(scratch, collect(span, metric, scratch));
}

static double finite_or_missing(double value)
{
    return isfinite(value) ? value : NAN;
}

/* `times` holds the values of `distribution`. */
static struct rates rates_of(const struct distribution *distribution, double *times,
                             enum low_method method)
{
    struct rates rates = {NS_PER_S / distribution->mean, NS_PER_S / distribution->p99,
                          NS_PER_S / distribution->p99_9};

    if (method != LOW_PERCENTILE) {
        rates.low_1 = low_fps(times, distribution->count, 0.01, method);
        rates.low_0_1 = low_fps(times, distribution->count, 0.001, method);
    }
    return (struct rates){finite_or_missing(rates.mean), finite_or_missing(rates.low_1),
                          finite_or_missing(rates.low_0_1)};
}

static enum refresh_bin refresh_bin(double cycles)
{
    if (cycles >= 3.5)
        return REFRESHES_4_OR_MORE;
    return is_whole_refreshes(cycles) ? (int)(cycles + 0.5) - 1 + REFRESHES_1 : REFRESHES_BETWEEN;
}

static enum ps_stage worst_stage(unsigned stages)
{
    if (!stages || stages & PS_STAGE_BIT(PS_STAGE_NONE))
        return PS_STAGE_NONE;
    return stages & PS_STAGE_BIT(PS_STAGE_WAIT_END) ? PS_STAGE_WAIT_END : ffs(stages) - 1;
}

static void count_frames(struct summary *summary)
{
    struct span span = summary->span;
    size_t missed = 0, targets = 0, timed = 0;
    double cycles_sum = 0;
    unsigned stages = 0;

    for (size_t i = 0; i < span.count; i++) {
        const struct frame *frame = &span.frames[i];
        double cycles = refreshes(span, i), error = frame_get(frame, CLOCK_ERROR);
        double overrun = target_overrun(span, i);

        summary->statuses[frame->status]++;
        missed += overrun > 0;
        targets += !isnan(overrun);
        if (!isnan(frame->latency))
            stages |= 1u << frame->stage;
        if (!isnan(error))
            summary->clock_error = fmax(summary->clock_error, error);
        if (!isnan(cycles)) {
            summary->refresh_counts[refresh_bin(cycles)]++;
            cycles_sum += cycles;
            timed++;
        }
    }

    size_t judged = summary->statuses[PS_DISPLAYED] + summary->statuses[PS_DISCARDED];
    summary->discarded_percent = judged ? 100.0 * summary->statuses[PS_DISCARDED] / judged : NAN;
    summary->missed_targets = targets ? (double)missed : NAN;
    summary->refreshes_per_frame = timed ? cycles_sum / timed : NAN;
    summary->stage = worst_stage(stages);
    summary->mixed_stages = stages & (stages - 1);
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

static enum bound find_bound(const struct summary *summary, double *scratch)
{
    double period = summary->frame_time.p50, mean = summary->frame_time.mean;
    double cpu = summary->cpu_time.p50, gpu = summary->gpu_time.p50, refresh = summary->refresh;
    bool fifo = waits_for_refresh(summary);

    if (!summary->hitches.searched)
        return BOUND_UNKNOWN;
    if (isnan(gpu))
        gpu = percentile(scratch, collect(summary->span, gpu_tail, scratch), 0.5);

    if (same_rate(mean, summary->pacing_period) || same_rate(period, summary->pacing_period))
        return BOUND_LIMITER;
    if (fifo && (same_rate(mean, refresh) ||
                 (same_rate(period, refresh) && fmax(cpu, gpu) <= (1 + SAME_RATE) * refresh)))
        return BOUND_DISPLAY;
    /* CPU time can include waiting for the GPU, so the GPU is asked first. */
    if (sets_rate(summary, gpu))
        return BOUND_GPU;
    /* For the same reason a full queue speaks against the CPU. */
    if (sets_rate(summary, cpu) && !(isnan(gpu) && fifo && summary->queue_depth.p50 > 2))
        return BOUND_CPU;
    if (isnan(gpu))
        return BOUND_UNKNOWN;
    if (!fifo && summary->held_time.p50 > period / 2)
        return BOUND_LIMITER;
    /* An app whose frames are being discarded is not waiting for the display. */
    if (cpu + gpu >= SATURATED * period ||
        (!fifo && summary->discarded_percent > FEW_DISCARDED_PERCENT))
        return gpu > cpu ? BOUND_GPU : BOUND_CPU;
    return BOUND_DISPLAY;
}

static double held_if_any(struct span span, size_t index)
{
    const struct frame *frame = &span.frames[index];

    return isnan(frame_get(frame, HELD)) && isnan(frame_get(frame, WAIT_HELD))
               ? NAN
               : held_time(span, index);
}

static double slot_error(struct span span, size_t index)
{
    return span.frames[index].paced_by_sleep ? target_error(span, index) : NAN;
}

/* Sleeping aims at no display time, so its error is the spread about the usual delay. */
static struct distribution measure_target_error(struct span span, double *scratch)
{
    size_t count = collect(span, slot_error, scratch);
    double usual_delay = percentile(scratch, count, 0.5);

    count = 0;
    for (size_t i = 0; i < span.count; i++) {
        scratch[count] = target_error(span, i) - (span.frames[i].paced_by_sleep ? usual_delay : 0);
        count += !isnan(scratch[count]);
    }
    return distribution_of(scratch, count);
}

void summary_init(struct summary *summary, struct span span, double lost, enum low_method method)
{
    *summary = (struct summary){.span = span, .lost = lost, .low_method = method};
    summary->duration = summary->refresh = summary->pacing_period = summary->clock_error = NAN;
    if (span.count) {
        const struct frame *last = &span.frames[span.count - 1];

        summary->duration = fmax(0, last->present_begin - span.frames[0].present_begin);
        summary->refresh = frame_get(last, REFRESH);
        summary->pacing_period = frame_get(last, PACING_PERIOD);
        summary->refresh_mode = last->refresh_mode;
        summary->present_mode = last->present_mode;
    }

    double *scratch = allocate(span.count, sizeof(*scratch));
    summary->frame_time = measure(span, frame_time, scratch);
    summary->presented = rates_of(&summary->frame_time, scratch, method);
    summary->display_interval = measure(span, display_interval, scratch);
    summary->displayed = rates_of(&summary->display_interval, scratch, method);
    summary->latency = measure(span, latency, scratch);
    summary->animation_error = measure(span, animation_error_size, scratch);
    summary->cpu_time = measure(span, cpu_time, scratch);
    summary->gpu_time = measure(span, gpu_busy, scratch);
    summary->held_time = measure(span, held_if_any, scratch);
    summary->target_error = measure_target_error(span, scratch);
    summary->queue_depth = distribution_of(scratch, collect_queue_depths(span, scratch));
    free(scratch);
    count_frames(summary);
    mean_budget(span, summary->budget);

    /* A few display times among many unknown frames would hide most of the run. */
    summary->follows_display =
        summary->display_interval.count > 0 && summary->statuses[PS_UNKNOWN] < span.count / 2;
    summary->hitches = find_hitches(span, summary->follows_display, summary->display_interval.p50);
    for (size_t i = 0; i < summary->hitches.count; i++)
        summary->causes[summary->hitches.items[i].cause]++;

    scratch = allocate(span.count, sizeof(*scratch));
    summary->bound = find_bound(summary, scratch);
    free(scratch);
}

void summarise_window(struct summary *summary, const struct window *window, enum low_method method)
{
    static const struct frame no_frame;

    if (window)
        summary_init(summary, window->span, window->lost, method);
    else
        summary_init(summary, (struct span){&no_frame, 0}, 0, method);
}

void summarise_log(struct summary *summary, const struct log *log, const struct window *window,
                   enum low_method method)
{
    summarise_window(summary, window, method);
    if (log->sampled) {
        summary->sampled = true;
        summary->duration = log->samples.duration;
        summary->presented.mean = log->samples.mean_fps;
    }
}

void summary_finish(struct summary *summary)
{
    free(summary->hitches.items);
}

size_t low_intervals(const struct summary *summary)
{
    return (summary->follows_display ? summary->display_interval : summary->frame_time).count;
}

size_t worst_hitches(const struct summary *summary, const struct hitch **worst, size_t room)
{
    size_t count = 0;

    for (size_t i = 0; i < summary->hitches.count; i++) {
        const struct hitch *hitch = &summary->hitches.items[i];
        size_t place = count < room ? count++ : room;

        for (; place > 0 && worst[place - 1]->duration < hitch->duration; place--) {
            if (place < room)
                worst[place] = worst[place - 1];
        }
        if (place < room)
            worst[place] = hitch;
    }
    return count;
}

void histogram(struct span span, frame_metric *metric, double low, double high, size_t *counts,
               size_t bins)
{
    memset(counts, 0, bins * sizeof(*counts));
    for (size_t i = 0; i < span.count; i++) {
        double bin = (metric(span, i) - low) / (high - low) * bins;

        if (bin >= 0 && bin <= bins)
            counts[bin < bins ? (size_t)bin : bins - 1]++;
    }
}
