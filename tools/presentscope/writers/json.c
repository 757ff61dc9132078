#include "writers/json.h"

#include "base/support.h"
#include "writers/compiles.h"
#include "writers/evidence.h"
#include "writers/low_latency.h"
#include "writers/marks_json.h"
#include "writers/stacks.h"
#include "writers/usage.h"

#include <stdlib.h>
#include <string.h>

void json_add_number(cJSON *object, const char *key, double value)
{
    if (isfinite(value))
        cJSON_AddNumberToObject(object, key, fabs(value) < 1e9 ? round(value * 1e6) / 1e6 : value);
}

void json_add_text(cJSON *object, const char *key, const char *text)
{
    if (text)
        cJSON_AddStringToObject(object, key, text);
}

cJSON *json_append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();

    cJSON_AddItemToArray(array, object);
    return object;
}

void json_add_notes(cJSON *object, const struct notes *notes)
{
    cJSON *sentences = cJSON_AddArrayToObject(object, "notes");

    for (size_t i = 0; i < notes->count; i++)
        cJSON_AddItemToArray(sentences, cJSON_CreateString(notes->items[i].text));
}

static void add_ms(cJSON *object, const char *key, double nanoseconds)
{
    json_add_number(object, key, nanoseconds / NS_PER_MS);
}

static void add_unless_empty(cJSON *object, const char *key, cJSON *item)
{
    if (item && item->child)
        cJSON_AddItemToObject(object, key, item);
    else
        cJSON_Delete(item);
}

static void add_distribution(cJSON *parent, const char *key, const struct distribution *values,
                             double unit)
{
    cJSON *object = cJSON_CreateObject();

    json_add_number(object, "mean", values->mean / unit);
    json_add_number(object, "min", values->min / unit);
    json_add_number(object, "p50", values->p50 / unit);
    json_add_number(object, "p95", values->p95 / unit);
    json_add_number(object, "p99", values->p99 / unit);
    json_add_number(object, "p99_9", values->p99_9 / unit);
    json_add_number(object, "max", values->max / unit);
    add_unless_empty(parent, key, object);
}

static void add_lows(cJSON *lows, const char *key, const struct rates *rates)
{
    cJSON *object = cJSON_CreateObject();

    json_add_number(object, "low_1", rates->low_1);
    json_add_number(object, "low_0_1", rates->low_0_1);
    add_unless_empty(lows, key, object);
}

static void add_rates(cJSON *object, const struct summary *summary)
{
    cJSON *fps = cJSON_CreateObject(), *lows = cJSON_CreateObject();

    json_add_number(fps, "presented", summary->presented.mean);
    json_add_number(fps, "displayed", summary->displayed.mean);
    json_add_number(fps, "rendered", summary->rendered);
    add_unless_empty(object, "fps", fps);

    add_lows(lows, "presented", &summary->presented);
    add_lows(lows, "displayed", &summary->displayed);
    if (lows->child)
        json_add_text(lows, "method", low_method_names[summary->low_method]);
    add_unless_empty(object, "lows_fps", lows);
}

static void add_refresh(cJSON *parent, const struct summary *summary)
{
    if (isnan(summary->refresh))
        return;
    cJSON *object = cJSON_AddObjectToObject(parent, "refresh");
    add_ms(object, "duration_ms", summary->refresh);
    json_add_text(object, "mode", ps_refresh_mode_names[summary->refresh_mode]);
    if (isnan(summary->refreshes_per_frame) || !is_telling(summary, METRIC_DISPLAY_INTERVAL))
        return;
    json_add_number(object, "per_frame", summary->refreshes_per_frame);
    cJSON *counts = cJSON_AddObjectToObject(object, "frames_shown_for");
    for (int bin = 0; bin < REFRESH_BINS; bin++)
        json_add_number(counts, refresh_bin_names[bin].key, summary->refresh_counts[bin]);
}

