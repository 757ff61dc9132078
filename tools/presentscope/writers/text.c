#include "writers/text.h"

#include "base/support.h"
#include "writers/evidence.h"
#include "writers/input_words.h"
#include "writers/marks_text.h"
#include "writers/paragraph.h"
#include "writers/scanout.h"
#include "writers/usage.h"
#include "writers/words.h"

#include <stdlib.h>

#define LABEL_WIDTH 12
#define HISTOGRAM_BINS 40
#define MOST_OTHER_WINDOWS 5

static void print_row(const char *label, const struct sentence *line)
{
    if (line->text[0])
        print_labelled(label, LABEL_WIDTH, line->text);
}

void print_simulated_notice(void)
{
    printf("%s%s%s\n", style(BAD), simulated_notice, style(PLAIN));
}

void print_heading(const struct log *log, const struct window *window,
                   const struct summary *summary)
{
    const struct swapchain *swapchain = window ? &log->swapchains[window->last] : NULL;
    struct sentence line = {""};

    if (log->simulated)
        print_simulated_notice();
    SAY(line, "%s", swapchain && swapchain->app ? swapchain->app : app_name(log));
    if (log->label)
        SAY(line, " (%s)", log->label);
    size_t count = log->sampled ? log->samples.count : summary->span.count;
    SAY(line, ": %zu %s%s", count, log->sampled ? "sample" : "frame", plural(count));
    if (summary->duration > 0)
        SAY(line, " in %.1f s", summary->duration / NS_PER_S);
    if (swapchain && !isnan(swapchain->width + swapchain->height))
        SAY(line, ", %.0fx%.0f", swapchain->width, swapchain->height);
    if (summary->present_mode != PS_MODE_UNKNOWN)
        SAY(line, ", %s", ps_present_mode_names[summary->present_mode]);
    if (swapchain && swapchain->gpu)
        SAY(line, ", %s", swapchain->gpu);
    if (log->kind != CAPTURE_PRESENTSCOPE)
        SAY(line, ", captured by %s", capture_kind_names[log->kind]);
    print_labelled("", 0, line.text);

    line = describe_verdict(summary);
    fputs(style(BOLD), stdout);
    print_labelled("", 0, line.text);
    fputs(style(PLAIN), stdout);
}

static void print_distribution(const char *label, const struct distribution *values)
{
    if (label && values->count)
        printf("%-20s %8.2f %8.2f %8.2f %8.2f %8.2f\n", label, values->mean / NS_PER_MS,
               values->p50 / NS_PER_MS, values->p95 / NS_PER_MS, values->p99 / NS_PER_MS,
               values->max / NS_PER_MS);
}

static void print_table(const struct summary *summary)
{
    const struct {
        const char *label;
        const struct distribution *values;
    } rows[] = {
        {summary->latency_is_estimate ? "Latency (estimate)" : "Latency", &summary->latency},
        {"Frame time", &summary->frame_time},
        {"Display interval", &summary->display_interval},
        {"Animation error", &summary->animation_error},
        {"GPU time", &summary->gpu_time},
        {"Held by the layer", &summary->held_time},
        {"Error against target", &summary->target_error},
    };
    struct input_row input_rows[INPUT_ROWS];

    printf("\n%-20s %8s %8s %8s %8s %8s\n", "ms", "mean", "p50", "p95", "p99", "max");
    for (size_t i = 0; i < LENGTH(rows); i++)
        print_distribution(rows[i].label, rows[i].values);
    list_input_rows(&summary->input, input_rows);
    for (size_t i = 0; i < LENGTH(input_rows); i++)
        print_distribution(input_rows[i].label, input_rows[i].values);
    putchar('\n');
}

static void print_rates(const struct summary *summary)
{
    bool displayed = summary->follows_display;
    const struct rates *rates = displayed ? &summary->displayed : &summary->presented;
    const size_t *statuses = summary->statuses;
    struct sentence line = {""};

    if (!isnan(summary->presented.mean))
        SAY(line, "%.2f fps presented", summary->presented.mean);
    if (!isnan(summary->displayed.mean))
        SAY(line, "%s%.2f displayed", line.text[0] ? ", " : "", summary->displayed.mean);
    print_row("Rate", &line);

    line.text[0] = '\0';
    if (!isnan(rates->low_1 + rates->low_0_1) && !shows_nothing(summary))
        SAY(line, "1%%: %.1f fps, 0.1%%: %.1f fps (%s frames, %s method)", rates->low_1,
            rates->low_0_1, series_name(displayed), low_method_names[summary->low_method]);
    if (line.text[0] && low_intervals(summary) < FRAMES_FOR_LOW_0_1)
        SAY(line, "; too few frames to trust %s",
            low_intervals(summary) < FRAMES_FOR_LOW_1 ? "either" : "the 0.1%");
    print_row("Lows", &line);

    line.text[0] = '\0';
    if (statuses[PS_DISPLAYED] == 0 && statuses[PS_UNKNOWN] && !shows_nothing(summary)) {
        SAY(line, "%zu presented, of which it is not known how many were displayed; ",
            summary->span.count);
        if (statuses[PS_DISCARDED])
            SAY(line, "%zu discarded, ", statuses[PS_DISCARDED]);
    } else {
        SAY(line, "%zu displayed, %zu discarded, %zu unknown, ", statuses[PS_DISPLAYED],
            statuses[PS_DISCARDED], statuses[PS_UNKNOWN]);
    }
    SAY(line, "%.0f lost", summary->lost);
    print_row("Frames", &line);
}

