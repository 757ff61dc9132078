#include "analysis/frame.h"

#include <stdlib.h>

void frame_init(struct frame *frame, double present_begin)
{
    static const struct frame blank = {.latency = NAN,
                                       .stage = PS_STAGE_NONE,
                                       .values = {[0 ... USUAL_FIELD_COUNT - 1] = VALUE_ABSENT}};

    *frame = blank;
    frame->present_begin = present_begin;
}

static bool make_rare_room(struct frame *frame)
{
    static const struct rare_fields blank = {
        .values = {[0 ... FIELD_COUNT - USUAL_FIELD_COUNT - 1] = VALUE_ABSENT}};

    if (frame->rare)
        return true;
    frame->rare = analysis_resize(NULL, 1, sizeof(*frame->rare));
    if (frame->rare)
        *frame->rare = blank;
    return frame->rare;
}

static bool keep_large(struct frame *frame, enum field field, double value)
{
    if (!make_rare_room(frame))
        return false;
    if (!frame->rare->large)
        frame->rare->large = analysis_resize(NULL, FIELD_COUNT, sizeof(*frame->rare->large));
    if (frame->rare->large)
        frame->rare->large[field] = value;
    return frame->rare->large;
}

void frame_set(struct frame *frame, enum field field, double value)
{
    int32_t small = VALUE_ABSENT;

    if (field <= LAST_INSTANT)
        value -= frame->present_begin;
    if (fabs(value) < INT32_MAX)
        small = (int32_t)value;
    else if (!isnan(value) && keep_large(frame, field, value))
        small = VALUE_LARGE;

    if (USUAL_FIELDS & FIELD_BIT(field))
        frame->values[place_of_field(field)] = small;
    else if (frame->rare || (small != VALUE_ABSENT && make_rare_room(frame)))
        frame->rare->values[place_of_field(field)] = small;
}

void frame_finish(struct frame *frame)
{
    if (!frame->rare)
        return;
    free(frame->rare->large);
    free(frame->rare);
    frame->rare = NULL;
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
