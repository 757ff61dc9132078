#include "report/page.h"

#include "support.h"
#include "writers/json.h"
#include "writers/words.h"

#include <stdlib.h>
#include <string.h>

#define MOST_HITCHES 200
#define HISTOGRAM_BINS 60
#define CURVE_POINTS_PER_NINE 12
#define FRAMES_BEFORE 3
#define FRAMES_AFTER 2

static void add_step(cJSON *steps, const char *kind, double begin, double end, double zero)
{
    if (!(end > begin))
        return;
    cJSON *step = json_append_object(steps);
    json_add_text(step, "kind", kind);
    json_add_number(step, "begin", (begin - zero) / NS_PER_MS);
    json_add_number(step, "end", (end - zero) / NS_PER_MS);
}

static double replaced_at(struct span span, size_t index)
{
    size_t next = index + 1;

    if (isnan(display_time(span, index)))
        return NAN;
    while (next < span.count && span.frames[next].status == PS_DISCARDED)
        next++;
    return next < span.count ? display_time(span, index) + display_interval(span, next) : NAN;
}

/* The log has the length of holds, waits and compiles but not their place, which is a guess. */
static void add_frame(cJSON *frames, struct span span, size_t index, double zero)
{
    const struct frame *frame = &span.frames[index];
    double begin = frame->present_begin, start = cpu_start(span, index);
    double ready = ready_time(span, index), shown = begin + frame->latency;
    double compile_begin = begin - compile_time(span, index);
    cJSON *object = json_append_object(frames);

    json_add_number(object, "frame", frame_get(frame, FRAME_NUMBER));
    json_add_text(object, "status", ps_status_names[frame->status]);
    cJSON *steps = cJSON_AddArrayToObject(object, "steps");
    add_step(steps, "held", start - frame_get(frame, HELD), start, zero);
    add_step(steps, "cpu", start, begin, zero);
    add_step(steps, "blocked", frame_get(frame, ACQUIRE_BEGIN), frame_get(frame, ACQUIRE_END),
             zero);
    add_step(steps, "blocked", compile_begin - sync_time(span, index), compile_begin, zero);
    add_step(steps, "compile", compile_begin, begin, zero);
    add_step(steps, "blocked", begin, frame_get(frame, PRESENT_END), zero);
    if (isnan(ready)) {
        add_step(steps, "gpu_and_queue", begin, shown, zero);
    } else {
        double gpu_begin = frame_get(frame, GPU_BEGIN);

        add_step(steps, "gpu_wait", begin, gpu_begin, zero);
        add_step(steps, "gpu", isnan(gpu_begin) ? begin : gpu_begin, ready, zero);
        add_step(steps, "queue", fmax(ready, begin), shown, zero);
    }
    add_step(steps, "screen", shown, replaced_at(span, index), zero);
}

/* The frames around `first` and `last`, with times from `zero`. Those far between are left out. */
static void add_pipeline(cJSON *object, const struct summary *summary, size_t first, size_t last,
                         double zero)
{
    struct span span = summary->span;
    cJSON *frames = cJSON_AddArrayToObject(object, "frames");

    for (size_t i = first > FRAMES_BEFORE ? first - FRAMES_BEFORE : 0;
         i < span.count && i <= last + FRAMES_AFTER; i++) {
        if (i == first)
            json_add_number(object, "culprit", cJSON_GetArraySize(frames));
        if (i <= first + FRAMES_AFTER || i + 1 >= last)
            add_frame(frames, span, i, zero);
    }
    if (summary->refresh_counts[REFRESHES_BETWEEN] < summary->display_interval.count / 2 &&
        span.frames[last].refresh_mode != PS_REFRESH_VARIABLE)
        json_add_number(object, "refresh_ms", frame_get(&span.frames[last], REFRESH) / NS_PER_MS);
}

static void add_hitches(cJSON *object, const struct report_run *run)
{
    const struct summary *summary = &run->summary;
    const struct hitch *worst[MOST_HITCHES];
    size_t count = worst_hitches(summary, worst, LENGTH(worst));
    cJSON *list = cJSON_AddArrayToObject(object, "hitches");

    for (size_t i = 0; i < count; i++) {
        cJSON *hitch = json_of_hitch(&run->log, summary, worst[i]);

        json_add_text(hitch, "label", cause_names[worst[i]->cause].label);
        add_pipeline(hitch, summary, worst[i]->culprit, worst[i]->index, worst[i]->begin);
        cJSON_AddItemToArray(list, hitch);
    }

    size_t middle = summary->span.count / 2;
    while (summary->follows_display && middle + 1 < summary->span.count &&
           isnan(display_time(summary->span, middle)))
        middle++;
    if (middle < summary->span.count) {
        double shown = display_time(summary->span, middle);

        add_pipeline(cJSON_AddObjectToObject(object, "middle"), summary, middle, middle,
                     isnan(shown) ? summary->span.frames[middle].present_begin : shown);
    }
}

