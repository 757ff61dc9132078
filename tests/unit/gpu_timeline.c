#include "gpu/timeline.h"

#include "check.h"

static struct ps_timeline timeline;
static const char graphics, compute;

static void add(uint64_t number, const char *queue, int64_t begin_ns, int64_t end_ns)
{
    ps_timeline_add(&timeline,
                    &(struct ps_batch){number, queue, (int64_t)number, {begin_ns, end_ns}, 1});
}

static struct ps_gpu_work frame(uint64_t previous, uint64_t last)
{
    struct ps_gpu_work work;
    CHECK(ps_timeline_frame(&timeline, &(struct ps_batch_range){last, previous, 0}, &work));
    CHECK_EQUAL(!work.reason, work.span.end_ns != 0);
    return work;
}

static void check_work(struct ps_gpu_work work, int64_t begin_ns, int64_t end_ns, int64_t busy_ns)
{
    CHECK_EQUAL(work.span.begin_ns, begin_ns);
    CHECK_EQUAL(work.span.end_ns, end_ns);
    CHECK_EQUAL(work.busy_ns, busy_ns);
}

int main(void)
{
    add(1, &graphics, 100, 200);
    add(2, &compute, 150, 250);
    add(3, &compute, 390, 600); /* submitted in the first frame, but ends in the second */
    add(4, &graphics, 300, 400);
    add(5, &graphics, 395, 399); /* a later calibration puts it before its predecessor's end */
    add(6, &graphics, 700, 800);
    check_work(frame(0, 4), 100, 400, 250);
    check_work(frame(4, 6), 390, 800, 310);
    CHECK_EQUAL(frame(0, 4).queued_ns, 100 - 1);
    CHECK_EQUAL(frame(4, 6).queued_ns, 390 - 3);

    struct ps_gpu_work unfinished;
    CHECK(!ps_timeline_frame(&timeline, &(struct ps_batch_range){7, 6, 0}, &unfinished));
    CHECK(frame(6, 6).reason);
    add(7, &graphics, 0, 0);
    CHECK(frame(6, 7).reason);

    add(1 + PS_TIMELINE_BATCHES, &graphics, 9000, 9100);
    CHECK(frame(0, 4).reason);
}
