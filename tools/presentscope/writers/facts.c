#include "writers/facts.h"

#include "writers/low_latency.h"
#include "writers/other_layers.h"
#include "writers/scanout.h"

#include <string.h>
#include <time.h>

static const struct swapchain *swapchain_of(const struct subject *subject)
{
    return &subject->log->swapchains[subject->window->last];
}

/* Adds to a list with commas. */
static void say_item(struct sentence *line, const char *text)
{
    if (text)
        SAY(*line, "%s%s", line->text[0] ? ", " : "", text);
}

static void say_latency(struct sentence *line, const struct subject *subject)
{
    const struct summary *summary = subject->summary;

    if (summary->latency.count == 0)
        return;
    SAY(*line, "%sfrom present to %s", summary->latency_is_lower_bound ? "a lower bound, " : "",
        stage_labels[summary->stage]);
    if (!isnan(summary->clock_error) && !summary->latency_is_lower_bound)
        SAY(*line, "; clock error at most %.3f ms", ceil(summary->clock_error / 1000) / 1000);
}

static void say_budget(struct sentence *line, const struct subject *subject)
{
    const struct summary *summary = subject->summary;
    const double *budget =
        isnan(summary->input.budget[BUDGET_INPUT]) ? summary->budget : summary->input.budget;

    if (summary->latency.count == 0)
        return;
    for (int part = 0; part < BUDGET_PART_COUNT; part++) {
        if (!isnan(budget[part]))
            SAY(*line, "%s%s %.2f", line->text[0] ? " + " : "", budget_names[part].label,
                budget[part] / NS_PER_MS);
    }
    SAY(*line, " ms%s", summary->latency_is_lower_bound ? ", at least" : "");
}

static void say_rate(struct sentence *line, const struct subject *subject)
{
    const struct summary *summary = subject->summary;

    if (!isnan(summary->presented.mean))
        SAY(*line, "%.2f fps presented", summary->presented.mean);
    if (!isnan(summary->displayed.mean))
        SAY(*line, "%s%.2f displayed", line->text[0] ? ", " : "", summary->displayed.mean);
    if (!isnan(summary->rendered))
        SAY(*line, ", %.2f rendered by the game", summary->rendered);
}

static void say_lows(struct sentence *line, const struct subject *subject)
{
    const struct summary *summary = subject->summary;
    const struct rates *rates = followed_rates(summary);

    if (isnan(rates->low_1 + rates->low_0_1))
        return;
    SAY(*line, "1%%: %.1f fps, 0.1%%: %.1f fps (%s frames, %s method)", rates->low_1,
        rates->low_0_1, series_name(summary->follows_display),
        low_method_names[summary->low_method]);
    if (low_intervals(summary) < FRAMES_FOR_LOW_0_1)
        SAY(*line, "; too few frames to trust %s",
            low_intervals(summary) < FRAMES_FOR_LOW_1 ? "either" : "the 0.1%");
}

static void say_frames(struct sentence *line, const struct subject *subject)
{
    const struct summary *summary = subject->summary;
    const size_t *statuses = summary->statuses;

    if (statuses[PS_DISPLAYED] == 0 && statuses[PS_UNKNOWN] && !shows_nothing(summary)) {
        SAY(*line, "%zu presented, of which it is not known how many were displayed; ",
            summary->span.count);
        if (statuses[PS_DISCARDED])
            SAY(*line, "%zu discarded, ", statuses[PS_DISCARDED]);
    } else {
        SAY(*line, "%zu displayed, %zu discarded, %zu unknown, ", statuses[PS_DISPLAYED],
            statuses[PS_DISCARDED], statuses[PS_UNKNOWN]);
    }
    SAY(*line, "%.0f lost", summary->lost);
}

