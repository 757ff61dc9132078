/* The points of the plots over time and of the distributions. */
#include "report/report.h"

#include "base/support.h"
#include "report/sensor_lines.h"
#include "writers/json.h"

#include <stdlib.h>

#define SLICES 1000 /* about a pixel each */
#define HISTOGRAM_BINS 60
#define CURVE_POINTS_PER_NINE 12

/*
 * A line as a flat list of seconds and milliseconds. Each value holds from the point before it, as
 * a frame lasts from the present before its own. A null value lifts the pen.
 */
struct line {
    cJSON *points;
    const struct log *log;
    double slice;
    double last; /* where the pen is, or NAN */

    /* The frames that are gathered into the next two points. */
    struct point {
        double time, value;
    } lowest, highest;
    double slice_end;
};

static void add_point(struct line *line, double time, double value)
{
    cJSON_AddItemToArray(line->points,
                         cJSON_CreateNumber(round((time - line->log->origin) / 1000) / 1e6));
    cJSON_AddItemToArray(line->points, cJSON_CreateNumber(round(value / 1000) / 1000));
}

static void end_slice(struct line *line)
{
    bool rises = line->lowest.time < line->highest.time;
    struct point first = rises ? line->lowest : line->highest;
    struct point second = rises ? line->highest : line->lowest;

    if (isnan(line->slice_end))
        return;
    add_point(line, first.time, first.value);
    if (second.time != first.time)
        add_point(line, second.time, second.value);
    line->slice_end = NAN;
}

/* A frame or a gap that is wider than a slice is drawn as it is. Of the rest, the extremes are. */
static void add_frame(struct line *line, double begin, struct point end)
{
    bool is_wide = end.time - begin > line->slice, lifts = begin - line->last > line->slice;

    if (is_wide || lifts || !(end.time <= line->slice_end)) {
        end_slice(line);
        if (lifts)
            add_point(line, begin, NAN);
        if (is_wide && (lifts || isnan(line->last)))
            add_point(line, begin, end.value);
        line->lowest = line->highest = end;
        line->slice_end = is_wide ? end.time : end.time + line->slice;
    }
    if (end.value < line->lowest.value)
        line->lowest = end;
    if (end.value > line->highest.value)
        line->highest = end;
    line->last = end.time;
}

/* Every frame that overlaps the range. */
static void add_line(cJSON *points, const struct report_run *run, const struct metric *metric)
{
    const struct hitches *hitches = &run->summary.hitches;
    struct span span = hitches->span;

    if (!span.count)
        return;
    double last = span.frames[span.count - 1].present_begin, begin = NAN;
    double from = run->log.origin + run->log.from * NS_PER_S;
    double to = run->log.origin + run->log.to * NS_PER_S;
    double length = fmin(to, last + hitches->overdue) - fmax(from, span.frames[0].present_begin);
    struct line line = {points, &run->log, fmax(length, 0) / SLICES, NAN, .slice_end = NAN};

    for (size_t i = 0; i < span.count; i++) {
        const struct frame *frame = &span.frames[i];
        double value = metric->of(span, i), time = frame->present_begin;

        if (i == 0 || !frame->follows || idle_before(span, i) > 0)
            begin = time - ps_or_zero(frame_time(span, i));
        if (!isnan(value) && time >= from && begin <= to)
            add_frame(&line, begin, (struct point){time, value});
        /* A discarded frame leaves the one before it on screen, so it is no gap. */
        if (!isnan(value) || frame->status != PS_DISCARDED)
            begin = time;
    }
    if (metric == &metrics[METRIC_FRAME_TIME] && hitches->overdue > 0)
        add_frame(&line, last, (struct point){last + hitches->overdue, hitches->overdue});
    end_slice(&line);
}

void add_plots(cJSON *object, const struct report_run *run)
{
    cJSON *lines = cJSON_AddObjectToObject(object, "lines");

    for (const struct metric *metric = metrics; metric < metrics + METRIC_COUNT; metric++) {
        if (metric->plot)
            add_line(cJSON_AddArrayToObject(lines, metric->key), run, metric);
    }
    add_sensor_lines(lines, run);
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
static void add_distribution(cJSON *root, enum metric_id id, const struct report_run *runs,
                             size_t count)
{
    frame_metric *metric = metrics[id].of;
    double low = NAN, high = NAN;

    for (size_t i = 0; i < count; i++) {
        low = fmin(low, runs[i].summary.of[id].p1);
        high = fmax(high, runs[i].summary.of[id].p99);
    }
    if (isnan(low))
        return;
    double margin = fmax((high - low) / 4, fmax(fabs(high) / 50, 1000));
    low = low >= 0 ? fmax(0, low - margin) : low - margin;
    high += margin;

    cJSON *object = cJSON_AddObjectToObject(root, metrics[id].key);
    json_add_number(object, "low", low / NS_PER_MS);
    json_add_number(object, "high", high / NS_PER_MS);
    cJSON *each = cJSON_AddArrayToObject(object, "runs");
    for (size_t i = 0; i < count; i++) {
        cJSON *own = json_append_object(each), *shares = cJSON_AddArrayToObject(own, "percent");
        size_t counts[HISTOGRAM_BINS], total = runs[i].summary.of[id].count;

        histogram(runs[i].summary.span, metric, low, high, counts, HISTOGRAM_BINS);
        for (size_t bin = 0; total && bin < HISTOGRAM_BINS; bin++)
            cJSON_AddItemToArray(shares, cJSON_CreateNumber(100.0 * counts[bin] / total));
        add_curve(own, runs[i].summary.span, metric);
    }
}

void add_distributions(cJSON *view, const struct report *report)
{
    for (int id = 0; id < METRIC_COUNT; id++) {
        if (leads_plot(id))
            add_distribution(view, id, report->runs, report->count);
    }
}
