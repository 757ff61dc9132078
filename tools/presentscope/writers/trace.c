/*
 * Trace-event JSON, which Perfetto opens. Slices on one track must not
 * overlap, and frames in flight do, so each kind of slice has lanes and takes the first free one.
 */
#include "analysis/summary.h"
#include "base/support.h"
#include "writers/export.h"
#include "writers/json.h"
#include "writers/sensor_exports.h"
#include "writers/trace_events.h"
#include "writers/words.h"

#include <stdlib.h>

#define LANES 64
#define MOST_REFRESHES_DRAWN 8 /* for one frame; more repeats than that are one slice */

enum track {
    TRACK_HITCHES,
    TRACK_APP,
    TRACK_GPU,
    TRACK_IN_FLIGHT,
    TRACK_ON_SCREEN,
    TRACK_REFRESH,
    TRACK_INPUT,
    TRACK_MARKERS,
    TRACK_COUNT,
};

static const char *const track_names[] = {"Hitches",   "App",     "GPU",   "In flight",
                                          "On screen", "Refresh", "Input", "Markers"};

struct trace {
    FILE *out;
    size_t process;
    size_t window; /* from 1; or 0 if the log has no other */
    int lanes_used[TRACK_COUNT];
    double busy_until[TRACK_COUNT][LANES];
};

static void write_json(FILE *out, cJSON *json)
{
    char *text = cJSON_PrintUnformatted(json);

    fputs(text ? text : "{}", out);
    free(text);
    cJSON_Delete(json);
}

static size_t take_lane(struct trace *trace, enum track track, double begin, double end)
{
    int lane = 0;

    while (lane < LANES - 1 && lane < trace->lanes_used[track] &&
           trace->busy_until[track][lane] > begin)
        lane++;
    trace->busy_until[track][lane] = end;

    size_t id = FIRST_FRAME_TRACK + (trace->window * TRACK_COUNT + track) * LANES + lane;
    if (lane == trace->lanes_used[track]) {
        char name[48] = "";

        if (trace->window)
            append(name, sizeof(name), "Window %zu: ", trace->window);
        append(name, sizeof(name), "%s", track_names[track]);
        write_track_name(trace->out, trace->process, id, name);
        trace->lanes_used[track]++;
    }
    return id;
}

/* `name` is ours, never the log's. Takes `arguments`, which may be NULL. */
static void slice(struct trace *trace, enum track track, const char *name, double begin, double end,
                  cJSON *arguments)
{
    if (!(end >= begin)) {
        cJSON_Delete(arguments);
        return;
    }
    size_t lane = take_lane(trace, track, begin, end);
    fprintf(trace->out,
            ",\n{\"ph\":\"X\",\"pid\":%zu,\"tid\":%zu,\"name\":\"%s\",\"ts\":%.3f,\"dur\":%.3f",
            trace->process, lane, name, begin / NS_PER_US, (end - begin) / NS_PER_US);
    if (arguments) {
        fputs(",\"args\":", trace->out);
        write_json(trace->out, arguments);
    }
    fputc('}', trace->out);
}

/* Touching slices can overlap once a reader has rounded them, so these end a little early. */
static double just_before(double instant)
{
    return instant - NS_PER_US;
}

/* The frame before this one stayed on screen until now, for so many refreshes. */
static void write_display(struct trace *trace, struct span span, size_t index)
{
    double shown = display_time(span, index), interval = display_interval(span, index);
    double cycles = fmax(1, round(refreshes(span, index)));
    char name[48];

    if (isnan(interval))
        return;
    snprintf(name, sizeof(name), "frame %.0f",
             frame_get(&span.frames[previous_displayed(span, index)], FRAME_NUMBER));
    slice(trace, TRACK_ON_SCREEN, name, shown - interval, just_before(shown), NULL);

    int drawn = cycles <= MOST_REFRESHES_DRAWN ? (int)cycles : 1;
    for (int i = 0; i < drawn; i++) {
        double begin = round(shown - interval + i * interval / cycles);

        slice(trace, TRACK_REFRESH, i ? "repeat" : "refresh", begin,
              just_before(begin + round(interval / cycles)), NULL);
    }
    if (drawn < cycles) {
        snprintf(name, sizeof(name), "%.0f repeats", cycles - 1);
        slice(trace, TRACK_REFRESH, name, round(shown - interval + interval / cycles),
              just_before(shown), NULL);
    }
}

static void write_input(struct trace *trace, struct span span, size_t index)
{
    const struct frame *frame = &span.frames[index];
    bool has_latency = frame->latency >= 0;
    double end = frame->present_begin + (has_latency ? frame->latency : 0);

    slice(trace, TRACK_INPUT, has_latency ? "response" : "response, until present",
          response_time(span, index), end, NULL);
    slice(trace, TRACK_INPUT, has_latency ? "input" : "input, until present",
          input_time(span, index), end, NULL);
    slice(trace, TRACK_MARKERS, "simulation", frame_get(frame, SIMULATION_BEGIN),
          frame_get(frame, SIMULATION_END), NULL);
    slice(trace, TRACK_MARKERS, "submit", frame_get(frame, SUBMIT_BEGIN),
          frame_get(frame, SUBMIT_END), NULL);
}

