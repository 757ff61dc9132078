#include "analysis/metrics.h"

#include "analysis/idle.h"
#include "analysis/statistics.h"
#include "analysis/table.h"

/* Beyond half a refresh, for the clocks' error; also all the slack where no refresh is known. */
#define TARGET_SLACK (1 * NS_PER_MS)
/* An app that idles for longer after an event has drawn nothing for it. */
#define LONGEST_WAIT_TO_ANSWER (50 * NS_PER_MS)

static double get(struct span span, size_t index, enum field field)
{
    return frame_get(&span.frames[index], field);
}

/* Unlike fmax(value, 0), this keeps a missing value missing. */
static double not_negative(double value)
{
    return value < 0 ? 0 : value;
}

static bool has_previous(struct span span, size_t index)
{
    return index > 0 && span.frames[index].follows;
}

static double previous_end(struct span span, size_t index)
{
    return has_previous(span, index) ? get(span, index - 1, PRESENT_END) : NAN;
}

ptrdiff_t previous_displayed(struct span span, size_t index)
{
    while (has_previous(span, index)) {
        if (span.frames[--index].status != PS_DISCARDED)
            return isnan(display_time(span, index)) ? -1 : (ptrdiff_t)index;
    }
    return -1;
}

double cpu_start(struct span span, size_t index)
{
    return previous_end(span, index) + ps_or_zero(get(span, index, HELD)) -
           ps_or_zero(get(span, index, LATE_HELD));
}

double call_time(struct span span, size_t index)
{
    return span.frames[index].present_begin - ps_or_zero(get(span, index, LATE_HELD));
}

double marked_start(struct span span, size_t index)
{
    double begin = get(span, index, SIMULATION_BEGIN);

    return isnan(begin) ? get(span, index, INPUT_SAMPLE) : begin;
}

double ready_time(struct span span, size_t index)
{
    /* With untimed batches, the GPU may have gone on after the last timed one. */
    double gpu_end = get(span, index, GPU_UNTIMED) > 0 ? NAN : get(span, index, GPU_END);

    return fmax(get(span, index, QUEUE_END), gpu_end);
}

double display_time(struct span span, size_t index)
{
    const struct frame *frame = &span.frames[index];

    if (frame->status != PS_DISPLAYED || frame->stage == PS_STAGE_WAIT_END ||
        has_lower_bound(frame))
        return NAN;
    return frame->present_begin + frame->latency;
}

double latency(struct span span, size_t index)
{
    const struct frame *frame = &span.frames[index];
    double shown = frame->present_begin + frame->latency;

    return may_idle(span) && idle_parts(span.machine, frame->present_begin, shown).hidden > 0
               ? NAN
               : frame->latency + ps_or_zero(get(span, index, LATE_HELD));
}

double frame_time(struct span span, size_t index)
{
    if (!has_previous(span, index))
        return get(span, index, GIVEN_FRAME_TIME);
    return without_idle(span.frames[index].present_begin - span.frames[index - 1].present_begin,
                        idle_before(span, index));
}

/* A frame that is shown late is a hitch, even if the app awaited that in its event loop. */
static double idle_on_screen(struct span span, size_t before, size_t index)
{
    if (!may_idle(span))
        return 0;
    return idle_parts(span.machine, display_time(span, before), display_time(span, index)).hidden +
           idle_parts(span.machine, span.frames[before].present_begin,
                      span.frames[index].present_begin)
               .waiting;
}

double display_interval(struct span span, size_t index)
{
    double shown = display_time(span, index);
    ptrdiff_t before = isnan(shown) ? -1 : previous_displayed(span, index);
    double interval = before < 0 ? NAN : shown - display_time(span, before);

    /* A new swapchain's first image can overtake its predecessor's last. */
    return interval >= 0 ? without_idle(interval, idle_on_screen(span, before, index)) : NAN;
}

double animation_error(struct span span, size_t index)
{
    double interval = display_interval(span, index);

    if (isnan(interval))
        return NAN;
    size_t before = previous_displayed(span, index);
    if (idle_on_screen(span, before, index) > 0)
        return NAN;
    /* Where only one of the two is marked, the other is a generated frame, or its marker is lost.
     */
    bool is_marked = !isnan(marked_start(span, index)) || !isnan(marked_start(span, before));
    frame_metric *start = is_marked ? marked_start : cpu_start;

    return start(span, index) - start(span, before) - interval;
}

