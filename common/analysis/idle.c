#include "analysis/idle.h"

size_t first_idle_after(struct ps_idle_spans spans, double instant)
{
    return PS_FIRST_AFTER(spans, end, instant);
}

struct idle_time idle_parts(const struct machine *machine, double from, double to)
{
    struct ps_idle_spans spans = machine ? machine->idle : (struct ps_idle_spans){0};
    struct idle_time time = {0, 0};

    for (size_t i = first_idle_after(spans, from);
         from < to && i < spans.count && spans.items[i].begin < to; i++) {
        const struct ps_idle *idle = &spans.items[i];

        *(idle->is_hidden ? &time.hidden : &time.waiting) +=
            fmin(idle->end, to) - fmax(idle->begin, from);
    }
    return time;
}
