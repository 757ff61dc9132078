#include "log/analysis_frame.h"

#include "log/field_values.h"

#define SET(line, key, type, place, value, meaning)                                                \
    if (PS_IS_THERE(value))                                                                        \
        frame_set(frame, place, (double)PS_VALUE_OF(value));

static double period(int64_t ns)
{
    return ns > 0 ? (double)ns : NAN;
}

void ps_analysis_frame(struct frame *frame, const struct ps_stream *stream,
                       const struct ps_resolved_frame *f)
{
    frame_init(frame, (double)f->frame.present.begin_ns);
    PS_FRAME_FIELDS(SET, SET, SET, PS_FIELD_SKIP)
    frame_set(frame, REFRESH, period(stream->refresh.duration_ns));
    frame_set(frame, PACING_PERIOD, period(stream->pacing.period_ns));
    frame_set(frame, LOST_BEFORE, 0);

    frame->status = f->outcome.status;
    frame->stage = ps_display_stage(stream->facts.stages);
    frame->refresh_mode = stream->refresh.mode;
    frame->present_mode = f->frame.mode;
    frame->estimate = f->outcome.estimate;
    frame->scanout = f->outcome.scanout;
    frame->tearing = f->outcome.tearing;
    frame->paced_by_sleep =
        stream->pacing.method == PS_PACE_SLEEP || stream->pacing.method == PS_PACE_LATE_SLEEP;
    if (frame->status != PS_DISCARDED && frame->stage != PS_STAGE_NONE)
        frame->latency = frame_get(frame, frame->stage) - frame->present_begin;
}