static void write_frame(struct trace *trace, const struct log *log, struct span span, size_t index)
{
    const struct frame *frame = &span.frames[index];
    double begin = frame->present_begin, end = frame_get(frame, PRESENT_END);
    cJSON *facts = cJSON_CreateObject();
    char name[48];

    slice(trace, TRACK_APP, "acquire", frame_get(frame, ACQUIRE_BEGIN),
          frame_get(frame, ACQUIRE_END), NULL);
    slice(trace, TRACK_APP, "present", begin, end, NULL);

    snprintf(name, sizeof(name), "frame %.0f%s", frame_get(frame, FRAME_NUMBER),
             frame->status == PS_DISCARDED ? " (discarded)" : "");
    slice(trace, TRACK_GPU, name, frame_get(frame, GPU_BEGIN), frame_get(frame, GPU_END), NULL);

    json_add_number(facts, "swapchain", log->swapchains[frame->swapchain].id);
    json_add_text(facts, "status", ps_status_names[frame->status]);
    json_add_text(facts, "ends_at", isnan(frame->latency) ? NULL : ps_stage_names[frame->stage]);
    if (has_lower_bound(frame))
        cJSON_AddTrueToObject(facts, "latency_is_lower_bound");
    for (const struct metric *metric = metrics; metric < metrics + METRIC_COUNT; metric++) {
        if (metric->in_trace)
            json_add_number(facts, metric->in_trace, metric->of(span, index) / NS_PER_MS);
    }
    json_add_number(facts, "compile_ms", frame_get(frame, COMPILE) / NS_PER_MS);
    json_add_number(facts, "sync_ms", frame_get(frame, SYNC) / NS_PER_MS);
    slice(trace, TRACK_IN_FLIGHT, name, begin, frame->latency >= 0 ? begin + frame->latency : end,
          facts);
    write_display(trace, span, index);
    write_input(trace, span, index);
}

static bool is_during(struct span span, double instant)
{
    return span.count && instant >= span.frames[0].present_begin &&
           instant <= span.frames[span.count - 1].present_begin;
}

/*
 * Instant events, which a viewer draws across the whole process. Only the first process has them
 * all, or the trace would grow as the marks times the processes.
 */
static void write_marks(const struct trace *trace, const struct log *log, struct span span,
                        bool is_first)
{
    for (const struct mark *mark = log->marks; mark != log_marks_end(log); mark++) {
        if (!log_keeps_mark(log, mark) || !(is_first || is_during(span, mark->time)))
            continue;
        fprintf(trace->out,
                ",\n{\"ph\":\"i\",\"s\":\"p\",\"pid\":%zu,\"cat\":\"%s\",\"ts\":%.3f,\"name\":",
                trace->process, mark->setting == NO_SETTING ? "mark" : "setting",
                mark->time / NS_PER_US);
        write_quoted(trace->out, mark->text);
        fputc('}', trace->out);
    }
}

static size_t process_of(const struct log *log, const struct window *window)
{
    const struct swapchain *swapchain = &log->swapchains[window->first];
    double pid = swapchain->app ? swapchain->pid : log->pid;

    return pid > 0 && pid <= INT32_MAX ? (size_t)pid : 1;
}

static void write_window(FILE *out, const struct log *log, const struct window *window,
                         const struct window *first)
{
    struct trace trace = {out, process_of(log, window),
                          .window = log->window_count > 1 ? window - log->windows + 1 : 0};
    const char *app = log->swapchains[window->first].app;
    struct sentence name = {""};
    struct summary summary;

    SAY(name, "%s%s", app ? app : app_name(log), log->simulated ? " (simulated display)" : "");
    fprintf(out, "{\"ph\":\"M\",\"pid\":%zu,\"name\":\"process_name\",\"args\":{\"name\":",
            trace.process);
    write_quoted(out, name.text);
    fputs("}}", out);

    for (size_t i = 0; i < window->span.count; i++)
        write_frame(&trace, log, window->span, i);
    if (window == first || trace.process != process_of(log, first))
        write_marks(&trace, log, window->span, window == first);

    summarise_window(&summary, window, LOW_PERCENTILE);
    for (size_t i = 0; i < summary.hitches.count; i++) {
        const struct hitch *hitch = &summary.hitches.items[i];

        slice(&trace, TRACK_HITCHES, ps_cause_names[hitch->cause].label, hitch->begin,
              just_before(hitch->begin + hitch->duration), json_of_hitch(log, &summary, hitch));
    }
    summary_finish(&summary);
}

void write_perfetto_trace(FILE *out, const struct log *log, const struct window *windows,
                          size_t count)
{
    cJSON *facts = json_of_header(log);

    fputs("{\"traceEvents\":[\n", out);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ",\n" : "", out);
        write_window(out, log, &windows[i], windows);
    }
    if (count) {
        double from = log->origin + log->from * NS_PER_S, to = log->origin + log->to * NS_PER_S;

        write_perfetto_counters(out, process_of(log, windows), log->machine, from, to);
        write_perfetto_threads(out, process_of(log, windows), log->machine, from, to);
    }
    json_add_text(facts, "clock", log->kind == CAPTURE_PRESENTSCOPE ? "CLOCK_MONOTONIC" : NULL);
    json_add_number(facts, "boottime_minus_monotonic_ns", log->boottime - log->monotonic);
    fputs("\n],\"metadata\":", out);
    write_json(out, facts);
    fputs("}\n", out);
}