static void add_scanout(cJSON *parent, const struct summary *summary)
{
    cJSON *object = cJSON_CreateObject();
    const size_t *ways = summary->scanouts, *tearing = summary->tearing;

    if (ways[PS_SCANOUT_DIRECT] || ways[PS_SCANOUT_COMPOSITED] || ways[PS_SCANOUT_COPIED]) {
        for (int way = PS_SCANOUT_DIRECT; way < PS_SCANOUT_COUNT; way++)
            json_add_number(object, ps_scanout_names[way], ways[way]);
    }
    if (tearing[PS_TORN] || tearing[PS_WHOLE]) {
        json_add_number(object, "torn", tearing[PS_TORN]);
        json_add_number(object, "not_torn", tearing[PS_WHOLE]);
    }
    add_unless_empty(parent, "scanout", object);
}

static void add_budget(cJSON *object, const char *key, const double parts[BUDGET_PART_COUNT])
{
    cJSON *budget = cJSON_CreateObject();

    for (int part = 0; part < BUDGET_PART_COUNT; part++)
        add_ms(budget, budget_names[part].key, parts[part]);
    add_unless_empty(object, key, budget);
}

/* In the object of that name, which is the summary's own for NULL. */
static void add_metrics(cJSON *object, const char *name, const struct summary *summary)
{
    for (int id = 0; id < METRIC_COUNT; id++) {
        const struct metric *metric = &metrics[id];

        if (strcmp(metric->parent ? metric->parent : "", name ? name : "") == 0 &&
            is_telling(summary, id))
            add_distribution(object, metric->key, &summary->of[id],
                             metric->is_count ? 1 : NS_PER_MS);
    }
}

static void add_input(cJSON *object, const struct summary *summary)
{
    const struct input_figures *input = &summary->input;

    add_budget(object, "input_budget_ms", input->budget);
    if (summary->input_to_present.count) {
        cJSON_AddBoolToObject(object, "input_latency_is_lower_bound",
                              is_lower_bound(summary, METRIC_INPUT_LATENCY));
        add_ms(object, "input_error_ms", input->error);
        json_add_number(object, "presses", input->presses);
    }
    if (summary->response_to_present.count)
        json_add_number(object, "responses", summary->response_to_present.count);
}

static void add_latency(cJSON *object, const struct summary *summary)
{
    if (summary->latency.count)
        cJSON_AddBoolToObject(object, "latency_is_estimate", summary->latency_is_estimate);
    if (summary->latency_is_lower_bound)
        cJSON_AddTrueToObject(object, "latency_is_lower_bound");
    add_ms(object, "clock_error_ms", summary->clock_error);
    add_budget(object, "budget_ms", summary->budget);
}

static void add_pacing(cJSON *parent, const struct swapchain *swapchain,
                       const struct summary *summary)
{
    cJSON *object = cJSON_CreateObject();

    json_add_text(object, "method", swapchain->pacing_method);
    json_add_text(object, "reason", swapchain->pacing_reason);
    add_ms(object, "period_ms", summary->pacing_period);
    json_add_number(object, "missed_targets", summary->missed_targets);
    add_metrics(object, "pacing", summary);
    add_unless_empty(parent, "pacing", object);
}

static void add_futile_settings(cJSON *parent, const struct swapchain *swapchain)
{
    cJSON *object = cJSON_CreateObject();

    for (size_t i = 0; i < LENGTH(swapchain->futile); i++) {
        if (swapchain->futile[i].reason)
            json_add_text(object, swapchain->futile[i].name, swapchain->futile[i].reason);
    }
    add_unless_empty(parent, "no_effect", object);
}

static void add_hitch_counts(cJSON *parent, const struct summary *summary)
{
    if (!summary->hitches.searched)
        return;
    cJSON *object = cJSON_AddObjectToObject(parent, "hitches");
    json_add_number(object, "count", summary->hitches.count);
    json_add_number(object, "frames", summary->hitches.frames);
    add_ms(object, "lost_ms", summary->hitches.lost);
    json_add_text(object, "series", series_name(summary->follows_display));
    cJSON *causes = cJSON_AddObjectToObject(object, "causes");
    for (int cause = 0; cause < PS_CAUSE_COUNT; cause++)
        json_add_number(causes, ps_cause_names[cause].key, hitches_of(summary, cause));
}

