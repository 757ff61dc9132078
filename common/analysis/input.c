#include "analysis/input.h"

static double get(struct span span, size_t index, enum field field)
{
    return frame_get(&span.frames[index], field);
}

/* The first or the last value among a frame and the discarded ones right before it. */
static double carried(struct span span, size_t index, enum field field, bool wants_last)
{
    if (span.frames[index].status == PS_DISCARDED)
        return NAN;

    double value = get(span, index, field);
    for (; index > 0 && span.frames[index].follows && span.frames[index - 1].status == PS_DISCARDED;
         index--) {
        double earlier = get(span, index - 1, field);

        if (isnan(value) || (!wants_last && earlier < value))
            value = earlier;
    }
    return value;
}

double input_time(struct span span, size_t index)
{
    return carried(span, index, INPUT, false);
}

double response_time(struct span span, size_t index)
{
    return carried(span, index, RESPONSE_TO, false);
}

static double input_to_present(struct span span, size_t index)
{
    return span.frames[index].present_begin - input_time(span, index);
}

static double response_to_present(struct span span, size_t index)
{
    return span.frames[index].present_begin - response_time(span, index);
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
    return span.frames[index].present_begin - marked_start(span, index) + latency(span, index);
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

static double simulation_time(struct span span, size_t index)
{
    return between(span, index, SIMULATION_BEGIN, SIMULATION_END);
}

static double submit_time(struct span span, size_t index)
{
    return between(span, index, SUBMIT_BEGIN, SUBMIT_END);
}

/* The two often run on different threads. Time in which both did counts once. */
static double marked_cpu_time(struct span span, size_t index)
{
    double overlap = fmin(get(span, index, SIMULATION_END), get(span, index, SUBMIT_END)) -
                     fmax(get(span, index, SIMULATION_BEGIN), get(span, index, SUBMIT_BEGIN));

    return simulation_time(span, index) + submit_time(span, index) - fmax(overlap, 0);
}

/* Most logs have none of this, and so are not gone through for each figure. */
static struct distribution measure(struct span span, bool is_wanted, frame_metric *metric,
                                   double *scratch)
{
    return distribution_of(scratch, is_wanted ? collect(span, metric, scratch) : 0);
}

struct input_figures measure_input(struct span span, double *scratch)
{
    struct input_figures input = {.error = NAN};
    size_t events = 0, marked_events = 0, answers = 0, marked = 0;

    for (size_t i = 0; i < span.count; i++) {
        bool has_event = !isnan(get(span, i, INPUT)), has_marker = !isnan(marked_start(span, i));

        events += has_event;
        marked_events += has_event && has_marker;
        marked += has_marker || !isnan(get(span, i, SUBMIT_BEGIN));
        answers += !isnan(get(span, i, RESPONSE_TO));
        input.presses += !isnan(get(span, i, PRESS));
        if (has_event)
            input.error = fmax(input.error, get(span, i, INPUT_ERROR));
    }
    input.is_marked = 2 * marked_events > events;
    input.latency = measure(span, events, input_latency, scratch);
    input.to_present = measure(span, events, input_to_present, scratch);
    input.response_latency = measure(span, answers, response_latency, scratch);
    input.response_to_present = measure(span, answers, response_to_present, scratch);
    input.simulation_latency = measure(span, marked, simulation_latency, scratch);
    input.simulation_time = measure(span, marked, simulation_time, scratch);
    input.submit_time = measure(span, marked, submit_time, scratch);
    input.marked_cpu_time = measure(span, marked, marked_cpu_time, scratch);

    span.count = input.latency.count || input.response_latency.count ? span.count : 0;
    mean_budget(span, input.response_latency.count ? response_time : input_time, input.budget);
    return input;
}
