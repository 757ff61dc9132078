#include "analysis/summary.h"

#include "analysis/bound.h"
#include "analysis/startup.h"

#include <stdlib.h>
#include <string.h>

#define MOST_UNTIMED 0.01 /* of the frames, for GPU times to count as whole */

static const struct surroundings nothing;

static void mark_those_there(uint32_t *restrict marks, const int32_t *values, int count)
{
    for (int place = 0; place < count; place++)
        marks[place] |= (uint32_t)(values[place] ^ VALUE_ABSENT);
}

static uint64_t fields_in(struct span span)
{
    uint32_t usual[USUAL_FIELD_COUNT] = {0}, rare[FIELD_COUNT - USUAL_FIELD_COUNT] = {0};
    uint64_t found = 0;

    for (const struct frame *frame = span.frames; frame < span.frames + span.count; frame++) {
        mark_those_there(usual, frame->values, USUAL_FIELD_COUNT);
        if (frame->rare)
            mark_those_there(rare, frame->rare->values, FIELD_COUNT - USUAL_FIELD_COUNT);
    }
    for (int field = 0; field < FIELD_COUNT; field++) {
        if ((USUAL_FIELDS & FIELD_BIT(field) ? usual : rare)[place_of_field(field)])
            found |= FIELD_BIT(field);
    }
    return found;
}

