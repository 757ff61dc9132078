#include "analysis/metrics.h"

/* Beyond half a refresh, for the clocks' error; also all the slack where no refresh is known. */
#define TARGET_SLACK (1 * NS_PER_MS)

static double get(struct span span, size_t index, enum field field)
{
    return frame_get(&span.frames[index], field);
}

static double or_zero(double value)
{
    return isnan(value) ? 0 : value;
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
    return previous_end(span, index) + or_zero(get(span, index, HELD)) -
           or_zero(get(span, index, LATE_HELD));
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

    if (frame->status != PS_DISPLAYED || frame->stage == PS_STAGE_WAIT_END)
        return NAN;
    return frame->present_begin + frame->latency;
}

double latency(struct span span, size_t index)
{
    return span.frames[index].latency;
}

double frame_time(struct span span, size_t index)
{
    if (!has_previous(span, index))
        return get(span, index, GIVEN_FRAME_TIME);
    return span.frames[index].present_begin - span.frames[index - 1].present_begin;
}

double display_interval(struct span span, size_t index)
{
    double shown = display_time(span, index);
    ptrdiff_t before = isnan(shown) ? -1 : previous_displayed(span, index);
    double interval = before < 0 ? NAN : shown - display_time(span, before);

    /* A new swapchain's first image can overtake its predecessor's last. */
    return interval >= 0 ? interval : NAN;
}

double animation_error(struct span span, size_t index)
{
    double interval = display_interval(span, index);

    if (isnan(interval))
        return NAN;
    size_t before = previous_displayed(span, index);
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

    if (index == 0 || !frame->follows || isnan(frame_get(frame, TARGET)) ||
        isnan(frame_get(frame - 1, TARGET)) || frame_get(frame - 1, PACING_PERIOD) != period)
        return NAN;
    return frame->present_begin - or_zero(frame_get(frame, LATE_HELD)) -
           fmax(frame_get(frame - 1, TARGET), frame[-1].present_begin) - period;
}

static double logged_target_overrun(struct span span, size_t index)
{
    const struct frame *frame = &span.frames[index];
    double target = frame_get(frame, TARGET);

    if (frame->paced_by_sleep || isnan(target))
        return frame->present_begin - or_zero(frame_get(frame, LATE_HELD)) - target;
    if (frame->status == PS_DISCARDED)
        return INFINITY;
    return target_error(span, index) - or_zero(frame_get(frame, REFRESH)) / 2 - TARGET_SLACK;
}

double target_overrun(struct span span, size_t index)
{
    double slot = slot_overrun(span, index);

    return slot > TARGET_SLACK ? slot : logged_target_overrun(span, index);
}

double refreshes(struct span span, size_t index)
{
    if (span.frames[index].refresh_mode == PS_REFRESH_VARIABLE)
        return NAN;
    return display_interval(span, index) / get(span, index, REFRESH);
}

/* An app may acquire early or on another thread; only the part between its presents counts. */
static double acquire_time(struct span span, size_t index)
{
    double begin = get(span, index, ACQUIRE_BEGIN), end = get(span, index, ACQUIRE_END);

    if (isnan(begin) || isnan(end))
        return 0;
    return not_negative(end - fmax(begin, previous_end(span, index)));
}

double cpu_time(struct span span, size_t index)
{
    return not_negative(frame_time(span, index) - blocked_time(span, index) -
                        held_time(span, index) - sync_time(span, index) -
                        compile_time(span, index));
}

double compile_time(struct span span, size_t index)
{
    return or_zero(get(span, index, COMPILE));
}

double sync_time(struct span span, size_t index)
{
    return or_zero(get(span, index, SYNC));
}

double blocked_time(struct span span, size_t index)
{
    if (!has_previous(span, index))
        return NAN;
    return previous_end(span, index) - span.frames[index - 1].present_begin +
           acquire_time(span, index) + or_zero(get(span, index, PRESENT_WAIT));
}

double held_time(struct span span, size_t index)
{
    return or_zero(get(span, index, HELD)) + or_zero(get(span, index, WAIT_HELD));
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

/* Walks from present to display. A mark out of order ends a part of no length. */
static void frame_budget(struct span span, size_t index, double ready,
                         double parts[BUDGET_PART_COUNT])
{
    const struct frame *frame = &span.frames[index];
    double at = frame->present_begin, shown = at + frame->latency;
    double left_queue = is_display_stage(frame->stage) ? frame_get(frame, DEQUEUED) : NAN;

    if (isnan(left_queue) && frame->stage == PS_STAGE_PIXEL_VISIBLE)
        left_queue = frame_get(frame, PIXEL_OUT);
    double queue_end = isnan(left_queue) ? shown : left_queue;
    const double ends[BUDGET_PART_COUNT] = {
        [BUDGET_GPU_WAIT] = isnan(ready) ? NAN : frame_get(frame, GPU_BEGIN),
        [BUDGET_GPU] = ready,
        [BUDGET_GPU_AND_QUEUE] = isnan(ready) ? queue_end : NAN,
        [BUDGET_QUEUE] = isnan(ready) ? NAN : queue_end,
        [BUDGET_SCANOUT] = isnan(left_queue) ? NAN : shown,
    };

    parts[BUDGET_INPUT] = parts[BUDGET_APP] = NAN;
    parts[BUDGET_CPU] = cpu_time(span, index) + compile_time(span, index);
    for (int part = BUDGET_CPU + 1; part < BUDGET_PART_COUNT; part++) {
        parts[part] = not_negative((ends[part] > shown ? shown : ends[part]) - at);
        at += or_zero(parts[part]);
    }
}

static bool most_have_ready_time(struct span span)
{
    size_t frames = 0, with = 0;

    for (size_t i = 0; i < span.count; i++) {
        frames += !isnan(latency(span, i));
        with += !isnan(latency(span, i) + ready_time(span, i));
    }
    return 2 * with > frames;
}

static void start_budget_at(struct span span, size_t index, double instant,
                            double parts[BUDGET_PART_COUNT])
{
    double presented = span.frames[index].present_begin, marked = marked_start(span, index);
    double start = fmin(fmax(isnan(marked) ? cpu_start(span, index) : marked, instant), presented);

    parts[BUDGET_INPUT] = start - instant;
    parts[BUDGET_APP] = presented - start;
    parts[BUDGET_CPU] = NAN;
}

void mean_budget(struct span span, frame_metric *since, double parts[BUDGET_PART_COUNT])
{
    double sums[BUDGET_PART_COUNT] = {0};
    size_t counts[BUDGET_PART_COUNT] = {0}, frames = 0;
    bool split = most_have_ready_time(span);

    for (size_t i = 0; i < span.count; i++) {
        double ready = split ? ready_time(span, i) : NAN;

        if (isnan(latency(span, i)) || (split && isnan(ready)) || (since && isnan(since(span, i))))
            continue;
        frames++;
        frame_budget(span, i, ready, parts);
        if (since)
            start_budget_at(span, i, since(span, i), parts);
        for (int part = 0; part < BUDGET_PART_COUNT; part++) {
            sums[part] += or_zero(parts[part]);
            counts[part] += !isnan(parts[part]);
        }
    }
    for (int part = 0; part < BUDGET_PART_COUNT; part++)
        parts[part] =
            counts[part] ? sums[part] / (part == BUDGET_CPU ? counts[part] : frames) : NAN;
}

size_t collect(struct span span, frame_metric *metric, double *values)
{
    size_t count = 0;

    for (size_t i = 0; i < span.count; i++) {
        values[count] = metric(span, i);
        count += !isnan(values[count]);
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
        values[count++] = ++waiting;
    }
    return count;
}
