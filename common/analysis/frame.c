#include "analysis/frame.h"

#include <stdlib.h>

void frame_init(struct frame *frame, double present_begin)
{
    static const struct frame blank = {
        .latency = NAN, .stage = PS_STAGE_NONE, .values = {[0 ... FIELD_COUNT - 1] = VALUE_ABSENT}};

    *frame = blank;
    frame->present_begin = present_begin;
}

void frame_set(struct frame *frame, enum field field, double value)
{
    if (field <= LAST_INSTANT)
        value -= frame->present_begin;

    if (isnan(value)) {
        frame->values[field] = VALUE_ABSENT;
    } else if (fabs(value) < INT32_MAX) {
        frame->values[field] = (int32_t)value;
    } else {
        if (!frame->large)
            frame->large = analysis_resize(NULL, FIELD_COUNT, sizeof(*frame->large));
        frame->values[field] = frame->large ? VALUE_LARGE : VALUE_ABSENT;
        if (frame->large)
            frame->large[field] = value;
    }
}

void frame_finish(struct frame *frame)
{
    free(frame->large);
    frame->large = NULL;
}

struct ps_samples samples_between(const struct machine *machine, enum ps_sample_kind kind,
                                  double from, double to)
{
    if (!machine || !machine->samples[kind].count)
        return (struct ps_samples){NULL, 0};

    struct ps_samples all = machine->samples[kind];
    size_t first = ps_first_sample_after(all, from), end = ps_first_sample_after(all, to);
    end += end < all.count && all.items[end].time - all.items[end].values[PS_SPAN] < to;
    return (struct ps_samples){all.items + first, end > first ? end - first : 0};
}
