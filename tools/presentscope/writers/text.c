#include "writers/text.h"

#include "base/support.h"
#include "writers/advice.h"
#include "writers/evidence.h"
#include "writers/facts.h"
#include "writers/marks_text.h"
#include "writers/paragraph.h"
#include "writers/usage.h"
#include "writers/words.h"

#include <stdlib.h>
#include <string.h>

#define LABEL_WIDTH 12
#define HISTOGRAM_BINS 40
#define MOST_OTHER_WINDOWS 5
#define BRIEF_CULPRITS 3
#define VERBOSE_CULPRITS 10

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

/* The brief table has what a player feels: the metrics that are plotted, or their stand-ins. */
static struct sentence label_in_table(const struct summary *summary, enum metric_id id,
                                      bool is_verbose)
{
    bool is_shown = is_verbose || metrics[id].plot || metrics[id].stands_in;

    return is_shown ? metric_label(summary, id) : (struct sentence){""};
}

static void print_table(const struct summary *summary, bool is_verbose)
{
    int width = 20;

    for (int id = 0; id < METRIC_COUNT; id++) {
        struct sentence label = label_in_table(summary, id, is_verbose);
        width = (int)fmax(width, strlen(label.text));
    }
    printf("\n%-*s %8s %8s %8s %8s %8s\n", width, "ms", "mean", "p50", "p95", "p99", "max");
    for (int id = 0; id < METRIC_COUNT; id++) {
        const struct distribution *values = &summary->of[id];
        struct sentence label = label_in_table(summary, id, is_verbose);

        if (label.text[0])
            printf("%-*s %8.2f %8.2f %8.2f %8.2f %8.2f\n", width, label.text,
                   values->mean / NS_PER_MS, values->p50 / NS_PER_MS, values->p95 / NS_PER_MS,
                   values->p99 / NS_PER_MS, values->max / NS_PER_MS);
    }
    putchar('\n');
}

static void print_facts(const struct subject *subject, enum fact_group group, bool is_verbose)
{
    for (const struct fact_row *row = fact_rows; row->label; row++) {
        struct sentence line = {""};

        if (row->group == group && (row->is_brief || is_verbose))
            row->say(&line, subject);
        print_row(row->label, &line);
    }
}

void print_figures(const struct log *log, const struct window *window,
                   const struct summary *summary, bool is_verbose)
{
    if (summary->latency.count || summary->frame_time.count)
        print_table(summary, is_verbose);
    print_facts(&(struct subject){log, window, summary}, FACTS_OF_FRAMES, is_verbose);
}

/* Whoever turned the sensors on wants to see them. */
static void print_usage(const struct summary *summary, bool is_verbose)
{
    for (int row = is_verbose ? ROW_THREADS : ROW_POWER; row < USAGE_ROWS; row++) {
        struct sentence line = describe_usage(summary, row);

        print_row(usage_labels[row], &line);
    }
}

static void print_causes(const struct summary *summary)
{
    struct sentence line = {""};

    for (int cause = 0; cause < PS_CAUSE_COUNT; cause++) {
        size_t count = hitches_of(summary, cause);

        if (count)
            SAY(line, "%s%zu %s", line.text[0] ? ", " : "", count, ps_cause_names[cause].label);
    }
    if (line.text[0] && !summary->follows_display)
        SAY(line, " (between presents)");
    if (line.text[0])
        SAY(line, "; %.0f ms lost", summary->hitches.lost / NS_PER_MS);
    print_row("Hitches", &line);
}

static void print_hitch(struct sentence line, const struct log *log, const struct summary *summary,
                        const struct hitch *hitch)
{
    SAY(line, "%.1f ms at %.2f s, %s: %s", hitch->duration / NS_PER_MS, hitch_second(log, hitch),
        ps_cause_names[hitch->cause].label,
        describe_evidence(log, summary->hitches.span, hitch).text);
    print_labelled("            -", LABEL_WIDTH + 2, line.text);
}

void print_hitches(const struct log *log, const struct summary *summary, size_t most)
{
    const struct hitch **worst = allocate(most, sizeof(*worst));
    size_t count = worst_hitches(summary, worst, most);

    print_causes(summary);
    for (size_t i = 0; i < count; i++)
        print_hitch((struct sentence){""}, log, summary, worst[i]);
    free(worst);
}

static void print_culprits(const struct log *log, const struct summary *summary, size_t most)
{
    struct culprit_group *groups;
    size_t count = group_by_culprit(&summary->hitches, &groups), others = summary->hitches.count;
    struct sentence line;

    print_causes(summary);
    for (size_t i = 0; i < count && i < most; i++) {
        line.text[0] = '\0';
        if (groups[i].count > 1)
            SAY(line, "%zu lost %.0f ms. The worst is ", groups[i].count,
                groups[i].lost / NS_PER_MS);
        print_hitch(line, log, summary, groups[i].worst);
        others -= groups[i].count;
    }
    if (others)
        printf("%*s- and %zu more, which --hitches N lists\n", LABEL_WIDTH, "", others);
    if (count)
        print_labelled("Next", LABEL_WIDTH, describe_next_step(log, &groups[0].culprit).text);
    free(groups);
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
           !has_latency                      ? "frame time"
           : summary->latency_is_lower_bound ? "latency, at least"
                                             : "latency");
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
                   struct layout layout)
{
    struct summary summary;
    struct subject subject = {log, window, &summary};
    struct notes notes;

    summarise_log(&summary, log, window, method);
    print_heading(log, window, &summary);
    if (window) {
        print_figures(log, window, &summary, layout.is_verbose);
        if (layout.is_verbose)
            print_histogram(&summary);
        print_facts(&subject, FACTS_OF_PACING, layout.is_verbose);
        print_usage(&summary, layout.is_verbose);
        if (isnan(layout.hitches))
            print_culprits(log, &summary, layout.is_verbose ? VERBOSE_CULPRITS : BRIEF_CULPRITS);
        else
            print_hitches(log, &summary, (size_t)fmin(layout.hitches, summary.hitches.count));
        print_marks(log, LABEL_WIDTH);
        print_facts(&subject, FACTS_OF_SOURCE, layout.is_verbose);
        print_other_windows(log, window);
    }
    gather_notes(&notes, log, window, &summary, !layout.is_verbose);
    for (size_t i = 0; i < notes.count; i++)
        print_row(i ? "" : "Note", &notes.items[i]);
    print_segments(log, window, &summary);
    summary_finish(&summary);
}
