#include "analysis/budget.h"

/* Walks from present to display. An instant out of order ends a part of no length. */
static void frame_budget(struct span span, size_t index, double ready,
                         double parts[BUDGET_PART_COUNT])
{
    const struct frame *frame = &span.frames[index];
    double at = call_time(span, index), shown = frame->present_begin + frame->latency;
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

    parts[BUDGET_INPUT] = parts[BUDGET_TO_PRESENT] = NAN;
    parts[BUDGET_APP] = app_time(span, index) + compile_time(span, index);
    for (int part = BUDGET_APP + 1; part < BUDGET_PART_COUNT; part++) {
        parts[part] = isnan(ends[part]) ? NAN : fmax(fmin(ends[part], shown) - at, 0);
        at += ps_or_zero(parts[part]);
    }
}

static bool most_have_ready_time(struct span span)
{
    size_t with = 0, without = 0;

    for (size_t i = 0; i < span.count && 2 * with <= span.count && 2 * without <= span.count; i++) {
        if (!isnan(latency(span, i)))
            ++*(isnan(ready_time(span, i)) ? &without : &with);
    }
    return with > without;
}

static void start_budget_at(struct span span, size_t index, double instant,
                            double parts[BUDGET_PART_COUNT])
{
    double presented = call_time(span, index), marked = marked_start(span, index);
    double start = fmin(fmax(isnan(marked) ? cpu_start(span, index) : marked, instant), presented);

    parts[BUDGET_INPUT] = start - instant;
    parts[BUDGET_TO_PRESENT] = presented - start;
    parts[BUDGET_APP] = NAN;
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
            sums[part] += ps_or_zero(parts[part]);
            counts[part] += !isnan(parts[part]);
        }
    }
    for (int part = 0; part < BUDGET_PART_COUNT; part++)
        parts[part] =
            counts[part] ? sums[part] / (part == BUDGET_APP ? counts[part] : frames) : NAN;
}