double animation_error_size(struct span span, size_t index)
{
    return fabs(animation_error(span, index));
}

double target_error(struct span span, size_t index)
{
    return display_time(span, index) - get(span, index, TARGET);
}

/* After a long frame the layer starts its targets afresh, so that frame seems to meet its own. */
static double slot_overrun(struct span span, size_t index)
{
    const struct frame *frame = &span.frames[index];
    double period = frame_get(frame, PACING_PERIOD);

    /* The slots are those of single presents. */
    if (frame_get(frame, GENERATED) > 0 || idle_before(span, index) > 0)
        return NAN;

    if (index == 0 || !frame->follows || isnan(frame_get(frame, TARGET)) ||
        isnan(frame_get(frame - 1, TARGET)) || frame_get(frame - 1, PACING_PERIOD) != period)
        return NAN;
    return call_time(span, index) - fmax(frame_get(frame - 1, TARGET), frame[-1].present_begin) -
           period;
}

static double logged_target_overrun(struct span span, size_t index)
{
    const struct frame *frame = &span.frames[index];
    double target = frame_get(frame, TARGET);

    if (frame->paced_by_sleep || isnan(target))
        return call_time(span, index) - target;
    if (frame->status == PS_DISCARDED)
        return INFINITY;
    return target_error(span, index) - ps_or_zero(frame_get(frame, REFRESH)) / 2 - TARGET_SLACK;
}

double target_overrun(struct span span, size_t index)
{
    double slot = slot_overrun(span, index);

    return slot > TARGET_SLACK ? slot : logged_target_overrun(span, index);
}

double in_refreshes(const struct frame *frame, double time)
{
    return frame->refresh_mode == PS_REFRESH_VARIABLE ? NAN : time / frame_get(frame, REFRESH);
}

double refreshes(struct span span, size_t index)
{
    return in_refreshes(&span.frames[index], display_interval(span, index));
}

/* An app may acquire early or on another thread; only the part between its presents counts. */
static double acquire_time(struct span span, size_t index)
{
    double begin = get(span, index, ACQUIRE_BEGIN), end = get(span, index, ACQUIRE_END);

    if (isnan(begin) || isnan(end))
        return 0;
    return not_negative(end - fmax(begin, previous_end(span, index)));
}

double app_time(struct span span, size_t index)
{
    return not_negative(frame_time(span, index) - blocked_time(span, index) -
                        held_time(span, index) - sync_time(span, index) -
                        compile_time(span, index));
}

double compile_time(struct span span, size_t index)
{
    return ps_or_zero(get(span, index, COMPILE));
}

double sync_time(struct span span, size_t index)
{
    return ps_or_zero(get(span, index, SYNC));
}

double blocked_time(struct span span, size_t index)
{
    if (!has_previous(span, index))
        return NAN;
    double from = span.frames[index - 1].present_begin;
    double blocked = previous_end(span, index) - from + acquire_time(span, index) +
                     ps_or_zero(get(span, index, PRESENT_WAIT));

    if (!may_idle(span))
        return blocked;
    return not_negative(blocked -
                        idle_parts(span.machine, from, span.frames[index].present_begin).hidden);
}

double held_time(struct span span, size_t index)
{
    return ps_or_zero(get(span, index, HELD)) + ps_or_zero(get(span, index, WAIT_HELD));
}

double held_if_any(struct span span, size_t index)
{
    const struct frame *frame = &span.frames[index];

    return isnan(frame_get(frame, HELD)) && isnan(frame_get(frame, WAIT_HELD))
               ? NAN
               : held_time(span, index);
}

double gpu_busy(struct span span, size_t index)
{
    return get(span, index, GPU_BUSY);
}

double whole_gpu_busy(struct span span, size_t index)
{
    return get(span, index, GPU_UNTIMED) > 0 ? NAN : gpu_busy(span, index);
}

double gpu_tail(struct span span, size_t index)
{
    double free_from = has_previous(span, index) ? ready_time(span, index - 1) : NAN;

    return not_negative(ready_time(span, index) -
                        fmax(span.frames[index].present_begin, free_from));
}

double ready_wait(struct span span, size_t index)
{
    double ready = ready_time(span, index), presented = span.frames[index].present_begin;

    return display_time(span, index) - (ready < presented ? presented : ready);
}

