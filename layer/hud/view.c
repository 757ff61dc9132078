#include "hud/view.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define MEAN_NS PS_SECOND
#define INPUT_MEAN_NS (4 * PS_SECOND)
#define RESPONSE_SHOWN_NS (10 * PS_SECOND)
/* Below about this rate, a variable display shows each frame more than once. */
#define LONGEST_VARIABLE_REFRESH_NS (PS_SECOND / 48)

struct number {
    char text[16];
};

/* With one decimal below 1,000. The app's locale may have another decimal point than ours. */
static struct number ratio(int64_t dividend, int64_t divisor)
{
    struct number number;
    unsigned tenths = (unsigned)ps_min((10 * dividend + divisor / 2) / divisor, 999990);
    if (tenths < 10000)
        snprintf(number.text, sizeof(number.text), "%u.%u", tenths / 10, tenths % 10);
    else
        snprintf(number.text, sizeof(number.text), "%u", (tenths + 5) / 10);
    return number;
}

static int64_t whole_rate(int64_t period_ns)
{
    return (PS_SECOND + period_ns / 2) / period_ns;
}

__attribute__((format(printf, 4, 5))) static void add_row(struct ps_view *view, const char *label,
                                                          enum ps_ink ink, const char *format, ...)
{
    struct ps_row *row = &view->rows[view->row_count++];
    row->label = label;
    row->ink = ink;
    va_list values;
    va_start(values, format);
    vsnprintf(row->value, sizeof(row->value), format, values);
    va_end(values);
}

static void add_latencies(struct ps_view *view, const struct ps_history *history, int64_t now_ns)
{
    const char *about = history->is_estimate ? "~" : "";
    int64_t latency_ns = ps_history_mean(history, PS_LATENCY, MEAN_NS, now_ns - MEAN_NS);
    int64_t input_ns =
        ps_history_mean(history, PS_INPUT_LATENCY, INPUT_MEAN_NS, now_ns - INPUT_MEAN_NS);
    if (latency_ns)
        add_row(view, "Present to screen", PS_INK_WHITE, "%s%s ms", about,
                ratio(latency_ns, PS_MS).text);
    if (input_ns)
        add_row(view, "Input to screen", PS_INK_WHITE, "> %s%s ms", about,
                ratio(input_ns, PS_MS).text);
    if (history->response_ns && now_ns - history->response_end_ns < RESPONSE_SHOWN_NS)
        add_row(view, "Last response", PS_INK_WHITE, "%s%s ms", about,
                ratio(history->response_ns, PS_MS).text);
}

static void add_graph(struct ps_graph *graph, const struct ps_history *history,
                      enum ps_series series, int64_t mean_ns)
{
    int64_t first = history->newest_ns[series] / PS_SLICE_NS - PS_GRAPH_SLICES + 1, longest_ns = 0;
    for (int i = 0; i < PS_GRAPH_SLICES; i++)
        longest_ns =
            ps_max(longest_ns, ps_history_slice(history, first + i)->tallies[series].longest_ns);

    /* The scale moves in steps, and a freeze runs off the top instead of flattening the rest. */
    int64_t top_ns = PS_SECOND / 960;
    while (top_ns < ps_clamp(longest_ns, mean_ns * 7 / 4, mean_ns * 5 / 2))
        top_ns *= 2;
    for (int i = 0; i < PS_GRAPH_SLICES; i++) {
        const struct ps_slice *slice = ps_history_slice(history, first + i);
        int64_t length_ns = ps_min(slice->tallies[series].longest_ns, top_ns);
        graph->heights[i] = (uint8_t)((255 * length_ns + top_ns - 1) / top_ns);
        graph->is_hitch[i] = slice->has_hitch;
    }
    graph->title = series == PS_ON_SCREEN ? "Time on screen" : "Between presents";
    snprintf(graph->longest, sizeof(graph->longest), "max %s ms", ratio(longest_ns, PS_MS).text);
}

