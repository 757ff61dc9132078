#include "pacing/watch.h"

#include "base/say.h"
#include "core/track.h"

#include <stdlib.h>

/* A rate within this share of the period is held. */
#define LEAK_DIVISOR 50
#define TOLERATED_PERIODS 4
#define LEAST_TOLERATED_NS (50 * PS_MS)

static bool was_free_to_be_on_time(const struct ps_watch *watch, const struct ps_stream *stream,
                                   const struct ps_resolved_frame *resolved)
{
    int64_t refresh_ns = ps_min(stream->refresh.duration_ns, stream->pacing.period_ns);
    int64_t ready_ns =
        ps_max(resolved->frame.present.begin_ns, resolved->outcome.stage_ns[PS_STAGE_QUEUE_END]);
    return resolved->shown_ns && ready_ns <= resolved->due_ns - refresh_ns &&
           watch->previous_shown_ns < resolved->due_ns - refresh_ns / 2;
}

static void judge(struct ps_watch *watch, const struct ps_stream *stream,
                  const struct ps_resolved_frame *resolved)
{
    /* No method can beat the refresh. */
    int64_t period_ns = ps_max(stream->pacing.period_ns, stream->refresh.duration_ns);
    int64_t leak_ns = period_ns / LEAK_DIVISOR;
    int64_t tolerated_ns = ps_max(TOLERATED_PERIODS * period_ns, LEAST_TOLERATED_NS);
    watch->excess_ns +=
        ps_min(resolved->shown_ns - watch->previous_shown_ns - period_ns, period_ns);
    watch->excess_ns -= ps_clamp(watch->excess_ns, -leak_ns, leak_ns);

    /* Without the time at which its image was ready, a late frame may be the GPU's doing. */
    bool knows_readiness = resolved->outcome.stage_ns[PS_STAGE_QUEUE_END];
    if (watch->excess_ns < -tolerated_ns)
        atomic_store(&watch->verdict, PS_PAIR(watch->attempt, PS_RATE_TOO_HIGH));
    else if (watch->excess_ns > tolerated_ns && knows_readiness)
        atomic_store(&watch->verdict, PS_PAIR(watch->attempt, PS_RATE_TOO_LOW));
    watch->excess_ns = ps_min(watch->excess_ns, tolerated_ns);
}

static void on_frame(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                     const struct ps_resolved_frame *resolved)
{
    struct ps_watch *watch = (struct ps_watch *)subscriber;
    if (resolved->shown_ns) {
        atomic_store(&watch->shown_ns, resolved->shown_ns);
        atomic_store(&watch->due_ns, resolved->due_ns);
    }
    if (watch->attempt != stream->pacing.attempt) {
        watch->attempt = stream->pacing.attempt;
        watch->excess_ns = 0;
        watch->previous_counts = false;
    }

    bool counts = stream->pacing.method < PS_PACE_SLEEP && resolved->due_ns &&
                  was_free_to_be_on_time(watch, stream, resolved);
    if (counts && watch->previous_counts && resolved->frame.number == watch->previous_number + 1)
        judge(watch, stream, resolved);
    watch->previous_number = resolved->frame.number;
    watch->previous_shown_ns = resolved->shown_ns;
    watch->previous_counts = counts;
}

static void on_stream_ended(struct ps_subscriber *subscriber, const struct ps_stream *stream)
{
    (void)stream;
    free(subscriber);
}

struct ps_watch *ps_watch_create(void)
{
    static const struct ps_subscriber_ops ops = {.frame = on_frame,
                                                 .stream_ended = on_stream_ended};
    struct ps_watch *watch = calloc(1, sizeof(*watch));
    if (watch)
        watch->subscriber.ops = &ops;
    else
        ps_warn_out_of_memory();
    return watch;
}

struct ps_shown ps_watch_shown(const struct ps_watch *watch)
{
    /* In this order, the time shown is never an older frame's than the time due. */
    struct ps_shown shown = {0};
    if (watch) {
        shown.due_ns = atomic_load(&watch->due_ns);
        shown.shown_ns = atomic_load(&watch->shown_ns);
    }
    return shown;
}

enum ps_verdict ps_watch_verdict(const struct ps_watch *watch, uint32_t attempt)
{
    uint64_t verdict = watch ? atomic_load(&watch->verdict) : 0;
    return PS_PAIR_HIGH(verdict) == attempt ? PS_PAIR_LOW(verdict) : PS_RATE_HELD;
}
