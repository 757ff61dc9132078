#include "hud/history.h"

#include <string.h>

static struct ps_slice *open_slice(struct ps_history *history, int64_t number)
{
    struct ps_slice *slice = &history->slices[number % PS_HISTORY_SLICES];
    if (slice->number != number)
        *slice = (struct ps_slice){.number = number};
    return slice;
}

const struct ps_slice *ps_history_slice(const struct ps_history *history, int64_t number)
{
    static const struct ps_slice empty;
    const struct ps_slice *slice = &history->slices[(uint64_t)number % PS_HISTORY_SLICES];
    return slice->number == number ? slice : &empty;
}

/* Of a very long span, only what the graph can show. */
static int64_t first_slice(struct ps_span span)
{
    return ps_max(span.begin_ns / PS_SLICE_NS, span.end_ns / PS_SLICE_NS - PS_GRAPH_SLICES);
}

static void add(struct ps_history *history, enum ps_series series, struct ps_span span)
{
    int64_t length_ns = span.end_ns - span.begin_ns, last = span.end_ns / PS_SLICE_NS;
    if (span.begin_ns <= 0 || length_ns < 0)
        return;
    for (int64_t number = first_slice(span); number <= last; number++) {
        struct ps_tally *tally = &open_slice(history, number)->tallies[series];
        tally->longest_ns = ps_max(tally->longest_ns, length_ns);
        tally->sum_ns += number == last ? length_ns : 0;
        tally->count += number == last;
    }
    history->newest_ns[series] = span.end_ns;
}

static void add_input(struct ps_history *history, const struct ps_resolved_frame *resolved)
{
    if (!history->input_ns)
        history->input_ns = resolved->input.time_ns;
    if (!history->response_to_ns)
        history->response_to_ns = resolved->input.response_to_ns;
    if (resolved->outcome.status == PS_DISCARDED)
        return;

    int64_t shown_ns = resolved->shown_ns;
    add(history, PS_INPUT_LATENCY, (struct ps_span){history->input_ns, shown_ns});
    if (history->response_to_ns && shown_ns > history->response_to_ns) {
        history->response_ns = shown_ns - history->response_to_ns;
        history->response_end_ns = shown_ns;
    }
    history->input_ns = history->response_to_ns = 0;
}

void ps_history_add(struct ps_history *history, const struct ps_resolved_frame *resolved)
{
    if (resolved->frame.number != history->next_frame)
        memset(history, 0, sizeof(*history));
    history->next_frame = resolved->frame.number + 1;

    int64_t present_ns = resolved->frame.present.begin_ns;
    add(history, PS_BETWEEN_PRESENTS,
        (struct ps_span){history->newest_ns[PS_BETWEEN_PRESENTS], present_ns});
    history->newest_ns[PS_BETWEEN_PRESENTS] = present_ns;
    add_input(history, resolved);
    if (resolved->outcome.status == PS_DISCARDED)
        return;

    if (resolved->shown_ns)
        history->is_estimate =
            resolved->outcome.estimate || resolved->outcome.status != PS_DISPLAYED;
    add(history, PS_LATENCY, (struct ps_span){present_ns, resolved->shown_ns});
    int64_t shown_ns = resolved->outcome.status == PS_DISPLAYED ? resolved->shown_ns : 0;
    add(history, PS_ON_SCREEN, (struct ps_span){history->previous_shown_ns, shown_ns});
    history->previous_shown_ns = shown_ns;
}

void ps_history_mark_hitch(struct ps_history *history, struct ps_span span)
{
    for (int64_t number = first_slice(span); number <= span.end_ns / PS_SLICE_NS; number++) {
        struct ps_slice *slice = &history->slices[(uint64_t)number % PS_HISTORY_SLICES];
        slice->has_hitch |= slice->number == number;
    }
}

int64_t ps_history_mean(const struct ps_history *history, enum ps_series series, int64_t over_ns,
                        int64_t since_ns)
{
    if (history->newest_ns[series] < since_ns)
        return 0;
    int64_t last = history->newest_ns[series] / PS_SLICE_NS, sum_ns = 0, count = 0;
    for (int64_t number = last - over_ns / PS_SLICE_NS + 1; number <= last; number++) {
        const struct ps_tally *tally = &ps_history_slice(history, number)->tallies[series];
        sum_ns += tally->sum_ns;
        count += tally->count;
    }
    return count ? sum_ns / count : 0;
}