static void add_what_is_no_hitch(cJSON *parent, const struct summary *summary)
{
    const struct cadence *cadence = &summary->hitches.cadence;
    const struct gaps *gaps = followed_gaps(summary);

    if (summary->startup.frames) {
        cJSON *object = cJSON_AddObjectToObject(parent, "startup");
        json_add_number(object, "frames", summary->startup.frames);
        add_ms(object, "duration_ms", summary->startup.duration);
        json_add_number(object, "fps_after", summary->startup.fps_after);
    }
    if (cadence->count) {
        cJSON *object = cJSON_AddObjectToObject(parent, "cadence");
        json_add_number(object, "count", cadence->count);
        json_add_number(object, "period", cadence_period(cadence));
        add_ms(object, "duration_ms", cadence->total_time / cadence->count);
    }
    if (gaps->long_count) {
        cJSON *object = cJSON_AddObjectToObject(parent, "gaps");
        json_add_number(object, "count", gaps->long_count);
        json_add_number(object, "duration_s", gaps->long_time / NS_PER_S);
    }
}

void json_add_figures(cJSON *object, const struct swapchain *swapchain,
                      const struct summary *summary)
{
    struct sentence verdict = describe_verdict(summary);
    enum ps_present_mode mode =
        summary->span.count ? summary->present_mode : swapchain->present_mode;

    json_add_text(object, "app", swapchain->app);
    json_add_number(object, "pid", swapchain->app ? swapchain->pid : NAN);
    json_add_text(object, "source", swapchain->source);
    json_add_text(object, "reason", swapchain->reason);
    json_add_text(object, "display_stage",
                  ps_stage_names[summary->latency.count ? summary->stage : swapchain->stage]);
    json_add_text(object, "gpu", swapchain->gpu);
    json_add_text(object, "driver", swapchain->driver);
    json_add_text(object, "layers_above", swapchain->layers_above);
    json_add_text(object, "layers_beneath", swapchain->layers_beneath);
    json_add_text(object, "window_system", swapchain->window_system);
    json_add_number(object, "width", swapchain->width);
    json_add_number(object, "height", swapchain->height);
    json_add_number(object, "image_count", swapchain->image_count);
    json_add_text(object, "present_mode", mode ? ps_present_mode_names[mode] : NULL);

    json_add_number(object, "frames", summary->span.count);
    json_add_number(object, "displayed", summary->statuses[PS_DISPLAYED]);
    json_add_number(object, "discarded", summary->statuses[PS_DISCARDED]);
    json_add_number(object, "unknown", summary->statuses[PS_UNKNOWN]);
    json_add_number(object, "lost", summary->lost);
    json_add_number(object, "duration_s", summary->duration / NS_PER_S);
    if (idle_total(summary) > 0) {
        cJSON *idle = cJSON_AddObjectToObject(object, "idle");

        json_add_number(idle, "duration_s", idle_total(summary) / NS_PER_S);
        json_add_number(idle, "hidden_s", summary->idle.hidden / NS_PER_S);
    }
    add_ms(object, "overdue_ms", summary->overdue > 0 ? summary->overdue : NAN);
    json_add_text(object, "verdict", verdict.text);
    json_add_text(object, "bound", bound_keys[summary->bound]);
    add_rates(object, summary);
    add_metrics(object, NULL, summary);
    add_latency(object, summary);
    add_scanout(object, summary);
    add_input(object, summary);
    if (summary->gpu_is_partial)
        cJSON_AddTrueToObject(object, "gpu_time_is_lower_bound");
    add_refresh(object, summary);
    add_pacing(object, swapchain, summary);
    add_futile_settings(object, swapchain);
    add_hitch_counts(object, summary);
    add_what_is_no_hitch(object, summary);
    json_add_usage(object, summary);
}

