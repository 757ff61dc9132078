#include "analysis/startup.h"

#include <string.h>

#define STARTUP_FRAMES 5
#define SLOW_FACTOR                                                                                \
    1.8 /* against the 95th percentile, so that no cadence is taken for start-up                   \
         */
#define LEAST_EXCESS (4 * NS_PER_MS)

static bool stands_out(double value, const struct distribution *usual)
{
    return value >= SLOW_FACTOR * usual->p95 && value - usual->p95 >= LEAST_EXCESS;
}

void tell_startup_apart(struct summary *summary)
{
    struct span span = summary->span;
    struct hitches *hitches = &summary->hitches;
    size_t frames = 0, early = 0;

    summary->startup = (struct startup){0, NAN, summary->presented.mean};
    if (!hitches->searched || span.frames[0].imported || frame_get(span.frames, FRAME_NUMBER) != 0)
        return;
    for (; early < hitches->count && hitches->items[early].index < STARTUP_FRAMES; early++)
        frames = hitches->items[early].index + 1;
    for (size_t i = frames; i < STARTUP_FRAMES; i++) {
        if (stands_out(frame_time(span, i), &summary->frame_time) ||
            stands_out(latency(span, i), &summary->latency))
            frames = i + 1;
    }
    if (frames == 0)
        return;
    if (early) {
        hitches->count -= early;
        memmove(hitches->items, hitches->items + early, hitches->count * sizeof(*hitches->items));
    }

    const struct frame *last = &span.frames[frames - 1];
    double end = last->present_begin + (isnan(last->latency) ? 0 : last->latency);
    double time = 0, count = 0;
    for (size_t i = frames; i < span.count; i++) {
        double interval = frame_time(span, i);

        time += isnan(interval) ? 0 : interval;
        count += !isnan(interval);
    }
    summary->startup = (struct startup){frames, end - span.frames[0].present_begin,
                                        time > 0 ? NS_PER_S * count / time : NAN};
}
