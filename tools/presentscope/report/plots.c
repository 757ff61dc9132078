/* The points of the plots over time and of the distributions. */
#include "report/report.h"

#include "base/support.h"
#include "report/sensor_lines.h"
#include "writers/json.h"

#include <stdlib.h>

#define SLICES 1000 /* about a pixel each */
#define HISTOGRAM_BINS 60
#define CURVE_POINTS_PER_NINE 12

/* A line as a flat list of seconds and milliseconds; a null value lifts the pen. */
struct line {
    cJSON *points;
    const struct report_run *run;
    frame_metric *metric;
};

static void add_point(const struct line *line, size_t index, double value)
{
    double since = line->run->summary.span.frames[index].present_begin - line->run->log.origin;

    cJSON_AddItemToArray(line->points, cJSON_CreateNumber(round(since / 1000) / 1e6));
    cJSON_AddItemToArray(line->points, cJSON_CreateNumber(round(value / 1000) / 1000));
}

static void add_extremes(const struct line *line, size_t lowest, size_t highest)
{
    size_t first = lowest < highest ? lowest : highest, second = lowest + highest - first;

    add_point(line, first, line->metric(line->run->summary.span, first));
    if (second != first)
        add_point(line, second, line->metric(line->run->summary.span, second));
}

/* The lowest and highest frame of each slice, and each gap that is wider than a slice. */
static void add_line(const struct line *line)
{
    struct span span = line->run->summary.span;
    double slice = line->run->summary.duration / SLICES, slice_end = NAN, last = NAN;
    double low = NAN, high = NAN;
    size_t lowest = 0, highest = 0;
    bool gap = false;

    for (size_t i = 0; i < span.count; i++) {
        double value = line->metric(span, i), time = span.frames[i].present_begin;

        gap |= !span.frames[i].follows || (isnan(value) && span.frames[i].status != PS_DISCARDED);
        if (isnan(value))
            continue;
        if (!(time <= slice_end)) {
            if (!isnan(slice_end))
                add_extremes(line, lowest, highest);
            if (gap && time - last > slice)
                add_point(line, i, NAN);
            slice_end = time + slice;
            low = INFINITY;
            high = -INFINITY;
        }
        if (value < low) {
            low = value;
            lowest = i;
        }
        if (value > high) {
            high = value;
            highest = i;
        }
        last = time;
        gap = false;
    }
    if (!isnan(slice_end))
        add_extremes(line, lowest, highest);
}

void add_plots(cJSON *object, const struct report_run *run)
{
    cJSON *lines = cJSON_AddObjectToObject(object, "lines");

    for (const struct metric *metric = metrics; metric < metrics + METRIC_COUNT; metric++) {
        if (metric->plot)
            add_line(&(struct line){cJSON_AddArrayToObject(lines, metric->key), run, metric->of});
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