cJSON *json_of_header(const struct log *log)
{
    cJSON *object = cJSON_CreateObject();

    cJSON_AddBoolToObject(object, "complete", log->complete);
    json_add_text(object, "ended", run_end_names[log->ended]);
    cJSON_AddBoolToObject(object, "simulated", log->simulated);
    json_add_text(object, "capture", capture_kind_names[log->kind]);
    json_add_text(object, "label", log->label);
    json_add_text(object, "app", log->app);
    json_add_text(object, "app_title", log->app_title);
    json_add_text(object, "engine", log->engine);
    json_add_number(object, "pid", log->pid);
    json_add_text(object, "layer_version", log->version);
    json_add_text(object, "os", log->os);
    json_add_text(object, "kernel", log->kernel);
    json_add_text(object, "cpu", log->cpu);
    json_add_number(object, "ram_kib", log->ram_kib);
    json_add_number(object, "missing", log->missing > 0 ? log->missing : NAN);
    cJSON_AddBoolToObject(object, "sampled", log->sampled);
    if (log->sampled) {
        cJSON *samples = cJSON_AddObjectToObject(object, "samples");

        json_add_number(samples, "count", log->samples.count);
        json_add_number(samples, "duration_s", log->samples.duration / NS_PER_S);
        json_add_number(samples, "mean_fps", log->samples.mean_fps);
        json_add_text(samples, "note", sampled_notice);
    }
    return object;
}

cJSON *json_of_window(const struct log *log, const struct window *window,
                      const struct summary *summary)
{
    cJSON *object = cJSON_CreateObject();
    struct notes notes;

    json_add_number(object, "window", window - log->windows + 1);
    cJSON *members = cJSON_AddArrayToObject(object, "swapchains");
    for (size_t i = window->first; i < window->end; i++) {
        if (&log->windows[log->swapchains[i].window] == window)
            cJSON_AddItemToArray(members, cJSON_CreateNumber(log->swapchains[i].id));
    }
    json_add_figures(object, &log->swapchains[window->last], summary);
    json_add_low_latency(object, log, summary);

    gather_notes(&notes, log, window, summary, false);
    json_add_notes(object, &notes);
    if (summary->hitches.searched)
        json_add_culprits(cJSON_GetObjectItem(object, "hitches"), log, &summary->hitches);
    return object;
}

cJSON *json_of_hitch(const struct log *log, const struct summary *summary,
                     const struct hitch *hitch)
{
    const struct frame *frame = &summary->hitches.span.frames[hitch->index];
    struct sentence evidence = describe_evidence(log, summary->hitches.span, hitch);
    cJSON *object = cJSON_CreateObject();

    json_add_number(object, "time_s", hitch_second(log, hitch));
    json_add_number(object, "swapchain", log->swapchains[frame->swapchain].id);
    json_add_number(object, "frame", frame_get(frame, FRAME_NUMBER));
    add_ms(object, "duration_ms", hitch->duration);
    json_add_number(object, "frames", hitch->frames);
    add_ms(object, "lost_ms", hitch->lost);
    add_ms(object, "expected_ms", hitch->expected);
    json_add_text(object, "series", series_name(hitch->displayed));
    json_add_text(object, "cause", ps_cause_names[hitch->cause].key);
    if (hitch->suspect != hitch->cause && hitch->suspect != PS_CAUSE_UNKNOWN)
        json_add_text(object, "suspect", ps_cause_names[hitch->suspect].key);
    if (hitch->finding.thread) {
        json_add_text(object, "thread", hitch->finding.thread->name);
        json_add_number(object, "tid", hitch->finding.thread->values[PS_THREAD_ID]);
    }
    json_add_hotspot(object, find_hotspot(summary->hitches.span, hitch));
    add_waits(object, &hitch->finding);
    json_add_compiles(object, compiles_of(summary->hitches.span, hitch));
    if (hitch->recurs)
        cJSON_AddTrueToObject(object, "recurs");
    json_add_text(object, "evidence", evidence.text);
    add_ms(object, "measured_ms", hitch->measured);
    add_ms(object, "usual_ms", hitch->usual);
    return object;
}

