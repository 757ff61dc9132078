#include "report/sensor_lines.h"

#define SLICES 500
#define BUSIEST_THREAD PS_VALUE_COUNT

static double value_of(const struct ps_sample *sample, int sensor)
{
    return sensor == BUSIEST_THREAD ? busiest_percent(sample) : sample->values[sensor];
}

/* In the middle of the sample's span, as far as that lies among the frames. */
static void add_point(cJSON *points, const struct report_run *run, const struct ps_sample *sample,
                      int sensor)
{
    double first = run->summary.span.frames[0].present_begin;
    double from = fmax(sample->time - sample->values[PS_SPAN], first);
    double to = fmin(sample->time, first + run->summary.duration);

    cJSON_AddItemToArray(
        points, cJSON_CreateNumber(round(1e6 * log_second(&run->log, (from + to) / 2)) / 1e6));
    cJSON_AddItemToArray(points, cJSON_CreateNumber(round(10 * value_of(sample, sensor)) / 10));
}

/* The lowest and the highest of each slice. */
static void add_line(cJSON *points, const struct report_run *run, struct ps_samples samples,
                     int sensor)
{
    size_t step = samples.count / SLICES + 1;

    for (size_t start = 0; start < samples.count; start += step) {
        const struct ps_sample *lowest = NULL, *highest = NULL;

        for (size_t i = start; i < start + step && i < samples.count; i++) {
            double value = value_of(&samples.items[i], sensor);

            if (isfinite(value) && (!lowest || value < value_of(lowest, sensor)))
                lowest = &samples.items[i];
            if (isfinite(value) && (!highest || value > value_of(highest, sensor)))
                highest = &samples.items[i];
        }
        if (!lowest || !highest)
            continue;
        add_point(points, run, lowest < highest ? lowest : highest, sensor);
        if (lowest != highest)
            add_point(points, run, lowest < highest ? highest : lowest, sensor);
    }
}

void add_sensor_lines(cJSON *lines, const struct report_run *run)
{
    struct span span = run->summary.span;

    add_line(cJSON_AddArrayToObject(lines, "busiest_thread"), run, samples_during(span, PS_TALLY),
             BUSIEST_THREAD);
    for (int sensor = PS_FIRST_SENSOR; sensor < PS_VALUE_COUNT; sensor++)
        add_line(cJSON_AddArrayToObject(lines, ps_value_keys[sensor]), run,
                 samples_during(span, PS_READING), sensor);
}
