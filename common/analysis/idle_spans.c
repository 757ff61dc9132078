/* Keeps the spans of idle.h up to date. */
#include "analysis/idle.h"

#include <string.h>

void add_idle(struct ps_idle_spans *spans, struct ps_idle idle)
{
    while (spans->count && spans->items[spans->count - 1].begin >= idle.begin)
        spans->count--;
    if (spans->count && spans->items[spans->count - 1].end > idle.begin)
        spans->items[spans->count - 1].end = idle.begin;

    struct ps_idle *items = analysis_resize(spans->items, spans->count + 1, sizeof(*items));
    if (!items)
        return;
    spans->items = items;
    items[spans->count++] = idle;
}

void prolong_idle(struct ps_idle_spans *spans, double instant, bool is_present)
{
    struct ps_idle *last = spans->count ? &spans->items[spans->count - 1] : NULL;

    if (!last || !last->is_ongoing || !(instant > last->end))
        return;
    last->end = instant;
    last->is_ongoing = last->is_hidden || !is_present;
}

void forget_idle(struct ps_idle_spans *spans, double instant)
{
    size_t old = first_idle_after(*spans, instant);

    spans->count -= old;
    if (old)
        memmove(spans->items, spans->items + old, spans->count * sizeof(*spans->items));
}