static char *text_of(cJSON *json, bool indented)
{
    char *text = indented ? cJSON_Print(json) : cJSON_PrintUnformatted(json);

    if (!text)
        fail("out of memory");
    cJSON_Delete(json);
    return text;
}

/* Prints an array's item, and deletes it. */
static void print_item(cJSON *json, size_t index, bool indented)
{
    char *text = text_of(json, indented);

    printf("%s%s", index ? "," : "", text);
    free(text);
}

static cJSON *json_with_hitches(const struct log *log, const struct window *window,
                                const struct summary *summary)
{
    cJSON *object = json_of_window(log, window, summary);
    cJSON *hitches = cJSON_GetObjectItem(object, "hitches");
    cJSON *list = hitches ? cJSON_AddArrayToObject(hitches, "list") : NULL;

    for (size_t i = 0; i < summary->hitches.count; i++)
        cJSON_AddItemToArray(list, json_of_hitch(log, summary, &summary->hitches.items[i]));
    return object;
}

static cJSON *json_of_swapchain(const struct swapchain *swapchain, const struct summary *summary)
{
    cJSON *object = cJSON_CreateObject();

    json_add_number(object, "swapchain", swapchain->id);
    json_add_number(object, "window", swapchain->window + 1);
    json_add_figures(object, swapchain, summary);
    return object;
}

/* Item by item, since a tree of them all would be several times the size of the log. */
void print_log_json(const struct log *log, const struct window *chosen, enum low_method method,
                    bool is_alone)
{
    cJSON *header = json_of_header(log);
    struct summary main_summary, summary;

    json_add_text(header, "path", is_alone ? NULL : log->name);
    json_add_number(header, "main_window", chosen ? (double)(chosen - log->windows + 1) : NAN);
    json_add_marks(header, log);
    char *text = text_of(header, is_alone);
    printf("%.*s,\"swapchains\":[", (int)strlen(text) - 1 - is_alone, text);
    free(text);

    /* Most logs have one swapchain, which is its window too, and is worked out only once. */
    summarise_window(&main_summary, chosen, method);
    for (size_t i = 0; i < log->swapchain_count; i++) {
        const struct swapchain *swapchain = &log->swapchains[i];

        if (chosen == &log->windows[swapchain->window] &&
            swapchain->span.count == chosen->span.count && swapchain->lost == chosen->lost) {
            print_item(json_of_swapchain(swapchain, &main_summary), i, is_alone);
            continue;
        }
        summary_init(&summary, swapchain->span, swapchain->lost, method);
        print_item(json_of_swapchain(swapchain, &summary), i, is_alone);
        summary_finish(&summary);
    }
    fputs("],\"windows\":[", stdout);
    for (size_t i = 0; i < log->window_count; i++) {
        if (chosen && &log->windows[i] == chosen) {
            print_item(json_with_hitches(log, chosen, &main_summary), i, is_alone);
            continue;
        }
        summarise_window(&summary, &log->windows[i], method);
        print_item(json_with_hitches(log, &log->windows[i], &summary), i, is_alone);
        summary_finish(&summary);
    }
    struct segment_walk walk = {.log = log, .window = chosen};
    struct segment segment;
    for (size_t i = 0; next_segment(&walk, &segment); i++) {
        fputs(i ? "" : "],\"segments\":[", stdout);
        print_item(json_of_segment(log, &segment, method), i, is_alone);
    }
    puts("]}");
    summary_finish(&main_summary);
}

void json_print(cJSON *json)
{
    print_item(json, 0, true);
    putchar('\n');
}