/* The first or the last value among a frame and the discarded ones right before it. */
static double carried(struct span span, size_t index, enum field field, bool wants_last)
{
    if (span.frames[index].status == PS_DISCARDED)
        return NAN;

    double value = get(span, index, field), presented = span.frames[index].present_begin;
    for (; index > 0 && span.frames[index].follows && span.frames[index - 1].status == PS_DISCARDED;
         index--) {
        double earlier = get(span, index - 1, field);

        if (isnan(value) || (!wants_last && earlier < value))
            value = earlier;
    }
    return idle_between(span, value, presented) > LONGEST_WAIT_TO_ANSWER ? NAN : value;
}

double input_time(struct span span, size_t index)
{
    double earliest = carried(span, index, INPUT, false);

    /* Where that one drew nothing, the latest may be the one that woke the app. */
    return isnan(earliest) && may_idle(span) ? carried(span, index, LAST_INPUT, true) : earliest;
}

double response_time(struct span span, size_t index)
{
    return carried(span, index, RESPONSE_TO, false);
}

double input_to_present(struct span span, size_t index)
{
    return call_time(span, index) - input_time(span, index);
}

double response_to_present(struct span span, size_t index)
{
    return call_time(span, index) - response_time(span, index);
}

double input_latency(struct span span, size_t index)
{
    return input_to_present(span, index) + latency(span, index);
}

double response_latency(struct span span, size_t index)
{
    return response_to_present(span, index) + latency(span, index);
}

double simulation_latency(struct span span, size_t index)
{
    return call_time(span, index) - marked_start(span, index) + latency(span, index);
}

double all_input_to_photon(struct span span, size_t index)
{
    return display_time(span, index) - carried(span, index, LAST_INPUT, true);
}

double click_to_photon(struct span span, size_t index)
{
    return display_time(span, index) - carried(span, index, CLICK, true);
}

static double between(struct span span, size_t index, enum field begin, enum field end)
{
    double time = get(span, index, end) - get(span, index, begin);

    return time >= 0 ? time : NAN;
}

double simulation_time(struct span span, size_t index)
{
    return between(span, index, SIMULATION_BEGIN, SIMULATION_END);
}

double submit_time(struct span span, size_t index)
{
    return between(span, index, SUBMIT_BEGIN, SUBMIT_END);
}

/* The two often run on different threads. Time in which both did counts once. */
double marked_time(struct span span, size_t index)
{
    double overlap = fmin(get(span, index, SIMULATION_END), get(span, index, SUBMIT_END)) -
                     fmax(get(span, index, SIMULATION_BEGIN), get(span, index, SUBMIT_BEGIN));

    return simulation_time(span, index) + submit_time(span, index) - fmax(overlap, 0);
}

size_t collect(struct span span, frame_metric *metric, double *values)
{
    size_t count = 0;

    /* With span.count in the test, GCC stores it anew for each call, which stalls the next load. */
    for (size_t i = 0, end = span.count; i < end; i++) {
        double value = metric(span, i);

        if (!isnan(value))
            values[count++] = value;
    }
    return count;
}

size_t collect_queue_depths(struct span span, double *values)
{
    size_t count = 0, oldest = 0, waiting = 0;

    for (size_t i = 0; i < span.count; i++) {
        const struct frame *frame = &span.frames[i];

        if (isnan(frame->latency))
            continue;
        for (; oldest < i; oldest++) {
            const struct frame *old = &span.frames[oldest];

            if (old->present_begin + old->latency > frame->present_begin)
                break;
            waiting -= !isnan(old->latency);
        }
        waiting++;
        if (!has_lower_bound(frame))
            values[count++] = waiting;
    }
    return count;
}

static double slot_error(struct span span, size_t index)
{
    return span.frames[index].paced_by_sleep ? target_error(span, index) : NAN;
}

/* Sleeping aims at no display time, so its error is the spread about the usual delay. */
size_t collect_target_errors(struct span span, double *values)
{
    size_t count = collect(span, slot_error, values);
    double usual_delay = percentile(values, count, 0.5);

    count = 0;
    for (size_t i = 0; i < span.count; i++) {
        values[count] = target_error(span, i) - (span.frames[i].paced_by_sleep ? usual_delay : 0);
        count += !isnan(values[count]);
    }
    return count;
}

#define METRIC_ROW(id, member, ...) [METRIC_##id] = {.key = __VA_ARGS__},
const struct metric metrics[METRIC_COUNT] = {METRICS_AND_FIGURES(METRIC_ROW, NO_ROW, NO_ROW)};
