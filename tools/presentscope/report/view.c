/* The figures, hitches and comparison of the frames that the runs' summaries cover. */
#include "report/report.h"

#include "base/support.h"
#include "writers/comparison.h"
#include "writers/facts.h"

#include <stdlib.h>

#define MOST_LISTED_HITCHES 200

struct listed {
    size_t run, index;
    double duration;
};

cJSON *report_hitch(const struct report *report, size_t run, size_t index)
{
    const struct summary *summary = &report->runs[run].summary;
    const struct hitch *hitch = &summary->hitches.items[index];
    cJSON *object = json_of_hitch(&report->runs[run].log, summary, hitch);

    json_add_number(object, "run", run);
    json_add_number(object, "index", index);
    json_add_text(object, "label", ps_cause_names[hitch->cause].label);
    json_add_number(object, "longest_ms", hitch->longest / NS_PER_MS);
    cJSON_AddBoolToObject(object, "is_storm", hitch->frames > 1);
    add_hitch_pipeline(object, summary, hitch);
    add_hitch_threads(object, summary, hitch);
    return object;
}

static int longest_first(const void *left, const void *right)
{
    const struct listed *a = left, *b = right;

    if (a->duration != b->duration)
        return a->duration < b->duration ? 1 : -1;
    if (a->run != b->run)
        return a->run > b->run ? 1 : -1;
    return (a->index > b->index) - (a->index < b->index);
}

static void add_longest_hitches(cJSON *view, const struct report *report)
{
    struct listed *all = allocate(report->count * MOST_LISTED_HITCHES, sizeof(*all));
    size_t count = 0;

    for (size_t run = 0; run < report->count; run++) {
        const struct summary *summary = &report->runs[run].summary;
        const struct hitch *worst[MOST_LISTED_HITCHES];
        size_t found = worst_hitches(summary, worst, LENGTH(worst));

        for (size_t i = 0; i < found; i++)
            all[count++] =
                (struct listed){run, worst[i] - summary->hitches.items, worst[i]->duration};
    }
    qsort(all, count, sizeof(*all), longest_first);

    cJSON *list = cJSON_AddArrayToObject(view, "longest_hitches");
    for (size_t i = 0; i < count && i < MOST_LISTED_HITCHES; i++)
        cJSON_AddItemToArray(list, report_hitch(report, all[i].run, all[i].index));
    free(all);
}

/* Rounded as in json_of_hitch(), because the page knows a hitch by its time. */
static void add_markers(cJSON *object, const struct report_run *run)
{
    const struct hitches *hitches = &run->summary.hitches;
    cJSON *times = cJSON_AddArrayToObject(object, "hitch_times_s");
    cJSON *durations = cJSON_AddArrayToObject(object, "hitch_durations_ms");

    for (size_t i = 0; i < hitches->count; i++) {
        const struct hitch *hitch = &hitches->items[i];

        cJSON_AddItemToArray(times,
                             cJSON_CreateNumber(round(hitch_second(&run->log, hitch) * 1e6) / 1e6));
        cJSON_AddItemToArray(durations, cJSON_CreateNumber(round(hitch->duration) / NS_PER_MS));
    }
}

/* A log without a window has no frames, but a sampled one has a mean rate. */
static cJSON *json_without_window(const struct report_run *run)
{
    struct sentence verdict = describe_verdict(&run->summary);
    cJSON *object = cJSON_CreateObject();
    struct notes notes;

    json_add_text(object, "verdict", verdict.text);
    if (!isnan(run->summary.presented.mean))
        json_add_number(cJSON_AddObjectToObject(object, "fps"), "presented",
                        run->summary.presented.mean);
    gather_notes(&notes, &run->log, NULL, &run->summary, false);
    json_add_notes(object, &notes);
    return object;
}

static const char *reason_for_unknown(const struct report_run *run)
{
    const char *reason = why_unknown(&run->log, run->window, &run->summary);
    bool unexplained = run->summary.statuses[PS_UNKNOWN] > MOST_IN_FLIGHT &&
                       run->summary.stage != PS_STAGE_WAIT_END;

    return !reason && unexplained ? "the log gives no reason" : reason;
}

/* The page says more about unknown frames than that note does, so it leaves the note out. */
static void add_unknown(cJSON *object, const struct report_run *run)
{
    struct notes notes;

    json_add_text(object, "why_unknown", reason_for_unknown(run));
    gather_notes(&notes, &run->log, run->window, &run->summary, false);
    if (notes.of_unknown)
        json_add_number(object, "note_of_unknown", notes.of_unknown - notes.items);
}