static void add_hitch(struct ps_view *view, const struct ps_hud_facts *facts, int64_t now_ns)
{
    int64_t age = ps_max(now_ns - facts->hitch.end_ns, 0) / PS_SECOND;
    add_row(view, "Last hitch", PS_INK_AMBER, "%" PRId64 " ms, %" PRId64 " %s ago",
            (facts->hitch.end_ns - facts->hitch.begin_ns + PS_MS / 2) / PS_MS,
            age < 100 ? age : age / 60, age < 100 ? "s" : "min");
    if (facts->cause)
        add_row(view, "Cause", PS_INK_AMBER, "%s", facts->cause);
    if (facts->cause && facts->thread)
        add_row(view, "Thread", PS_INK_AMBER, "%s", facts->thread);
}

static void add_refresh(struct ps_view *view, struct ps_refresh refresh, int64_t on_screen_ns)
{
    if (refresh.mode != PS_REFRESH_VARIABLE)
        add_row(view, "Refresh", PS_INK_WHITE, "%s Hz%s",
                ratio(PS_SECOND, refresh.duration_ns).text,
                refresh.mode == PS_REFRESH_FIXED ? ", fixed" : "");
    else if (on_screen_ns && on_screen_ns <= LONGEST_VARIABLE_REFRESH_NS)
        add_row(view, "Refresh", PS_INK_WHITE, "%" PRId64 " of %" PRId64 " Hz, variable",
                whole_rate(ps_max(on_screen_ns, refresh.duration_ns)),
                whole_rate(refresh.duration_ns));
    else
        add_row(view, "Refresh", PS_INK_WHITE, "up to %" PRId64 " Hz, variable",
                whole_rate(refresh.duration_ns));
}

static void add_sign(struct ps_view *view, enum ps_sign_kind sign)
{
    static const char *const texts[PS_SIGN_KINDS] = {
        [PS_SIGN_STARTED] = "Capture started", [PS_SIGN_STOPPED] = "Capture stopped",
        [PS_SIGN_SAVED] = "Capture saved",     [PS_SIGN_MARKED] = "Mark added",
        [PS_SIGN_FAILED] = "Capture failed",
    };
    view->sign = texts[sign];
    view->sign_ink = sign == PS_SIGN_FAILED    ? PS_INK_AMBER
                     : sign == PS_SIGN_STARTED ? PS_INK_RED
                     : sign == PS_SIGN_STOPPED ? PS_INK_WHITE
                                               : PS_INK_GREEN;
}

void ps_view_init(struct ps_view *view, const struct ps_history *history,
                  const struct ps_hud_facts *facts)
{
    memset(view, 0, sizeof(*view));
    add_sign(view, facts->sign);
    if (facts->size == PS_HUD_OFF)
        return;

    int64_t now_ns = history->newest_ns[PS_BETWEEN_PRESENTS];
    int64_t on_screen_ns = ps_history_mean(history, PS_ON_SCREEN, MEAN_NS, now_ns - MEAN_NS);
    enum ps_series series = on_screen_ns ? PS_ON_SCREEN : PS_BETWEEN_PRESENTS;
    int64_t mean_ns = on_screen_ns ? on_screen_ns : ps_history_mean(history, series, MEAN_NS, 0);
    snprintf(view->rate, sizeof(view->rate), "%s", mean_ns ? ratio(PS_SECOND, mean_ns).text : "-");
    view->rate_label = on_screen_ns ? "fps displayed" : "fps presented";
    view->is_recording = facts->is_recording;
    add_latencies(view, history, now_ns);
    view->rows_above_graph = view->row_count;
    if (facts->size == PS_HUD_COMPACT)
        return;

    add_graph(&view->graph, history, series, mean_ns);
    if (facts->refresh.duration_ns > 0)
        add_refresh(view, facts->refresh, on_screen_ns);
    if (facts->bottleneck)
        add_row(view, "Bottleneck", PS_INK_WHITE, "%s", facts->bottleneck);
    if (facts->hitch.end_ns)
        add_hitch(view, facts, now_ns);
}
