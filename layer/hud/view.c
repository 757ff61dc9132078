#include "hud/view.h"

#include <stdarg.h>
#include <stdio.h>

#define SLICE_NS (PS_HISTORY_NS / PS_GRAPH_SLICES)
#define RESPONSE_SHOWN_NS (10 * NS_PER_S)
/* Below about this rate, a variable display shows each frame more than once. */
#define LONGEST_VARIABLE_REFRESH_NS (NS_PER_S / 48)

struct number {
    char text[16];
};

/* With one decimal below 1,000. The app's locale may have another decimal point than ours. */
static struct number number_of(double value)
{
    struct number number;
    unsigned tenths = (unsigned)fmin(fmax(round(10 * value), 0), 999990);
    if (tenths < 10000)
        snprintf(number.text, sizeof(number.text), "%u.%u", tenths / 10, tenths % 10);
    else
        snprintf(number.text, sizeof(number.text), "%u", (tenths + 5) / 10);
    return number;
}

__attribute__((format(printf, 4, 5))) static void add_row(struct ps_view *view, const char *label,
                                                          enum ps_ink ink, const char *format, ...)
{
    if (view->row_count == PS_MOST_ROWS)
        return;
    struct ps_row *row = &view->rows[view->row_count++];
    row->label = label;
    row->ink = ink;
    va_list values;
    va_start(values, format);
    vsnprintf(row->value, sizeof(row->value), format, values);
    va_end(values);
}

static void add_metrics(struct ps_view *view, const struct ps_history *history, double now)
{
    for (int id = 0; id < METRIC_COUNT; id++) {
        /* What only some frames have is averaged for longer. */
        const struct summary *summary = metrics[id].needs ? &history->all : &history->last_second;

        if (metrics[id].in_hud && summary->of[id].count)
            add_row(view, metrics[id].in_hud, PS_INK_WHITE, "%s%s%s ms",
                    is_lower_bound(summary, id) ? "> " : "", is_estimate(summary, id) ? "~" : "",
                    number_of(summary->of[id].mean / NS_PER_MS).text);
    }
    if (history->response > 0 && now - history->response_end < RESPONSE_SHOWN_NS)
        add_row(view, "Last response", PS_INK_WHITE, "%s%s%s ms",
                is_lower_bound(&history->all, METRIC_RESPONSE_LATENCY) ? "> " : "",
                is_estimate(&history->all, METRIC_RESPONSE_LATENCY) ? "~" : "",
                number_of(history->response / NS_PER_MS).text);
}

/* The slices that a stretch of time covers, where slice 0 has the number `origin`. */
struct slices {
    int first, last;
};

static struct slices slices_of(double origin, double begin, double end)
{
    return (struct slices){
        (int)fmin(fmax(floor(begin / SLICE_NS) - origin, 0), PS_GRAPH_SLICES),
        (int)fmin(fmax(floor(end / SLICE_NS) - origin, -1), PS_GRAPH_SLICES - 1)};
}

static void add_graph(struct ps_graph *graph, const struct ps_history *history, bool displayed,
                      double mean)
{
    struct span span = ps_history_span(history);
    const struct hitches *hitches = &history->all.hitches;
    double lengths[PS_GRAPH_SLICES] = {0}, longest = 0, origin = NAN;

    for (size_t i = span.count; i-- > 0;) {
        double length = (displayed ? display_interval : frame_time)(span, i);
        double end = displayed ? display_time(span, i) : span.frames[i].present_begin;

        if (isnan(length))
            continue;
        origin = isnan(origin) ? floor(end / SLICE_NS) - PS_GRAPH_SLICES + 1 : origin;
        for (struct slices at = slices_of(origin, end - length, end); at.first <= at.last;
             at.first++) {
            lengths[at.first] = fmax(lengths[at.first], length);
            longest = fmax(longest, length);
        }
    }
    for (size_t i = 0; i < hitches->count; i++) {
        const struct hitch *hitch = &hitches->items[i];

        for (struct slices at = slices_of(origin, hitch->begin, end_of(hitch)); at.first <= at.last;
             at.first++)
            graph->is_hitch[at.first] = true;
    }

    /* The scale moves in steps, and a freeze runs off the top instead of flattening the rest. */
    double top = NS_PER_S / 960;
    while (top < fmin(fmax(longest, 1.75 * mean), 2.5 * mean))
        top *= 2;
    for (int i = 0; i < PS_GRAPH_SLICES; i++)
        graph->heights[i] = (uint8_t)ceil(255 * fmin(lengths[i] / top, 1));
    graph->title = displayed ? "Time on screen" : "Between presents";
    snprintf(graph->longest, sizeof(graph->longest), "max %s ms",
             number_of(longest / NS_PER_MS).text);
}

