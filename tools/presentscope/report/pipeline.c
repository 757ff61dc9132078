/* A few frames as steps in time. Each step is as long as the metric that a hitch's evidence cites.
 */
#include "report/report.h"

#include "base/support.h"
#include "writers/json.h"

#define FRAMES_BEFORE 3
#define FRAMES_AFTER 2

struct pipeline {
    const struct summary *summary;
    struct span span;
    double zero;
    frame_metric *gpu_time; /* the one that the evidence cites, if it cites one */
};

/* Returns where the next step starts. */
static double add_step(cJSON *steps, const struct pipeline *pipeline, const char *kind,
                       double begin, double length)
{
    if (!(length > 0) || isnan(begin))
        return begin;
    cJSON *step = json_append_object(steps);
    json_add_text(step, "kind", kind);
    json_add_number(step, "begin", (begin - pipeline->zero) / NS_PER_MS);
    json_add_number(step, "ms", length / NS_PER_MS);
    return begin + length;
}

/* The log has the length of holds, waits and compiles but not their place, which is a guess. */
static void add_app_steps(cJSON *steps, const struct pipeline *pipeline, size_t index)
{
    struct span span = pipeline->span;
    const struct frame *frame = &span.frames[index];

    if (isnan(frame_time(span, index)))
        return;
    double at = frame->present_begin - frame_time(span, index), cpu = app_time(span, index);
    if (isnan(cpu) || !frame->follows) {
        add_step(steps, pipeline, "frame", at, frame_time(span, index));
        return;
    }
    double in_present = frame_get(&frame[-1], PRESENT_END) - at;
    at = add_step(steps, pipeline, "blocked", at, in_present);
    double held_late = fmax(frame_get(frame, LATE_HELD), 0);
    at = add_step(steps, pipeline, "held", at, held_time(span, index) - held_late);

    double before_acquire = fmin(fmax(frame_get(frame, ACQUIRE_BEGIN) - at, 0), cpu);
    at = add_step(steps, pipeline, "cpu", at, before_acquire);
    at = add_step(steps, pipeline, "blocked", at, blocked_time(span, index) - in_present);
    at = add_step(steps, pipeline, "cpu", at, cpu - before_acquire);
    at = add_step(steps, pipeline, "sync", at, sync_time(span, index));
    at = add_step(steps, pipeline, "compile", at, compile_time(span, index));
    add_step(steps, pipeline, "held", at, held_late);
}

static double time_on_screen(struct span span, size_t index)
{
    size_t next = index + 1;

    while (next < span.count && span.frames[next].status == PS_DISCARDED)
        next++;
    if (next == span.count || previous_displayed(span, next) != (ptrdiff_t)index)
        return NAN;
    return display_interval(span, next);
}

static void add_image_steps(cJSON *steps, const struct pipeline *pipeline, size_t index)
{
    struct span span = pipeline->span;
    double begin = span.frames[index].present_begin;
    double shown = call_time(span, index) + latency(span, index);
    double ready = ready_time(span, index), gpu = pipeline->gpu_time(span, index);

    if (isnan(gpu))
        gpu = gpu_tail(span, index);
    if (isnan(ready)) {
        add_step(steps, pipeline, "gpu_and_queue", begin, shown - begin);
        add_step(steps, pipeline, "gpu", frame_get(&span.frames[index], GPU_BEGIN), gpu);
    } else {
        add_step(steps, pipeline, "gpu_wait", begin, ready - gpu - begin);
        add_step(steps, pipeline, "gpu", ready - gpu, gpu);
        add_step(steps, pipeline, "queue", fmax(ready, begin), shown - fmax(ready, begin));
    }
    add_step(steps, pipeline, "screen", shown, time_on_screen(span, index));
}

/* The frames around `first` and `last`. Those far between are left out. */
static void add_pipeline(cJSON *object, const struct pipeline *pipeline, size_t first, size_t last)
{
    const struct summary *summary = pipeline->summary;
    struct span span = pipeline->span;
    cJSON *frames = cJSON_AddArrayToObject(object, "frames");

    for (size_t i = first > FRAMES_BEFORE ? first - FRAMES_BEFORE : 0;
         i < span.count && i <= last + FRAMES_AFTER; i++) {
        if (i > first + FRAMES_AFTER && i + 1 < last)
            continue;
        if (i == first)
            json_add_number(object, "culprit", cJSON_GetArraySize(frames));

        cJSON *frame = json_append_object(frames), *steps = cJSON_AddArrayToObject(frame, "steps");
        json_add_number(frame, "frame", frame_get(&span.frames[i], FRAME_NUMBER));
        json_add_text(frame, "status", ps_status_names[span.frames[i].status]);
        json_add_number(frame, "frame_time_ms", frame_time(span, i) / NS_PER_MS);
        add_app_steps(steps, pipeline, i);
        add_image_steps(steps, pipeline, i);
    }
    if (summary->refresh_counts[REFRESHES_BETWEEN] < summary->display_interval.count / 2 &&
        span.frames[last].refresh_mode != PS_REFRESH_VARIABLE)
        json_add_number(object, "refresh_ms", frame_get(&span.frames[last], REFRESH) / NS_PER_MS);
}

void add_hitch_pipeline(cJSON *object, const struct summary *summary, const struct hitch *hitch)
{
    struct pipeline pipeline = {summary, summary->hitches.span, hitch->longest_begin,
                                whole_gpu_busy};

    if (hitch->evidence == EVIDENCE_GPU_TIME)
        pipeline.gpu_time =
            hitch->measured == gpu_busy(pipeline.span, hitch->culprit) ? gpu_busy : gpu_tail;
    add_pipeline(object, &pipeline, hitch->culprit, hitch->index);
}

void add_middle_pipeline(cJSON *object, const struct summary *summary)
{
    struct span span = summary->span;
    size_t middle = span.count / 2;

    if (span.count == 0)
        return;
    while (summary->follows_display && middle + 1 < span.count && isnan(display_time(span, middle)))
        middle++;
    double zero = fmax(display_time(span, middle), span.frames[middle].present_begin);
    add_pipeline(cJSON_AddObjectToObject(object, "middle"),
                 &(struct pipeline){summary, span, zero, whole_gpu_busy}, middle, middle);
}
