#include "analysis/startup.h"

#include "analysis/idle.h"

#define LEAST_STALL (250 * NS_PER_MS)
#define STALL_FACTOR 4

static double time_before(struct span span, size_t index)
{
    return span.frames[index].present_begin - span.frames[index - 1].present_begin -
           idle_before(span, index);
}

bool is_stall(struct span span, size_t index, double usual_frame_time)
{
    return time_before(span, index) > fmax(LEAST_STALL, STALL_FACTOR * usual_frame_time) &&
           !(frame_get(&span.frames[index], LOST_BEFORE) > 0);
}

struct loading find_loading(struct span span, double usual_frame_time)
{
    struct loading loading = {0};

    for (size_t i = 1; i < span.count && !loading.is_over; i++) {
        if (is_stall(span, i, usual_frame_time)) {
            loading.frames = i;
            loading.stalled += time_before(span, i);
        }
        loading.is_over =
            span.frames[i].present_begin - span.frames[loading.frames].present_begin >= STEADY_TIME;
    }
    return loading;
}

/* Against the 95th percentile, so that no cadence is taken for start-up. */
static bool stands_out(double value, const struct distribution *usual)
{
    return value >= PS_HITCH_FACTOR_OFF_GRID * usual->p95 &&
           value - usual->p95 >= PS_LEAST_HITCH_EXCESS;
}

void tell_startup_apart(struct summary *summary)
{
    struct span span = summary->span;
    const struct hitches *hitches = &summary->hitches;
    size_t frames = hitches->span.frames == span.frames ? hitches->startup_frames : 0;

    summary->startup = (struct startup){0, NAN, summary->presented.mean};
    if (!hitches->searched || !span.count || span.frames[0].imported ||
        frame_get(span.frames, FRAME_NUMBER) != 0)
        return;
    for (size_t i = frames; i < STARTUP_FRAMES && i < span.count; i++) {
        if (stands_out(frame_time(span, i), &summary->frame_time) ||
            stands_out(latency(span, i), &summary->latency))
            frames = i + 1;
    }
    if (frames == 0)
        return;

    const struct frame *last = &span.frames[frames - 1];
    double end = last->present_begin + (isnan(last->latency) ? 0 : last->latency);
    double time = summary->overdue, count = time > 0;
    for (size_t i = frames; i < span.count; i++) {
        double interval = frame_time(span, i);

        time += isnan(interval) ? 0 : interval;
        count += !isnan(interval);
    }
    summary->startup = (struct startup){frames, end - span.frames[0].present_begin,
                                        time > 0 ? NS_PER_S * count / time : NAN};
}