static void add_hitch(struct ps_view *view, const struct ps_last_hitch *hitch, double now)
{
    double age = floor(fmax(now - hitch->end, 0) / NS_PER_S);

    add_row(view, "Last hitch", PS_INK_AMBER, "%.0f ms, %.0f %s ago", hitch->duration / NS_PER_MS,
            age < 100 ? age : floor(age / 60), age < 100 ? "s" : "min");
    add_row(view, "Cause", PS_INK_AMBER, "%s", ps_cause_names[hitch->cause].label);
    if (hitch->thread[0])
        add_row(view, "Thread", PS_INK_AMBER, "%s", hitch->thread);
}

static void add_refresh(struct ps_view *view, const struct summary *summary)
{
    double rate = NS_PER_S / summary->refresh;

    if (summary->refresh_mode != PS_REFRESH_VARIABLE)
        add_row(view, "Refresh", PS_INK_WHITE, "%s Hz%s", number_of(rate).text,
                summary->refresh_mode == PS_REFRESH_FIXED ? ", fixed" : "");
    else if (summary->display_interval.mean <= LONGEST_VARIABLE_REFRESH_NS)
        add_row(view, "Refresh", PS_INK_WHITE, "%.0f of %.0f Hz, variable",
                fmin(summary->displayed.mean, rate), rate);
    else
        add_row(view, "Refresh", PS_INK_WHITE, "up to %.0f Hz, variable", rate);
}

static void add_sign(struct ps_view *view, enum ps_sign_kind sign)
{
    static const char *const texts[PS_SIGN_KINDS] = {
        [PS_SIGN_STARTED] = "Capture started", [PS_SIGN_STOPPED] = "Capture stopped",
        [PS_SIGN_SAVED] = "Capture saved",     [PS_SIGN_MARKED] = "Mark added",
        [PS_SIGN_FAILED] = "Capture failed",   [PS_SIGN_DISK_LOW] = "Disk nearly full",
    };
    view->sign = texts[sign];
    view->sign_ink = sign == PS_SIGN_FAILED || sign == PS_SIGN_DISK_LOW ? PS_INK_AMBER
                     : sign == PS_SIGN_STARTED                          ? PS_INK_RED
                     : sign == PS_SIGN_STOPPED                          ? PS_INK_WHITE
                                                                        : PS_INK_GREEN;
}

void ps_view_init(struct ps_view *view, const struct ps_history *history,
                  const struct ps_hud_facts *facts)
{
    memset(view, 0, sizeof(*view));
    add_sign(view, facts->sign);
    if (facts->size == PS_HUD_OFF || !history->count)
        return;

    const struct summary *second = &history->last_second;
    double now = history->frames[history->count - 1].present_begin;
    bool displayed = !isnan(second->displayed.mean);
    double rate = displayed ? second->displayed.mean : second->presented.mean;
    snprintf(view->rate, sizeof(view->rate), "%s", isnan(rate) ? "-" : number_of(rate).text);
    view->rate_label = displayed ? "fps displayed" : "fps presented";
    view->is_recording = facts->is_recording;
    add_metrics(view, history, now);
    view->rows_above_graph = view->row_count;
    if (facts->size == PS_HUD_COMPACT)
        return;

    add_graph(&view->graph, history, displayed,
              ps_or_zero(NS_PER_S / fmin(rate, second->rendered)));
    if (second->refresh > 0)
        add_refresh(view, second);
    if (history->all.bound != PS_BOUND_UNKNOWN)
        add_row(view, "Bottleneck", PS_INK_WHITE, "%s", ps_bound_labels[history->all.bound]);
    if (history->last_hitch.duration > 0)
        add_hitch(view, &history->last_hitch, now);
}
