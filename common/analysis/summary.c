#include "analysis/summary.h"

#include "analysis/bound.h"
#include "analysis/startup.h"

#include <stdlib.h>
#include <string.h>

#define MOST_UNTIMED 0.01 /* of the frames, for GPU times to count as whole */

static struct distribution measure(struct span span, frame_metric *metric, double *scratch)
{
    return distribution_of(scratch, collect(span, metric, scratch));
}

static double finite_or_missing(double value)
{
    return isfinite(value) ? value : NAN;
}

/* `times` holds the series' measured values, and has room for those that its gaps add. */
static struct rates rates_of(const struct summary *summary, bool displayed, bool at_worst,
                             double *times, struct gaps *gaps)
{
    struct gap_search search = {summary->span, summary->frame_time.mean,
                                summary->display_interval.mean, summary->latency.p50, at_worst};
    struct distribution series = displayed ? summary->display_interval : summary->frame_time;
    double measured = series.count;

    *gaps = (displayed ? find_display_gaps : find_present_gaps)(&search, times + series.count);
    double mean = (series.mean * measured + gaps->added_time) / (measured + gaps->added_frames);
    if (gaps->added)
        series = distribution_of(times, series.count + gaps->added);

    struct rates rates = {NS_PER_S / mean, NS_PER_S / series.p99, NS_PER_S / series.p99_9};
    if (summary->low_method != LOW_PERCENTILE) {
        rates.low_1 = low_fps(times, series.count, 0.01, summary->low_method);
        rates.low_0_1 = low_fps(times, series.count, 0.001, summary->low_method);
    }
    /* A first frame that is slow to appear shortens the time on screen, but shows nothing more. */
    if (displayed && rates.mean > summary->presented.mean)
        rates.mean = summary->presented.mean;
    return (struct rates){finite_or_missing(rates.mean), finite_or_missing(rates.low_1),
                          finite_or_missing(rates.low_0_1)};
}

struct rates rates_at_worst(const struct summary *summary, bool displayed, struct gaps *gaps)
{
    /* An imported frame can have both its own time and that of the gap before it. */
    double *times = analysis_resize(NULL, 2 * summary->span.count, sizeof(*times));

    collect(summary->span, displayed ? display_interval : frame_time, times);
    struct rates rates = rates_of(summary, displayed, true, times, gaps);
    free(times);
    return rates;
}

static enum refresh_bin refresh_bin(double cycles)
{
    if (cycles >= 3.5)
        return REFRESHES_4_OR_MORE;
    return ps_is_whole_refreshes(cycles) ? (int)(cycles + 0.5) - 1 + REFRESHES_1
                                         : REFRESHES_BETWEEN;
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
    size_t missed = 0, targets = 0, timed = 0, untimed = 0;
    double cycles_sum = 0;
    unsigned stages = 0;

    for (size_t i = 0; i < span.count; i++) {
        const struct frame *frame = &span.frames[i];
        double cycles = refreshes(span, i), error = frame_get(frame, CLOCK_ERROR);
        double overrun = target_overrun(span, i);

        summary->statuses[frame->status]++;
        untimed += frame_get(frame, GPU_UNTIMED) > 0;
        missed += overrun > 0;
        targets += !isnan(overrun);
        if (!isnan(frame->latency))
            stages |= 1u << frame->stage;
        summary->latency_is_estimate |= frame->estimate && !isnan(frame->latency);
        summary->scanouts[frame->scanout] += frame->status != PS_DISCARDED;
        summary->tearing[frame->tearing] += frame->status != PS_DISCARDED;
        if (!isnan(error))
            summary->clock_error = fmax(summary->clock_error, error);
        if (!isnan(cycles)) {
            summary->refresh_counts[refresh_bin(cycles)]++;
            cycles_sum += cycles;
            timed++;
        }
    }

    size_t judged = summary->statuses[PS_DISPLAYED] + summary->statuses[PS_DISCARDED];
    /* Where no display is seen, a few known discards are no sample of the frames. */
    bool can_judge = summary->statuses[PS_DISPLAYED] || judged > summary->statuses[PS_UNKNOWN];
    summary->discarded_percent = can_judge ? 100.0 * summary->statuses[PS_DISCARDED] / judged : NAN;
    summary->gpu_is_partial = summary->gpu_time.count && untimed > MOST_UNTIMED * span.count;
    summary->missed_targets = targets ? (double)missed : NAN;
    summary->refreshes_per_frame = timed ? cycles_sum / timed : NAN;
    summary->stage = worst_stage(stages);
    summary->latency_is_estimate |= summary->stage == PS_STAGE_WAIT_END;
    summary->mixed_stages = stages & (stages - 1);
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

    double *scratch = analysis_resize(NULL, span.count, sizeof(*scratch));
    summary->frame_time = measure(span, frame_time, scratch);
    summary->presented = rates_of(summary, false, false, scratch, &summary->present_gaps);
    summary->latency = measure(span, latency, scratch);
    summary->display_interval = measure(span, display_interval, scratch);
    summary->displayed = rates_of(summary, true, false, scratch, &summary->display_gaps);
    summary->animation_error = measure(span, animation_error_size, scratch);
    summary->cpu_time = measure(span, cpu_time, scratch);
    summary->gpu_time = measure(span, gpu_busy, scratch);
    summary->held_time = measure(span, held_if_any, scratch);
    summary->target_error = measure_target_error(span, scratch);
    summary->queue_depth = distribution_of(scratch, collect_queue_depths(span, scratch));
    summary->input = measure_input(span, scratch);
    free(scratch);
    count_frames(summary);
    mean_budget(span, NULL, summary->budget);

    /* A few display times among many unknown frames would hide most of the run. */
    summary->follows_display =
        summary->display_interval.count > 0 && summary->statuses[PS_UNKNOWN] < span.count / 2;
    if (!shows_nothing(summary))
        summary->hitches =
            find_hitches(span, summary->follows_display, summary->display_interval.p50);
    tell_startup_apart(summary);
    for (size_t i = 0; i < summary->hitches.count; i++)
        summary->causes[summary->hitches.items[i].cause]++;
    summary->rhythm = find_rhythm(&summary->hitches);
    summary->usage = measure_usage(span);

    scratch = analysis_resize(NULL, span.count, sizeof(*scratch));
    summary->bound = find_bound(summary, scratch);
    free(scratch);
}

void summary_finish(struct summary *summary)
{
    free(summary->hitches.items);
}

bool shows_nothing(const struct summary *summary)
{
    return summary->statuses[PS_DISPLAYED] == 0 &&
           summary->statuses[PS_DISCARDED] > summary->statuses[PS_UNKNOWN];
}

const struct gaps *followed_gaps(const struct summary *summary)
{
    return summary->follows_display ? &summary->display_gaps : &summary->present_gaps;
}

double rate_between_hitches(const struct summary *summary)
{
    double count = summary->frame_time.count - fmax(summary->startup.frames - 1.0, 0);
    double time = count * NS_PER_S / summary->startup.fps_after;

    for (size_t i = 0; i < summary->hitches.count; i++)
        time -= summary->hitches.items[i].duration - summary->hitches.items[i].expected;
    /* An app that went on presenting through a hitch on screen lost no time to it. */
    double rate = fmin(count * NS_PER_S / fmax(time, 0), NS_PER_S / summary->frame_time.p50);
    return isfinite(rate) ? rate : NAN;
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
