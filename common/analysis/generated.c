#include "analysis/generated.h"

/* How the value of two successive presents comes from theirs. */
enum joining {
    OF_LATER,   /* what became of the image */
    OF_EARLIER, /* what came before the present; between the two, it is a part of the present */
    OF_EITHER,  /* the earlier one's, if it has one */
    LARGER,
    SUM,
};

static const enum joining joinings[FIELD_COUNT] = {
    [FRAME_NUMBER] = OF_EARLIER,
    [HELD] = OF_EARLIER,
    [LATE_HELD] = OF_EARLIER,
    [WAIT_HELD] = OF_EARLIER,
    [PRESENT_WAIT] = OF_EARLIER,
    [SYNC] = OF_EARLIER,
    [COMPILE] = OF_EARLIER,
    [COMPILE_COUNT] = OF_EARLIER,
    [ACQUIRE_BEGIN] = OF_EITHER,
    [ACQUIRE_END] = OF_EITHER,
    [GPU_BEGIN] = OF_EITHER,
    [INPUT] = OF_EITHER,
    [LAST_INPUT] = OF_EITHER,
    [INPUT_ERROR] = OF_EITHER,
    [PRESS] = OF_EITHER,
    [CLICK] = OF_EITHER,
    [RESPONSE_TO] = OF_EITHER,
    [INPUT_SAMPLE] = OF_EITHER,
    [SIMULATION_BEGIN] = OF_EITHER,
    [SIMULATION_END] = OF_EITHER,
    [SUBMIT_BEGIN] = OF_EITHER,
    [SUBMIT_END] = OF_EITHER,
    [GPU_END] = LARGER,
    [GPU_BUSY] = SUM,
    [GPU_UNTIMED] = SUM,
    [OTHER_SYNC] = SUM,
    [OTHER_COMPILE] = SUM,
    [GENERATED] = SUM,
    [GENERATED_SHOWN] = SUM,
};

static double joined_value(enum field field, double earlier, double later)
{
    switch (joinings[field]) {
    case OF_EARLIER:
        return earlier;
    case OF_EITHER:
        return isnan(earlier) ? later : earlier;
    case LARGER:
        return fmax(earlier, later);
    case SUM:
        return isnan(earlier) ? later : earlier + ps_or_zero(later);
    default:
        return later;
    }
}

static void join(const struct frame *earlier, struct frame *later)
{
    struct frame joined = *later;

    joined.rare = NULL;
    joined.present_begin = earlier->present_begin;
    joined.latency += later->present_begin - earlier->present_begin;
    for (int field = 0; field < FIELD_COUNT; field++)
        frame_set(&joined, field,
                  joined_value(field, frame_get(earlier, field), frame_get(later, field)));
    frame_finish(later);
    *later = joined;
}

bool join_generated(struct generated_run *run, struct frame *frame, bool is_generated)
{
    if (is_generated) {
        frame_set(frame, GENERATED, 1);
        frame_set(frame, GENERATED_SHOWN, frame->status == PS_DISPLAYED);
    }
    /* Where presents were lost in between, the run belongs to a frame that is not there. */
    if (run->is_open &&
        frame_get(&run->joined, FRAME_NUMBER) + frame_get(&run->joined, GENERATED) ==
            frame_get(frame, FRAME_NUMBER))
        join(&run->joined, frame);
    generated_run_finish(run);
    if (is_generated)
        *run = (struct generated_run){*frame, true};
    return !is_generated;
}

void generated_run_finish(struct generated_run *run)
{
    if (run->is_open)
        frame_finish(&run->joined);
    run->is_open = false;
}

double number_after(const struct frame *frame)
{
    return frame_get(frame, FRAME_NUMBER) + ps_or_zero(frame_get(frame, GENERATED)) + 1;
}

struct multipliers multipliers_of(struct span span)
{
    double generated = NAN, shown = 0, displayed = 0;

    for (const struct frame *frame = span.frames; frame < span.frames + span.count; frame++) {
        displayed += frame->status == PS_DISPLAYED;
        if (isnan(frame_get(frame, GENERATED)))
            continue;
        generated = ps_or_zero(generated) + frame_get(frame, GENERATED);
        shown += ps_or_zero(frame_get(frame, GENERATED_SHOWN));
    }
    return (struct multipliers){1 + generated / span.count,
                                isnan(generated) || !displayed ? NAN : 1 + shown / displayed};
}