/* Where each latency ends. Two that end differently cannot be compared. */
static void add_ends(cJSON *object, const struct summary *summary)
{
    cJSON *ends = cJSON_AddObjectToObject(object, "ends");

    for (int id = 0; id < METRIC_COUNT; id++) {
        struct sentence end = {""};

        if (!metrics[id].ends_at_display || !summary->of[id].count)
            continue;
        SAY(end, "to %s%s%s", stage_labels[summary->stage],
            summary->mixed_stages ? " or a later stage" : "",
            is_lower_bound(summary, id) ? ", at least" : "");
        json_add_text(ends, metrics[id].key, end.text);
    }
}

/* Which of the window's lows `summary` prints, and which of those it warns of. */
static void add_lows(cJSON *object, const struct summary *summary)
{
    size_t intervals = low_intervals(summary);

    if (shows_nothing(summary)) {
        cJSON_AddTrueToObject(object, "shows_nothing");
        return;
    }
    json_add_text(object, "low_series", series_name(summary->follows_display));
    cJSON_AddBoolToObject(object, "few_for_low_1", intervals < FRAMES_FOR_LOW_1);
}

/* The rows of the two tables at the foot of the page. */
static void add_tables(cJSON *object, const struct report_run *run)
{
    cJSON *labels = cJSON_AddObjectToObject(object, "metric_labels");
    cJSON *facts = cJSON_AddArrayToObject(object, "window_facts");

    for (int id = 0; id < METRIC_COUNT; id++) {
        struct sentence label = metric_label(&run->summary, id);

        json_add_text(labels, metrics[id].key, label.text[0] ? label.text : NULL);
    }
    for (int group = 0; run->window && group < FACTS_OF_LOG; group++)
        json_add_facts(facts, group, &(struct subject){&run->log, run->window, &run->summary});
}

static void add_run(cJSON *object, const struct report_run *run)
{
    const struct summary *summary = &run->summary;

    cJSON_AddItemToObject(object, "window",
                          run->window ? json_of_window(&run->log, run->window, summary)
                                      : json_without_window(run));
    add_ends(object, summary);
    json_add_number(object, "discarded_percent", summary->discarded_percent);
    if (summary->span.count) {
        double first = summary->span.frames[0].present_begin - run->log.origin;

        cJSON_AddNumberToObject(object, "first_s", first / NS_PER_S);
        cJSON_AddNumberToObject(object, "last_s", (first + summary->duration) / NS_PER_S);
        add_unknown(object, run);
    }
    add_lows(object, summary);
    add_tables(object, run);
    add_plots(object, run);
    add_markers(object, run);
    add_middle_pipeline(object, summary);
}

static void add_finding_words(cJSON *group, const struct difference *differences)
{
    for (int id = 0; id < FIGURE_COUNT; id++) {
        cJSON *figure = cJSON_GetObjectItem(cJSON_GetObjectItem(group, "figures"), figures[id].key);

        if (!figure)
            continue;
        struct sentence interval = describe_interval(&differences[id], id);
        json_add_text(figure, "interval", interval.text);
        json_add_text(figure, "label", difference_label(&differences[id]));
        if (differences[id].finding == FINDING_INCONCLUSIVE) {
            struct sentence need = describe_more_runs(&differences[id]);
            json_add_text(figure, "need", need.text);
        }
    }
}

/* Its runs have no names or paths: reports get published. */
static void add_comparison(cJSON *view, const struct report *report)
{
    struct comparison comparison = {
        .groups = allocate(report->group_count, sizeof(*comparison.groups)),
        .count = report->group_count,
        .tolerance = report->tolerance,
        .method = report->low_method,
    };

    for (size_t i = 0; i < report->count; i++) {
        group_add(&comparison.groups[report->runs[i].group], &report->runs[i].summary);
        comparison.simulated |= report->runs[i].log.simulated;
    }
    comparison_judge(&comparison);

    cJSON *json = json_of_comparison(&comparison);
    for (size_t i = 1; i < comparison.count; i++)
        add_finding_words(cJSON_GetArrayItem(cJSON_GetObjectItem(json, "groups"), (int)i),
                          comparison.differences[i]);
    cJSON_AddItemToObject(view, "comparison", json);
    comparison_finish(&comparison);
}

cJSON *report_view(const struct report *report)
{
    cJSON *view = cJSON_CreateObject(), *runs = cJSON_AddArrayToObject(view, "runs");
    bool comparable = report->group_count > 1;

    for (size_t i = 0; i < report->count; i++) {
        add_run(json_append_object(runs), &report->runs[i]);
        comparable &= report->runs[i].summary.span.count > 0 || report->runs[i].summary.sampled;
    }
    add_longest_hitches(view, report);
    add_distributions(view, report);
    if (comparable)
        add_comparison(view, report);
    return view;
}

void report_finish(struct report *report)
{
    for (size_t i = 0; i < report->count; i++) {
        summary_finish(&report->runs[i].summary);
        log_finish(&report->runs[i].log);
    }
    free(report->runs);
    *report = (struct report){0};
}