static const struct distribution *distribution(const struct report_run *run, frame_metric *metric)
{
    return metric == latency ? &run->summary.latency : &run->summary.frame_time;
}

/* Points for a curve on which 90%, 99% and 99.9% are evenly spaced, as far as the frames go. */
static void add_curve(cJSON *object, struct span span, frame_metric *metric)
{
    double *values = allocate(span.count, sizeof(*values));
    size_t count = collect(span, metric, values);
    cJSON *curve = cJSON_AddArrayToObject(object, "curve");
    double most = log10(fmax(count, 1));

    for (int i = 0; count && i - 1 < most * CURVE_POINTS_PER_NINE; i++) {
        double nines = fmin((double)i / CURVE_POINTS_PER_NINE, most);
        double share = nines == most ? 1 : 1 - pow(10, -nines);
        cJSON *point = json_append_object(curve);

        json_add_number(point, "nines", nines);
        json_add_number(point, "ms", percentile(values, count, share) / NS_PER_MS);
    }
    free(values);
}

/* The runs share their bins, which span the bulk of the frames; the curves show the tails. */
static void add_distributions(cJSON *root, const char *key, frame_metric *metric,
                              const struct report_run *runs, size_t count)
{
    double low = NAN, high = NAN;

    for (size_t i = 0; i < count; i++) {
        low = fmin(low, distribution(&runs[i], metric)->p1);
        high = fmax(high, distribution(&runs[i], metric)->p99);
    }
    if (isnan(low))
        return;
    double margin = fmax((high - low) / 4, fmax(fabs(high) / 50, 1000));
    low = low >= 0 ? fmax(0, low - margin) : low - margin;
    high += margin;

    cJSON *object = cJSON_AddObjectToObject(root, key);
    json_add_number(object, "low", low / NS_PER_MS);
    json_add_number(object, "high", high / NS_PER_MS);
    cJSON *each = cJSON_AddArrayToObject(object, "runs");
    for (size_t i = 0; i < count; i++) {
        cJSON *own = json_append_object(each), *shares = cJSON_AddArrayToObject(own, "percent");
        size_t counts[HISTOGRAM_BINS], total = distribution(&runs[i], metric)->count;

        histogram(runs[i].summary.span, metric, low, high, counts, HISTOGRAM_BINS);
        for (size_t bin = 0; total && bin < HISTOGRAM_BINS; bin++)
            cJSON_AddItemToArray(shares, cJSON_CreateNumber(100.0 * counts[bin] / total));
        add_curve(own, runs[i].summary.span, metric);
    }
}

static void add_run(cJSON *list, const struct report_run *run)
{
    const struct log *log = &run->log;
    cJSON *object = json_of_header(log);

    /* Reports get published, so the folder stays out. */
    json_add_text(object, "file", basename(log->name));
    json_add_text(object, "settings", log->settings);
    json_add_number(object, "started_ms", round(log->realtime / NS_PER_MS));
    json_add_number(object, "window_count", log->window_count);
    json_add_text(object, "stage", stage_labels[run->summary.stage]);
    if (run->window) {
        cJSON_AddItemToObject(object, "window", json_of_window(log, run->window, &run->summary));
    } else {
        struct sentence verdict = describe_verdict(&run->summary);
        json_add_text(cJSON_AddObjectToObject(object, "window"), "verdict", verdict.text);
    }
    add_hitches(object, run);
    cJSON_AddItemToArray(list, object);
}

cJSON *report_data(const struct report_run *runs, size_t count)
{
    cJSON *root = cJSON_CreateObject();

    json_add_text(root, "version", PRESENTSCOPE_VERSION);
    json_add_text(root, "simulated_notice", simulated_notice);
    cJSON *parts = cJSON_AddObjectToObject(root, "budget_parts");
    for (int part = 0; part < BUDGET_PART_COUNT; part++)
        json_add_text(parts, budget_names[part].key, budget_names[part].label);

    cJSON *list = cJSON_AddArrayToObject(root, "runs");
    for (size_t i = 0; i < count; i++)
        add_run(list, &runs[i]);
    add_distributions(root, "latency", latency, runs, count);
    add_distributions(root, "frame_time", frame_time, runs, count);
    return root;
}