static void print_refreshes(const struct summary *summary)
{
    struct sentence line = {""};
    const char *separator = " (";
    size_t total = 0;

    if (isnan(summary->refresh))
        return;
    SAY(line, "%s%.2f Hz", summary->refresh_mode == PS_REFRESH_VARIABLE ? "variable, up to " : "",
        NS_PER_S / summary->refresh);
    for (int bin = 0; bin < REFRESH_BINS; bin++)
        total += summary->refresh_counts[bin];
    if (2 * summary->refresh_counts[REFRESHES_BETWEEN] > total) {
        SAY(line, " is reported, but most frames do not come in step with it");
        print_row("Refresh", &line);
        return;
    }
    if (total)
        SAY(line, "; %.2f refreshes per frame", summary->refreshes_per_frame);
    for (int bin = 0; bin < REFRESH_BINS; bin++) {
        if (summary->refresh_counts[bin] == 0)
            continue;
        SAY(line, "%s%s: %.1f%%", separator, refresh_bin_names[bin].label,
            printed_percent(summary->refresh_counts[bin], total));
        separator = ", ";
    }
    SAY(line, "%s", total ? ")" : "");
    print_row("Refresh", &line);
}

static void print_latency(const struct summary *summary)
{
    struct sentence line = {""};

    if (summary->latency.count == 0)
        return;
    SAY(line, "from present to %s", stage_labels[summary->stage]);
    if (!isnan(summary->clock_error))
        SAY(line, "; clock error at most %.3f ms", ceil(summary->clock_error / 1000) / 1000);
    print_row("Latency", &line);

    const double *budget =
        isnan(summary->input.budget[BUDGET_INPUT]) ? summary->budget : summary->input.budget;
    line.text[0] = '\0';
    for (int part = 0; part < BUDGET_PART_COUNT; part++) {
        if (!isnan(budget[part]))
            SAY(line, "%s%s %.2f", line.text[0] ? " + " : "", budget_names[part].label,
                budget[part] / NS_PER_MS);
    }
    SAY(line, " ms");
    print_row("Budget", &line);
}

void print_figures(const struct summary *summary)
{
    if (summary->latency.count || summary->frame_time.count)
        print_table(summary);
    print_latency(summary);
    print_rates(summary);
    print_refreshes(summary);

    struct sentence scanout = describe_scanout(summary);
    print_row("Scanout", &scanout);
}

static void print_pacing(const struct swapchain *swapchain, const struct summary *summary)
{
    struct sentence line = {""};

    if (swapchain->pacing_method)
        SAY(line, "%s", swapchain->pacing_method);
    if (swapchain->pacing_method && !isnan(summary->pacing_period))
        SAY(line, " at %.3f fps", NS_PER_S / summary->pacing_period);
    if (swapchain->pacing_method && swapchain->pacing_reason)
        SAY(line, " (%s)", swapchain->pacing_reason);
    if (!isnan(summary->missed_targets))
        SAY(line, "%s%.0f target%s missed", line.text[0] ? "; " : "", summary->missed_targets,
            plural(summary->missed_targets));
    print_row("Pacing", &line);
}

static void print_usage(const struct summary *summary)
{
    for (int row = 0; row < USAGE_ROWS; row++) {
        struct sentence line = describe_usage(summary, row);

        print_row(usage_labels[row], &line);
    }
}

void print_hitches(const struct log *log, const struct summary *summary, size_t most)
{
    struct sentence line = {""};

    for (int cause = 0; cause < PS_CAUSE_COUNT; cause++) {
        if (summary->causes[cause])
            SAY(line, "%s%zu %s", line.text[0] ? ", " : "", summary->causes[cause],
                ps_cause_names[cause].label);
    }
    if (line.text[0] && !summary->follows_display)
        SAY(line, " (between presents)");
    print_row("Hitches", &line);

    const struct hitch **worst = allocate(most, sizeof(*worst));
    size_t count = worst_hitches(summary, worst, most);
    for (size_t i = 0; i < count; i++) {
        struct sentence evidence = describe_evidence(log, summary->span, worst[i]);

        line.text[0] = '\0';
        SAY(line, "%.1f ms at %.2f s, %s: %s", worst[i]->duration / NS_PER_MS,
            hitch_second(log, worst[i]), ps_cause_names[worst[i]->cause].label, evidence.text);
        print_labelled("            -", LABEL_WIDTH + 2, line.text);
    }
    free(worst);
}

