#include "analysis/low_latency.h"

#include <stdlib.h>

/* The layer's own least margins, before a refresh and before the GPU. */
#define REFRESH_MARGIN (1.5 * NS_PER_MS)
#define GPU_MARGIN (0.5 * NS_PER_MS)
/* It makes room for all but the rarest work, short of hitches. */
#define COVERED_SHARE 0.99
#define HITCH_REFRESHES 2
#define FEWEST_FRAMES 30

static double lateness(const struct frame *frame)
{
    return frame->present_begin + frame->latency - frame_get(frame, AIM);
}

/* A source may not report the refresh, but the closest two aims tell it. */
static double refresh_of(struct span span)
{
    double refresh = span.count ? frame_get(&span.frames[span.count - 1], REFRESH) : NAN;
    double closest = NAN;

    for (size_t i = 1; i < span.count && isnan(refresh); i++) {
        double gap = frame_get(&span.frames[i], AIM) - frame_get(&span.frames[i - 1], AIM);

        if (gap > 0 && fabs(lateness(&span.frames[i]) - lateness(&span.frames[i - 1])) < gap / 8)
            closest = fmin(closest, gap);
    }
    return isnan(refresh) ? closest : refresh;
}

static void count_refreshes(struct low_latency_effect *effect, struct span span)
{
    double refresh = refresh_of(span), missed = 0, time = 0;

    for (size_t i = 1; i < span.count; i++) {
        const struct frame *frame = &span.frames[i];
        double interval =
            frame->present_begin + frame->latency - frame[-1].present_begin - frame[-1].latency;

        if (!frame->follows || isnan(interval + lateness(frame)))
            continue;
        /* The frames behind a late one are as late, but leave no further refresh empty. */
        double own = fmin(lateness(frame) - fmax(lateness(frame - 1), 0), interval - refresh);
        missed += fmax(round(own / refresh), 0);
        time += interval;
    }
    effect->refreshes = time >= refresh ? round(time / refresh) : NAN;
    effect->missed = time >= refresh ? missed : NAN;
}

struct low_latency_effect low_latency_effect(struct span span)
{
    struct low_latency_effect effect = {0};

    for (const struct frame *frame = span.frames; frame < span.frames + span.count; frame++) {
        if (isnan(frame->latency + frame_get(frame, UNHELD)))
            continue;
        effect.frames++;
        effect.latency += frame->latency;
        effect.unheld += frame_get(frame, UNHELD);
    }
    if (!effect.frames)
        return (struct low_latency_effect){0, NAN, NAN, NAN, NAN};
    effect.latency /= (double)effect.frames;
    effect.unheld /= (double)effect.frames;
    count_refreshes(&effect, span);
    return effect;
}

/* From its present until the GPU had finished the frame before. */
static double gpu_queue_wait(struct span span, size_t index)
{
    double wait = index && span.frames[index].follows
                      ? ready_time(span, index - 1) - span.frames[index].present_begin
                      : NAN;

    return wait < 0 ? 0 : wait;
}

static double work_time(struct span span, size_t index)
{
    return app_time(span, index) + compile_time(span, index) + ps_or_zero(gpu_tail(span, index));
}

static double needless_time(struct span span, size_t index)
{
    return latency(span, index) - ps_or_zero(gpu_tail(span, index));
}

static double median(struct span span, frame_metric *metric, double *values)
{
    return percentile(values, collect(span, metric, values), 0.5);
}

static double reserve(struct span span, double refresh, double *values)
{
    /* A translation layer's presenting thread does not do the game's work. */
    if (span.machine && span.machine->is_translated)
        return 0;
    size_t count = collect(span, work_time, values), kept = 0;
    double usual = percentile(values, count, 0.5), sum = 0;

    for (size_t i = 0; i < count; i++) {
        if (values[i] <= usual + HITCH_REFRESHES * refresh)
            sum += values[kept++] = values[i];
    }
    return (percentile(values, kept, COVERED_SHARE) - sum / (double)kept) * 9 / 8;
}

double low_latency_prospect(const struct summary *summary)
{
    struct span span = summary->span;
    bool has_vsync =
        summary->present_mode == PS_MODE_FIFO || summary->present_mode == PS_MODE_FIFO_RELAXED;
    bool keeps_up =
        has_vsync &&
        (summary->bound == PS_BOUND_DISPLAY ||
         (summary->bound == PS_BOUND_LIMITER && summary->refresh_mode != PS_REFRESH_VARIABLE));

    if ((!keeps_up && summary->bound != PS_BOUND_GPU) || summary->latency.count < FEWEST_FRAMES ||
        summary->multipliers.presented > 1)
        return NAN;
    double *values = analysis_resize(NULL, span.count, sizeof(*values));
    if (!values)
        return NAN;
    double refresh = isnan(summary->refresh) ? summary->frame_time.p50 : summary->refresh;
    double gain = keeps_up ? median(span, needless_time, values) - REFRESH_MARGIN -
                                 reserve(span, refresh, values)
                           : median(span, gpu_queue_wait, values) - GPU_MARGIN;
    free(values);
    return gain;
}
