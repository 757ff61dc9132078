#include "pacing/feedback.h"

#include "base/say.h"
#include "core/track.h"

#include <stdlib.h>

/* A rate within this share of the period is held. */
#define LEAK_DIVISOR 50
#define TOLERATED_PERIODS 4
#define LEAST_TOLERATED_NS (50 * PS_MS)
#define QUEUED_FRAMES 30
#define KEPT_RESULTS 256

struct ps_results {
    atomic_uint head, tail;
    struct ps_result ring[KEPT_RESULTS];
};

static bool was_free_to_be_on_time(const struct ps_feedback *feedback,
                                   const struct ps_stream *stream,
                                   const struct ps_resolved_frame *resolved)
{
    int64_t refresh_ns = ps_min(stream->refresh.duration_ns, stream->pacing.period_ns);
    int64_t ready_ns =
        ps_max(resolved->frame.present.begin_ns, resolved->outcome.stage_ns[PS_STAGE_QUEUE_END]);
    return resolved->shown_ns && ready_ns <= resolved->due_ns - refresh_ns &&
           feedback->previous_shown_ns < resolved->due_ns - refresh_ns / 2;
}

static void judge(struct ps_feedback *feedback, const struct ps_stream *stream,
                  const struct ps_resolved_frame *resolved)
{
    /* No method can beat the refresh. */
    int64_t period_ns = ps_max(stream->pacing.period_ns, stream->refresh.duration_ns);
    int64_t leak_ns = period_ns / LEAK_DIVISOR;
    int64_t tolerated_ns = ps_max(TOLERATED_PERIODS * period_ns, LEAST_TOLERATED_NS);
    feedback->excess_ns +=
        ps_min(resolved->shown_ns - feedback->previous_shown_ns - period_ns, period_ns);
    feedback->excess_ns -= ps_clamp(feedback->excess_ns, -leak_ns, leak_ns);

    /* Without the time at which its image was ready, a late frame may be the GPU's doing. */
    bool knows_readiness = resolved->outcome.stage_ns[PS_STAGE_QUEUE_END];
    if (feedback->excess_ns < -tolerated_ns)
        atomic_store(&feedback->finding, PS_PAIR(feedback->attempt, PS_RATE_TOO_HIGH));
    else if (feedback->excess_ns > tolerated_ns && knows_readiness)
        atomic_store(&feedback->finding, PS_PAIR(feedback->attempt, PS_RATE_TOO_LOW));
    feedback->excess_ns = ps_min(feedback->excess_ns, tolerated_ns);
}

static void keep_result(struct ps_results *results, const struct ps_resolved_frame *resolved)
{
    unsigned head = atomic_load(&results->head);
    if (head - atomic_load(&results->tail) == KEPT_RESULTS)
        return;
    const struct ps_frame *frame = &resolved->frame;
    struct ps_gpu_work gpu = frame->gpu.untimed ? (struct ps_gpu_work){0} : resolved->gpu;
    int64_t ready_ns = ps_max(resolved->outcome.stage_ns[PS_STAGE_QUEUE_END], gpu.span.end_ns);
    results->ring[head % KEPT_RESULTS] = (struct ps_result){
        .number = frame->number,
        .acquire = frame->acquire,
        .present = frame->present,
        .present_wait_ns = resolved->stalls.own[PS_STALL_PRESENT_WAIT].ns,
        .ready_ns = ready_ns ? ps_max(ready_ns, frame->present.begin_ns) : 0,
        .shown_ns = resolved->shown_ns,
        .gpu_busy_ns = gpu.busy_ns,
        .gpu_queued_ns = gpu.queued_ns,
    };
    atomic_store(&results->head, head + 1);
}

/* One frame in a few may be an exception, so the count falls by steps. */
static void count_queued(atomic_uint *count, bool is_queued)
{
    atomic_store(count, (unsigned)ps_clamp((int64_t)atomic_load(count) + (is_queued ? 1 : -2), 0,
                                           INT64_C(2) * QUEUED_FRAMES));
}