static void say_refresh(struct sentence *line, const struct subject *subject)
{
    const struct summary *summary = subject->summary;
    const char *separator = " (";
    size_t total = 0;

    if (isnan(summary->refresh))
        return;
    SAY(*line, "%s%.2f Hz", summary->refresh_mode == PS_REFRESH_VARIABLE ? "variable, up to " : "",
        NS_PER_S / summary->refresh);
    if (!is_telling(summary, METRIC_DISPLAY_INTERVAL))
        return;
    for (int bin = 0; bin < REFRESH_BINS; bin++)
        total += summary->refresh_counts[bin];
    if (2 * summary->refresh_counts[REFRESHES_BETWEEN] > total) {
        SAY(*line, " is reported, but most frames do not come in step with it");
        return;
    }
    if (total)
        SAY(*line, "; %.2f refreshes per frame", summary->refreshes_per_frame);
    for (int bin = 0; bin < REFRESH_BINS; bin++) {
        if (summary->refresh_counts[bin] == 0)
            continue;
        SAY(*line, "%s%s: %.1f%%", separator, refresh_bin_names[bin].label,
            printed_percent(summary->refresh_counts[bin], total));
        separator = ", ";
    }
    SAY(*line, "%s", total ? ")" : "");
}

static void say_scanout(struct sentence *line, const struct subject *subject)
{
    *line = describe_scanout(subject->summary);
}

static void say_pacing(struct sentence *line, const struct subject *subject)
{
    const struct summary *summary = subject->summary;
    const struct swapchain *swapchain = swapchain_of(subject);

    say_item(line, swapchain->pacing_method);
    if (swapchain->pacing_method && !isnan(summary->pacing_period))
        SAY(*line, " at %.3f fps", NS_PER_S / summary->pacing_period);
    if (swapchain->pacing_method && swapchain->pacing_reason)
        SAY(*line, " (%s)", swapchain->pacing_reason);
    if (!isnan(summary->missed_targets))
        SAY(*line, "%s%.0f target%s missed", line->text[0] ? "; " : "", summary->missed_targets,
            plural(summary->missed_targets));
}

static void say_source(struct sentence *line, const struct subject *subject)
{
    const struct swapchain *swapchain = swapchain_of(subject);

    say_item(line, swapchain->source);
    if (swapchain->source && swapchain->reason &&
        swapchain->reason != why_unknown(subject->log, subject->window, subject->summary))
        SAY(*line, " (%s)", swapchain->reason);
}

static void say_window(struct sentence *line, const struct subject *subject)
{
    const struct log *log = subject->log;
    size_t window = subject->window - log->windows, swapchains = 0;

    for (size_t i = 0; i < log->swapchain_count; i++)
        swapchains += log->swapchains[i].window == window;
    if (log->window_count > 1)
        SAY(*line, "%zu of %zu", window + 1, log->window_count);
    if (swapchains > 1)
        SAY(*line, "%s%zu swapchains, one after another", line->text[0] ? "; " : "", swapchains);
}

static void say_swapchain(struct sentence *line, const struct subject *subject)
{
    const struct swapchain *swapchain = swapchain_of(subject);
    enum ps_present_mode mode = subject->summary->present_mode;

    if (!isnan(swapchain->width + swapchain->height))
        SAY(*line, "%.0f×%.0f", swapchain->width, swapchain->height);
    say_item(line, mode ? ps_present_mode_names[mode] : NULL);
    if (!isnan(swapchain->image_count))
        SAY(*line, "%s%.0f images", line->text[0] ? ", " : "", swapchain->image_count);
    say_item(line, swapchain->window_system);
}

static void say_gpu(struct sentence *line, const struct subject *subject)
{
    say_item(line, swapchain_of(subject)->gpu);
}

static void say_driver(struct sentence *line, const struct subject *subject)
{
    say_item(line, swapchain_of(subject)->driver);
}

static void say_layers(struct sentence *line, const struct subject *subject)
{
    *line = describe_layers(swapchain_of(subject));
}

