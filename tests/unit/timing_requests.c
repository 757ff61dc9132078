#include "sources/timing_requests.h"

#include "base/time.h"

#include "check.h"

#define BOTH_STAGES (PS_STAGE_BIT(PS_STAGE_QUEUE_END) | PS_STAGE_BIT(PS_STAGE_PIXEL_OUT))
#define NOW_NS PS_SECOND

static struct ps_requests requests;

static void start(void)
{
    requests = (struct ps_requests){.offered_stages = BOTH_STAGES, .track = ps_track_create()};
    CHECK(ps_requests_resize(&requests, 8));
}

static void stop(void)
{
    ps_track_destroy(requests.track);
    ps_requests_finish(&requests);
}

static struct ps_request *ask(uint64_t ticket, uint64_t id)
{
    return ps_requests_add(
        &requests, &(struct ps_request){
                       .ticket = ticket, .id = id, .is_named = id != 0, .stages = BOTH_STAGES});
}

static void answer(uint64_t id, uint64_t shown, bool complete)
{
    VkPresentStageTimeEXT times[] = {{PS_STAGE_BIT(PS_STAGE_QUEUE_END), 7},
                                     {PS_STAGE_BIT(PS_STAGE_PIXEL_OUT), shown}};
    ps_requests_take(&requests,
                     &(VkPastPresentationTimingEXT){.presentId = id,
                                                    .presentStageCount = complete ? 2 : 1,
                                                    .pPresentStages = times,
                                                    .reportComplete = complete});
}

/* -1 without a report. */
static int64_t shown(uint64_t ticket)
{
    const struct ps_report *report = ps_track_find_report(requests.track, ticket);
    return report ? report->outcome.stage_ns[PS_STAGE_PIXEL_OUT] : -1;
}

static void records_without_ids_are_matched_by_order(void)
{
    start();
    ask(1, 7);
    atomic_store(&ask(2, 0)->fate, PS_REQUEST_VOID);
    ask(3, 0);
    ask(4, 0);
    CHECK(!ps_requests_begin_read(&requests));
    answer(7, 100, true);
    answer(0, 300, true);
    answer(0, 0, false);
    ps_requests_end_read(&requests, 0, NOW_NS);
    CHECK(shown(1) == 100 && shown(2) == -1 && shown(3) == 300 && shown(4) == -1);
    CHECK_EQUAL(ps_requests_load(&requests), 1);

    CHECK(ps_requests_resize(&requests, 16));
    ps_requests_begin_read(&requests);
    answer(0, 400, true);
    CHECK_EQUAL(shown(4), 400);
    stop();
}

static void a_missing_record_keeps_its_slot_but_blocks_nothing(void)
{
    start();
    ask(1, 1);
    ask(2, 2);
    CHECK(ps_requests_begin_read(&requests));
    answer(2, 200, true);
    ps_requests_end_read(&requests, 0, NOW_NS);
    CHECK(shown(1) == -1 && shown(2) == 200);
    ps_requests_end_read(&requests, 0, NOW_NS + PS_SECOND);
    CHECK_EQUAL(shown(1), 0);
    CHECK_EQUAL(ps_requests_load(&requests), 1);

    for (uint64_t ticket = 3; ticket < 11; ticket++)
        CHECK(ask(ticket, ticket) != NULL);
    CHECK(ask(11, 11) == NULL);
    ps_requests_begin_read(&requests);
    answer(1, 100, true);
    CHECK_EQUAL(ps_requests_load(&requests), 8);
    CHECK_EQUAL(shown(3), -1);
    stop();
}

static void an_overdue_frame_keeps_its_partial_times_and_its_place(void)
{
    start();
    ask(1, 0);
    ask(2, 0);
    ps_requests_begin_read(&requests);
    CHECK(ps_requests_has_overdue(&requests, 1) && !ps_requests_has_overdue(&requests, 0));
    answer(0, 0, false);
    ps_requests_end_read(&requests, 1, NOW_NS);
    const struct ps_report *report = ps_track_find_report(requests.track, 1);
    CHECK(report && report->outcome.status == PS_UNKNOWN &&
          report->outcome.stage_ns[PS_STAGE_QUEUE_END] == 7);

    ps_requests_begin_read(&requests);
    answer(0, 100, true);
    answer(0, 200, true);
    CHECK(shown(1) == 0 && shown(2) == 200);
    stop();
}

int main(void)
{
    records_without_ids_are_matched_by_order();
    a_missing_record_keeps_its_slot_but_blocks_nothing();
    an_overdue_frame_keeps_its_partial_times_and_its_place();
}