static void look_for_queue(struct ps_feedback *feedback, const struct ps_stream *stream,
                           const struct ps_resolved_frame *resolved)
{
    int64_t interval_ns = resolved->shown_ns - feedback->previous_shown_ns;
    int64_t ready_ns = resolved->outcome.stage_ns[PS_STAGE_QUEUE_END];
    int64_t queued_ns = resolved->shown_ns - interval_ns * 3 / 2;
    bool is_slow = stream->pacing.period_ns && interval_ns > stream->pacing.period_ns * 51 / 50;
    count_queued(&feedback->queued, is_slow && resolved->frame.present.begin_ns < queued_ns);
    count_queued(&feedback->queued_for_display, is_slow && ready_ns && ready_ns < queued_ns);
}

static void on_frame(struct ps_subscriber *subscriber, const struct ps_stream *stream,
                     const struct ps_resolved_frame *resolved)
{
    struct ps_feedback *feedback = (struct ps_feedback *)subscriber;
    struct ps_results *results = atomic_load(&feedback->results);
    if (results)
        keep_result(results, resolved);
    if (resolved->shown_ns && feedback->previous_shown_ns)
        look_for_queue(feedback, stream, resolved);
    if (resolved->shown_ns) {
        atomic_store(&feedback->shown_ns, resolved->shown_ns);
        atomic_store(&feedback->due_ns, resolved->due_ns);
    }
    if (feedback->attempt != stream->pacing.attempt) {
        feedback->attempt = stream->pacing.attempt;
        feedback->excess_ns = 0;
        atomic_store(&feedback->queued, 0);
        atomic_store(&feedback->queued_for_display, 0);
        feedback->previous_counts = false;
    }

    bool counts = stream->pacing.method < PS_PACE_SLEEP && resolved->due_ns &&
                  was_free_to_be_on_time(feedback, stream, resolved);
    if (counts && feedback->previous_counts &&
        resolved->frame.number == feedback->previous_number + 1)
        judge(feedback, stream, resolved);
    feedback->previous_number = resolved->frame.number;
    feedback->previous_shown_ns = resolved->shown_ns;
    feedback->previous_counts = counts;
}

static void on_stream_ended(struct ps_subscriber *subscriber, const struct ps_stream *stream)
{
    (void)stream;
    free(atomic_load(&((struct ps_feedback *)subscriber)->results));
    free(subscriber);
}

struct ps_feedback *ps_feedback_create(void)
{
    static const struct ps_subscriber_ops ops = {.frame = on_frame,
                                                 .stream_ended = on_stream_ended};
    struct ps_feedback *feedback = calloc(1, sizeof(*feedback));
    if (feedback)
        feedback->subscriber.ops = &ops;
    else
        ps_warn_out_of_memory();
    return feedback;
}

struct ps_shown ps_feedback_shown(const struct ps_feedback *feedback)
{
    /* In this order, the time shown is never an older frame's than the time due. */
    struct ps_shown shown = {0};
    if (feedback) {
        shown.due_ns = atomic_load(&feedback->due_ns);
        shown.shown_ns = atomic_load(&feedback->shown_ns);
    }
    return shown;
}

enum ps_rate_finding ps_feedback_finding(const struct ps_feedback *feedback, uint32_t attempt)
{
    uint64_t finding = feedback ? atomic_load(&feedback->finding) : 0;
    return PS_PAIR_HIGH(finding) == attempt ? PS_PAIR_LOW(finding) : PS_RATE_HELD;
}

bool ps_feedback_sees_queue(const struct ps_feedback *feedback, bool for_display)
{
    return feedback && atomic_load(for_display ? &feedback->queued_for_display
                                               : &feedback->queued) >= QUEUED_FRAMES;
}

bool ps_feedback_keep_results(struct ps_feedback *feedback)
{
    if (feedback && !atomic_load(&feedback->results))
        atomic_store(&feedback->results, calloc(1, sizeof(struct ps_results)));
    return feedback && atomic_load(&feedback->results);
}

bool ps_feedback_take(struct ps_feedback *feedback, struct ps_result *result)
{
    struct ps_results *results = atomic_load(&feedback->results);
    unsigned tail = atomic_load(&results->tail);
    if (tail == atomic_load(&results->head))
        return false;
    *result = results->ring[tail % KEPT_RESULTS];
    atomic_store(&results->tail, tail + 1);
    return true;
}