static void say_machine(struct sentence *line, const struct subject *subject)
{
    const struct log *log = subject->log;

    say_item(line, log->cpu);
    if (log->ram_kib > 0)
        SAY(*line, "%s%.1f GiB", line->text[0] ? ", " : "", log->ram_kib / (1 << 20));
}

static void say_system(struct sentence *line, const struct subject *subject)
{
    say_item(line, subject->log->os);
    say_item(line, subject->log->kernel);
}

static void say_engine(struct sentence *line, const struct subject *subject)
{
    say_item(line, subject->log->engine);
}

static void say_captured(struct sentence *line, const struct subject *subject)
{
    double seconds = subject->log->realtime / NS_PER_S;
    struct tm date;

    if (seconds > 0 && gmtime_r(&(time_t){(time_t)seconds}, &date))
        strftime(line->text, sizeof(line->text), "%Y-%m-%d %H:%M:%S UTC, ", &date);
    SAY(*line, "by %s", capture_kind_names[subject->log->kind]);
}

static void say_ended(struct sentence *line, const struct subject *subject)
{
    say_item(line, subject->log->kind == CAPTURE_PRESENTSCOPE ? run_end_labels[subject->log->ended]
                                                              : NULL);
}

/* Reports get published, so the folder stays out. */
static void say_file(struct sentence *line, const struct subject *subject)
{
    const char *slash = strrchr(subject->log->name, '/');

    say_item(line, slash ? slash + 1 : subject->log->name);
}

const struct fact_row fact_rows[] = {
    {FACTS_OF_FRAMES, "Latency", say_latency, false},
    {FACTS_OF_FRAMES, "Budget", say_budget, false},
    {FACTS_OF_FRAMES, "Rate", say_rate, true},
    {FACTS_OF_FRAMES, "Lows", say_lows, true},
    {FACTS_OF_FRAMES, "Frames", say_frames, true},
    {FACTS_OF_FRAMES, "Refresh", say_refresh, false},
    {FACTS_OF_FRAMES, "Scanout", say_scanout, false},
    {FACTS_OF_PACING, "Pacing", say_pacing, true},
    {FACTS_OF_PACING, "Low latency", say_low_latency, true},
    {FACTS_OF_SOURCE, "Source", say_source, false},
    {FACTS_OF_SOURCE, "Window", say_window, true},
    {FACTS_OF_SWAPCHAIN, "Swapchain", say_swapchain, false},
    {FACTS_OF_SWAPCHAIN, "GPU", say_gpu, false},
    {FACTS_OF_SWAPCHAIN, "Driver", say_driver, false},
    {FACTS_OF_SWAPCHAIN, "Layers", say_layers, false},
    {FACTS_OF_LOG, "Machine", say_machine, false},
    {FACTS_OF_LOG, "System", say_system, false},
    {FACTS_OF_LOG, "Engine", say_engine, false},
    {FACTS_OF_LOG, "Captured", say_captured, false},
    {FACTS_OF_LOG, "Ended", say_ended, false},
    {FACTS_OF_LOG, "Log", say_file, false},
    {0},
};

void json_add_facts(cJSON *list, enum fact_group group, const struct subject *subject)
{
    for (const struct fact_row *row = fact_rows; row->label; row++) {
        struct sentence line = {""};

        if (row->group == group)
            row->say(&line, subject);
        if (line.text[0])
            cJSON_AddItemToArray(
                list, cJSON_CreateStringArray((const char *[]){row->label, line.text}, 2));
    }
}

struct sentence metric_label(const struct summary *summary, enum metric_id id)
{
    const struct metric *metric = &metrics[id];
    struct sentence label = {""};

    if (summary->of[id].count && !metric->is_count && is_telling(summary, id) &&
        !(metric->stands_in && summary->of[id - 1].count))
        SAY(label, "%s%s%s", metric->label, is_lower_bound(summary, id) ? ", at least" : "",
            is_estimate(summary, id) ? " (estimate)" : "");
    return label;
}