void print_bars(const double *values, size_t count, double top)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const int levels = LENGTH(bars);

    for (size_t i = 0; i < count; i++) {
        double height = fmin(fmax(values[i] / top * levels, 0), levels - 1);

        fputs(isnan(values[i]) ? " " : bars[(int)height], stdout);
    }
}

static void print_histogram(const struct summary *summary)
{
    bool has_latency = summary->latency.count > 0;
    const struct distribution *values = has_latency ? &summary->latency : &summary->frame_time;
    double heights[HISTOGRAM_BINS], top = 0;
    size_t counts[HISTOGRAM_BINS];

    if (!(values->max > values->min))
        return;

    /* A few far outliers would squeeze all the rest into one bar, so they go in the last. */
    double bulk = values->p99 - values->min;
    bool has_outliers = bulk > 0 && values->max > values->p99 + bulk;
    double high = has_outliers ? values->p99 + bulk / 4 : values->max;
    size_t beyond = values->count;

    histogram(summary->span, has_latency ? latency : frame_time, values->min, high, counts,
              HISTOGRAM_BINS);
    for (size_t i = 0; i < HISTOGRAM_BINS; i++) {
        size_t count = i + 1 < HISTOGRAM_BINS ? counts[i] : beyond;

        beyond -= count;
        heights[i] = count ? (double)count : NAN;
        top = fmax(top, heights[i]);
    }
    printf("%-*s%.1f |", LABEL_WIDTH, "Histogram", values->min / NS_PER_MS);
    print_bars(heights, HISTOGRAM_BINS, top);
    printf("| %.1f%s ms %s\n", high / NS_PER_MS, has_outliers ? "+" : "",
           has_latency ? "latency" : "frame time");
}

static void print_source(const struct log *log, const struct window *window,
                         const struct summary *summary)
{
    const struct swapchain *swapchain = &log->swapchains[window->last];
    struct sentence line = {""};
    size_t swapchains = 0;

    for (size_t i = 0; i < log->swapchain_count; i++)
        swapchains += log->swapchains[i].window == swapchain->window;
    if (swapchain->source)
        SAY(line, "%s", swapchain->source);
    if (swapchain->source && swapchain->reason &&
        swapchain->reason != why_unknown(log, window, summary))
        SAY(line, " (%s)", swapchain->reason);
    print_row("Source", &line);

    line.text[0] = '\0';
    if (log->window_count > 1)
        SAY(line, "%zu of %zu", swapchain->window + 1, log->window_count);
    if (swapchains > 1)
        SAY(line, "%s%zu swapchains, one after another", line.text[0] ? "; " : "", swapchains);
    print_row("Window", &line);
}

static void print_other_windows(const struct log *log, const struct window *shown)
{
    size_t listed = 0;

    for (size_t i = 0; i < log->window_count && listed < MOST_OTHER_WINDOWS; i++) {
        const struct window *window = &log->windows[i];
        struct sentence line = {""};
        struct summary summary;

        if (window == shown)
            continue;
        summarise_window(&summary, window, LOW_PERCENTILE);
        struct sentence verdict = describe_verdict(&summary);
        const char *app = log->swapchains[window->last].app;
        SAY(line, "--window %zu: %s%s%zu frame%s. %s", i + 1, app ? app : "", app ? ", " : "",
            window->span.count, plural(window->span.count), verdict.text);
        print_row(listed++ ? "" : "Others", &line);
        summary_finish(&summary);
    }
}

void print_summary(const struct log *log, const struct window *window, enum low_method method,
                   size_t most_hitches)
{
    struct summary summary;
    struct notes notes;

    summarise_log(&summary, log, window, method);
    print_heading(log, window, &summary);
    if (window) {
        print_figures(&summary);
        print_histogram(&summary);
        print_pacing(&log->swapchains[window->last], &summary);
        print_usage(&summary);
        print_hitches(log, &summary, most_hitches);
        print_marks(log, LABEL_WIDTH);
        print_source(log, window, &summary);
        print_other_windows(log, window);
    }
    gather_notes(&notes, log, window, &summary);
    for (size_t i = 0; i < notes.count; i++)
        print_row(i ? "" : "Note", &notes.items[i]);
    print_segments(log, window, &summary);
    summary_finish(&summary);
}
