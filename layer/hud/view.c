#include "hud/view.h"

#include "base/memory.h"

#include <stdio.h>

#define SLICE_NS (PS_HISTORY_NS / PS_GRAPH_SLICES)

static const enum ps_row_id compact_rows[] = {PS_ROW_DISPLAYED_FPS,
                                              PS_ROW_RENDERED_FPS,
                                              PS_METRIC_ROW(METRIC_LATENCY),
                                              PS_METRIC_ROW(METRIC_INPUT_LATENCY),
                                              PS_ROW_RESPONSE,
                                              PS_ROW_SAVED,
                                              PS_ROW_MISSED};

/* These follow them. */
static const enum ps_row_id full_rows[] = {PS_ROW_GRAPH, PS_ROW_REFRESH, PS_ROW_BOTTLENECK,
                                           PS_ROW_HITCH};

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
             ps_number_of(longest / NS_PER_MS).text);
}

static void add_sign(struct ps_view *view, enum ps_sign_kind sign, double cap)
{
    static const char *const texts[PS_SIGN_KINDS] = {
        [PS_SIGN_STARTED] = "Capture started", [PS_SIGN_STOPPED] = "Capture stopped",
        [PS_SIGN_SAVED] = "Capture saved",     [PS_SIGN_MARKED] = "Mark added",
        [PS_SIGN_FAILED] = "Capture failed",   [PS_SIGN_DISK_LOW] = "Disk nearly full",
    };
    if (sign == PS_SIGN_CAPPED)
        snprintf(view->sign, sizeof(view->sign),
                 cap >= 1  ? "Cap %g fps"
                 : cap > 0 ? "Cap auto"
                           : "Cap off",
                 cap);
    else if (sign)
        snprintf(view->sign, sizeof(view->sign), "%s", texts[sign]);
    view->sign_ink = sign == PS_SIGN_FAILED || sign == PS_SIGN_DISK_LOW ? PS_INK_AMBER
                     : sign == PS_SIGN_STARTED                          ? PS_INK_RED
                     : sign == PS_SIGN_STOPPED                          ? PS_INK_WHITE
                                                                        : PS_INK_GREEN;
}

static void add_text(struct ps_view *view, enum ps_row_id id, const struct ps_history *history,
                     bool is_chosen)
{
    struct ps_row *row = &view->rows[view->row_count];
    int count = ps_write_rows(row, id, history);

    if (!row->value[0] && !is_chosen) {
        memset(row, 0, sizeof(*row));
        return;
    }
    if (!row->value[0]) {
        snprintf(row->value, sizeof(row->value), "%s", id == PS_ROW_HITCH ? "none" : "no data");
        row->ink = PS_INK_GREY;
    }
    view->row_count += count;
}

static void add_rows(struct ps_view *view, const enum ps_row_id *ids, size_t count,
                     const struct ps_history *history, const struct ps_hud_facts *facts)
{
    const struct summary *second = &history->last_second;
    bool displayed = !isnan(second->displayed.mean);
    double rate = displayed ? second->displayed.mean : second->presented.mean;

    for (const enum ps_row_id *id = ids; id < ids + count; id++) {
        if (*id == PS_ROW_DISPLAYED_FPS) {
            snprintf(view->rate, sizeof(view->rate), "%s",
                     isnan(rate) ? "-" : ps_number_of(rate).text);
            view->rate_label = displayed ? "fps displayed" : "fps presented";
            view->is_recording = facts->is_recording;
            view->rows_above_heading = view->row_count;
        } else if (*id == PS_ROW_GRAPH) {
            add_graph(&view->graph, history, displayed,
                      ps_or_zero(NS_PER_S / fmin(rate, second->rendered)));
            view->rows_above_graph = view->row_count;
            view->is_graph_above_heading = !view->rate_label;
        } else {
            add_text(view, *id, history, facts->rows.count > 0);
        }
    }
}

void ps_view_init(struct ps_view *view, const struct ps_history *history,
                  const struct ps_hud_facts *facts)
{
    memset(view, 0, sizeof(*view));
    add_sign(view, facts->sign, facts->cap);
    if (facts->size == PS_HUD_OFF || !history->count)
        return;

    if (facts->rows.count) {
        add_rows(view, facts->rows.ids, (size_t)facts->rows.count, history, facts);
        return;
    }
    add_rows(view, compact_rows, PS_COUNT(compact_rows), history, facts);
    if (facts->size == PS_HUD_FULL)
        add_rows(view, full_rows, PS_COUNT(full_rows), history, facts);
}
