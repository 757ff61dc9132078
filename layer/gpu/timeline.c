#include "gpu/timeline.h"

#include "base/time.h"

#include <stddef.h>

/* How far before the previous frame's last batch we look for one that outlasted it. */
#define LOOK_BACK 64

void ps_timeline_add(struct ps_timeline *timeline, const struct ps_batch *batch)
{
    struct ps_batch *slot = &timeline->batches[batch->number % PS_TIMELINE_BATCHES];
    if (batch->number > slot->number)
        *slot = *batch;
    if (batch->number > timeline->newest)
        timeline->newest = batch->number;
}

static const struct ps_batch *find_timed(const struct ps_timeline *timeline, uint64_t number)
{
    const struct ps_batch *batch = &timeline->batches[number % PS_TIMELINE_BATCHES];
    return batch->number == number && batch->span.end_ns ? batch : NULL;
}

/* On one queue the order is certain, while two times may rest on different calibrations. */
static bool ends_by(const struct ps_batch *batch, const struct ps_batch *boundary)
{
    return batch->queue == boundary->queue ? batch->number <= boundary->number
                                           : batch->span.end_ns <= boundary->span.end_ns;
}

/* The spans come nearly sorted, which suits insertion. */
static void insert_by_begin(struct ps_span *spans, size_t count, struct ps_span span)
{
    for (; count && spans[count - 1].begin_ns > span.begin_ns; count--)
        spans[count] = spans[count - 1];
    spans[count] = span;
}

static void sum_up(const struct ps_span *spans, size_t count, struct ps_gpu_work *work)
{
    work->span = (struct ps_span){spans[0].begin_ns, spans[0].begin_ns};
    for (size_t i = 0; i < count; i++) {
        work->busy_ns += ps_max(spans[i].end_ns - ps_max(spans[i].begin_ns, work->span.end_ns), 0);
        work->span.end_ns = ps_max(work->span.end_ns, spans[i].end_ns);
    }
}

static size_t gather(struct ps_timeline *timeline, const struct ps_batch_range *range,
                     struct ps_gpu_work *work)
{
    const struct ps_batch *last = find_timed(timeline, range->last_batch);
    const struct ps_batch *previous = find_timed(timeline, range->previous_batch);
    uint64_t number = range->previous_batch + 1;
    size_t count = 0;
    if (previous)
        number = number > LOOK_BACK ? number - LOOK_BACK : 1;

    for (; number <= timeline->newest; number++) {
        const struct ps_batch *batch = find_timed(timeline, number);
        if (batch && number > last->number && batch->submitted_ns > last->span.end_ns)
            break;
        if (batch && ends_by(batch, last) && !(previous && ends_by(batch, previous))) {
            int64_t queued_ns = ps_max(batch->span.begin_ns - batch->submitted_ns, 0);
            work->queued_ns = count ? ps_min(work->queued_ns, queued_ns) : queued_ns;
            insert_by_begin(timeline->scratch, count++, batch->span);
            work->error_ns = ps_max(work->error_ns, batch->error_ns);
        }
    }
    return count;
}

bool ps_timeline_frame(struct ps_timeline *timeline, const struct ps_batch_range *range,
                       struct ps_gpu_work *work)
{
    *work = (struct ps_gpu_work){.reason = "no GPU work was timed for it"};
    if (range->last_batch == 0 || range->last_batch == range->previous_batch)
        return true;
    if (timeline->newest > range->previous_batch + PS_TIMELINE_BATCHES) {
        work->reason = "its batches had made way for newer ones";
        return true;
    }
    if (timeline->batches[range->last_batch % PS_TIMELINE_BATCHES].number < range->last_batch) {
        work->reason = "its GPU work had not finished";
        return false;
    }
    if (!find_timed(timeline, range->last_batch)) {
        work->reason = "its timestamps could not be read or calibrated";
        return true;
    }

    size_t count = gather(timeline, range, work);
    if (count) {
        work->reason = NULL;
        sum_up(timeline->scratch, count, work);
    }
    return true;
}