static size_t collect_metric(const struct summary *summary, enum metric_id id, double *values)
{
    const struct metric *metric = &metrics[id];

    size_t count = metric->of ? collect(summary->span, metric->of, values)
                              : metric->collect(summary->span, values);

    if (summary->overdue > 0 &&
        (id == METRIC_FRAME_TIME || (id == METRIC_DISPLAY_INTERVAL && count)))
        values[count++] = summary->overdue;
    return count;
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
    double *times = analysis_resize(NULL, 2 * summary->span.count + 1, sizeof(*times));

    *gaps = (struct gaps){0};
    if (!times)
        return (struct rates){NAN, NAN, NAN};
    collect_metric(summary, displayed ? METRIC_DISPLAY_INTERVAL : METRIC_FRAME_TIME, times);
    struct rates rates = rates_of(summary, displayed, true, times, gaps);
    free(times);
    if (displayed && rates.mean > summary->rendered)
        rates.mean = summary->rendered;
    rates.mean *=
        fmax(displayed ? summary->multipliers.displayed : summary->multipliers.presented, 1);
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
        summary->latency_is_lower_bound |= has_lower_bound(frame);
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

static void measure_metrics(struct summary *summary, double *scratch)
{
    for (int id = 0; id < METRIC_COUNT; id++) {
        bool can_be = !metrics[id].needs || metrics[id].needs & summary->fields;

        summary->of[id] =
            distribution_of(scratch, can_be ? collect_metric(summary, id, scratch) : 0);
        if (id == METRIC_FRAME_TIME)
            summary->presented = rates_of(summary, false, false, scratch, &summary->present_gaps);
        if (id == METRIC_DISPLAY_INTERVAL)
            summary->displayed = rates_of(summary, true, false, scratch, &summary->display_gaps);
    }
}

static void measure_input(struct summary *summary)
{
    struct input_figures *input = &summary->input;
    struct span span = frames_if_any_has(summary, FIELD_BIT(INPUT) | FIELD_BIT(PRESS));
    size_t events = 0, marked_events = 0;

    input->error = NAN;
    for (size_t i = 0; i < span.count; i++) {
        const struct frame *frame = &span.frames[i];

        input->presses += !isnan(frame_get(frame, PRESS));
        if (isnan(frame_get(frame, INPUT)))
            continue;
        events++;
        marked_events += !isnan(marked_start(span, i));
        input->error = fmax(input->error, frame_get(frame, INPUT_ERROR));
    }
    input->is_marked = 2 * marked_events > events;
    span.count =
        summary->input_latency.count || summary->response_latency.count ? summary->span.count : 0;
    mean_budget(span, summary->response_latency.count ? response_time : input_time, input->budget);
}

static double idle_after(struct span span, double silence)
{
    double last = span.count ? span.frames[span.count - 1].present_begin : NAN;

    return idle_between(span, last, last + silence);
}

/* An app is always between two frames when it is ended, so only a long silence is a frame. */
static double overdue_frame(struct span span, double silence, double *scratch)
{
    silence -= idle_after(span, silence);
    if (!span.count || !(silence > NEVER_EXCUSED))
        return 0;
    double usual = percentile(scratch, collect(span, frame_time, scratch), 0.5);
    return silence < PS_HITCH_FACTOR_OFF_GRID * usual ? 0 : silence;
}

/* Only as much as the search for hitches needs. */
static void measure_intervals(struct summary *summary, double silence, double *scratch)
{
    summary->overdue = overdue_frame(summary->span, silence, scratch);
    summary->frame_time =
        distribution_of(scratch, collect_metric(summary, METRIC_FRAME_TIME, scratch));
    summary->display_interval =
        distribution_of(scratch, collect_metric(summary, METRIC_DISPLAY_INTERVAL, scratch));
    for (size_t i = 0; i < summary->span.count; i++)
        summary->statuses[summary->span.frames[i].status]++;
}

/* A few display times among many unknown frames would hide most of the run. */
static bool can_follow_display(const struct summary *summary)
{
    return summary->display_interval.count > 0 &&
           summary->statuses[PS_UNKNOWN] < summary->span.count / 2;
}

/* A hitch can reach beyond a range, or hold all of it, so the frames around it are searched too. */
static void seek_hitches(struct summary *summary, const struct surroundings *surroundings,
                         double *scratch)
{
    struct summary around = {.span = with_frames_around(summary->span, surroundings)};
    const struct summary *all = around.span.count > summary->span.count ? &around : summary;
    bool has_interval = summary->span.count > summary->statuses[PS_DISCARDED] + 1;

    if (all == &around)
        measure_intervals(&around, surroundings->silence, scratch);
    summary->follows_display = around.follows_display =
        can_follow_display(has_interval ? summary : all);
    summary->hitches.span = all->span;
    if (shows_nothing(all))
        return;
    summary->hitches = find_hitches(&(struct hitch_search){
        .span = all->span,
        .surroundings = surroundings,
        .displayed = summary->follows_display,
        .has_unseen = all->display_interval.count - (all->overdue > 0) + 1 <
                      all->span.count - all->statuses[PS_DISCARDED],
        .intervals = low_intervals(all),
        .intervals_in_range = low_intervals(summary),
        .median_display_interval = all->display_interval.p50,
        .overdue = all->overdue,
    });
    summary->rhythm = find_rhythm(&summary->hitches);
}

/* Last, since all that comes before goes by the game's own frames. */
static void count_generated(struct summary *summary)
{
    summary->rendered = isnan(summary->multipliers.presented) ? NAN : summary->presented.mean;
    summary->presented.mean *= fmax(summary->multipliers.presented, 1);
    summary->displayed.mean *= fmax(summary->multipliers.displayed, 1);
}

void summary_init_within(struct summary *summary, struct span span,
                         const struct surroundings *surroundings, double lost,
                         enum low_method method)
{
    double *room = analysis_resize(NULL, with_frames_around(span, surroundings).count + 1,
                                   sizeof(*room)),
           no_room;
    double *scratch = room ? room : &no_room;

    span.count = room ? span.count : 0;
    surroundings = room ? surroundings : &nothing;
    *summary = (struct summary){
        .span = span, .fields = fields_in(span), .lost = lost, .low_method = method};
    summary->duration = summary->refresh = summary->pacing_period = summary->clock_error = NAN;
    summary->overdue = overdue_frame(span, surroundings->silence, scratch);
    if (span.count) {
        const struct frame *last = &span.frames[span.count - 1];

        summary->duration = fmax(0, last->present_begin - span.frames[0].present_begin) +
                            idle_after(span, surroundings->silence) + summary->overdue;
        summary->idle = idle_parts(span.machine, span.frames[0].present_begin,
                                   last->present_begin + surroundings->silence);
        summary->refresh = frame_get(last, REFRESH);
        summary->pacing_period = frame_get(last, PACING_PERIOD);
        summary->refresh_mode = last->refresh_mode;
        summary->present_mode = last->present_mode;
    }
    measure_metrics(summary, scratch);
    measure_input(summary);
    count_frames(summary);
    mean_budget(span, NULL, summary->budget);
    seek_hitches(summary, surroundings, scratch);
    tell_startup_apart(summary);
    summary->usage = measure_usage(span);
    summary->multipliers = multipliers_of(frames_if_any_has(summary, FIELD_BIT(GENERATED)));
    summary->bound = find_bound(summary, scratch);
    /* The slow intervals that gaps add would outweigh the few that were measured. */
    if (summary->latency_is_lower_bound || !is_telling(summary, METRIC_DISPLAY_INTERVAL))
        summary->displayed.mean = NAN;
    count_generated(summary);
    free(room);
}

void summary_init(struct summary *summary, struct span span, double lost, enum low_method method)
{
    summary_init_within(summary, span, &nothing, lost, method);
}

void summary_finish(struct summary *summary)
{
    free(summary->hitches.items);
}

bool is_estimate(const struct summary *summary, enum metric_id id)
{
    return metrics[id].ends_at_display && summary->latency_is_estimate &&
           !summary->latency_is_lower_bound;
}

/* Among mostly unknown frames, the few that follow one another on screen are no fair sample. */
bool is_telling(const struct summary *summary, enum metric_id id)
{
    return (id != METRIC_DISPLAY_INTERVAL && id != METRIC_ANIMATION_ERROR) ||
           2 * summary->statuses[PS_UNKNOWN] <= summary->span.count;
}

bool is_lower_bound(const struct summary *summary, enum metric_id id)
{
    return (metrics[id].ends_at_display && summary->latency_is_lower_bound) ||
           (id == METRIC_GPU_TIME && summary->gpu_is_partial) ||
           (id == METRIC_INPUT_LATENCY && !summary->input.is_marked);
}

bool shows_nothing(const struct summary *summary)
{
    return summary->statuses[PS_DISPLAYED] == 0 &&
           summary->statuses[PS_DISCARDED] > summary->statuses[PS_UNKNOWN];
}

const struct rates *followed_rates(const struct summary *summary)
{
    /* An app's presents are no lows when none of them was shown. */
    return summary->follows_display || shows_nothing(summary) ? &summary->displayed
                                                              : &summary->presented;
}

const struct gaps *followed_gaps(const struct summary *summary)
{
    return summary->follows_display ? &summary->display_gaps : &summary->present_gaps;
}

double rate_between_hitches(const struct summary *summary)
{
    double count = summary->frame_time.count - fmax(summary->startup.frames - 1.0, 0);
    double time = count * NS_PER_S / summary->startup.fps_after - summary->hitches.lost_within;

    /* An app that went on presenting through a hitch on screen lost no time to it. */
    double rate = fmin(count * NS_PER_S / fmax(time, 0), NS_PER_S / summary->frame_time.p50);
    return isfinite(rate) ? rate : NAN;
}

size_t low_intervals(const struct summary *summary)
{
    return (summary->follows_display ? summary->display_interval : summary->frame_time).count;
}

size_t hitches_of(const struct summary *summary, enum ps_cause cause)
{
    size_t count = 0;

    for (size_t i = 0; i < summary->hitches.count; i++)
        count += summary->hitches.items[i].cause == cause;
    return count;
}

size_t slow_frames_of(const struct summary *summary, enum ps_cause cause)
{
    size_t count = 0;

    for (size_t i = 0; i < summary->hitches.count; i++)
        count += summary->hitches.items[i].frames_by_cause[cause];
    return count;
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
