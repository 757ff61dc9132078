#include "base/time.h"
#include "pacing/grid.h"
#include "pacing/method.h"

#include "check.h"

#define START_NS (1000 * PS_SECOND)
#define REFRESH_NS 16683350 /* 59.94 Hz */

static const struct ps_refresh fixed = {REFRESH_NS, PS_REFRESH_FIXED};

static struct ps_shown shown_at(int64_t shown_ns)
{
    return (struct ps_shown){shown_ns, PS_NEVER};
}

static void targets_lie_on_refreshes(void)
{
    struct ps_grid grid = {.period_ns = 1e9 / 30};
    int64_t first_ns = ps_grid_next_instant(&grid, START_NS + 5 * PS_MS, fixed, shown_at(START_NS));
    CHECK_EQUAL(first_ns, START_NS + 2 * REFRESH_NS);
    for (int64_t i = 1; i < 1000; i++) {
        int64_t now_ns = grid.last_ns + i % 25 * PS_MS, noise_ns = i % 3 * 100 * PS_US;
        CHECK_EQUAL(ps_grid_next_instant(&grid, now_ns, fixed, shown_at(START_NS + noise_ns)),
                    first_ns + 2 * i * REFRESH_NS);
    }

    int64_t stalled_ns = grid.last_ns + 505 * PS_MS;
    int64_t resumed_ns = ps_grid_next_instant(&grid, stalled_ns, fixed, shown_at(START_NS));
    CHECK_NEAR(resumed_ns, stalled_ns + REFRESH_NS, REFRESH_NS * 0.5);
    CHECK_EQUAL((resumed_ns - START_NS) % REFRESH_NS, 0);
}

static void durations_average_to_the_period(void)
{
    struct ps_grid grid = {.period_ns = 1e9 / 50};
    int64_t total_ns = 0;
    for (int i = 0; i < 500; i++) {
        int64_t duration_ns = ps_grid_next_duration(&grid, START_NS + total_ns, fixed);
        CHECK(duration_ns == REFRESH_NS || duration_ns == 2 * REFRESH_NS);
        total_ns += duration_ns;
    }
    CHECK_NEAR(total_ns, 10 * PS_SECOND, REFRESH_NS);
    CHECK_EQUAL(ps_grid_cycles(&(struct ps_grid){.period_ns = 2 * REFRESH_NS},
                               (struct ps_refresh){REFRESH_NS, PS_REFRESH_VARIABLE}),
                0);
}

/* Returns the time from the previous present to that of a frame that takes `work_ns`. */
static int64_t present_after(struct ps_grid *grid, int64_t *presented_ns, int64_t work_ns)
{
    int64_t before_ns = *presented_ns;
    *presented_ns = ps_max(before_ns, ps_grid_next_deadline(grid, before_ns)) + work_ns;
    return *presented_ns - before_ns;
}

static void sleeping_neither_bursts_nor_slows_a_slow_app(void)
{
    struct ps_grid grid = {.period_ns = 20 * PS_MS};
    int64_t presented_ns = START_NS;
    present_after(&grid, &presented_ns, 5 * PS_MS);
    CHECK_EQUAL(present_after(&grid, &presented_ns, 5 * PS_MS), 20 * PS_MS);
    CHECK_EQUAL(present_after(&grid, &presented_ns, 500 * PS_MS), 515 * PS_MS);
    CHECK_EQUAL(present_after(&grid, &presented_ns, 5 * PS_MS), 20 * PS_MS);
    present_after(&grid, &presented_ns, 70 * PS_MS);
    present_after(&grid, &presented_ns, 70 * PS_MS);
    for (int i = 0; i < 10; i++)
        CHECK_EQUAL(present_after(&grid, &presented_ns, 70 * PS_MS), 70 * PS_MS);
}

static unsigned unfit;

static enum ps_pacing_method method(enum ps_pacing_preference wanted, unsigned targets, bool fifo,
                                    bool app)
{
    const char *reason = NULL;
    enum ps_pacing_method chosen = ps_choose_method(
        &(struct ps_pacing_situation){wanted, targets, unfit, "it failed", .app_sets_targets = app,
                                      .mode_takes_targets = fifo, .present_takes_target = true},
        &reason);
    CHECK(reason != NULL);
    return chosen;
}

static void the_method_suits_the_situation(void)
{
    const unsigned relative = 1u << PS_PACE_RELATIVE, both = relative | 1u << PS_PACE_ABSOLUTE;
    CHECK_EQUAL(method(PS_PACING_AUTO, both, true, false), PS_PACE_ABSOLUTE);
    CHECK_EQUAL(method(PS_PACING_RELATIVE, both, true, false), PS_PACE_RELATIVE);
    CHECK_EQUAL(method(PS_PACING_ABSOLUTE, relative, true, false), PS_PACE_RELATIVE);
    CHECK_EQUAL(method(PS_PACING_ABSOLUTE, both, false, false), PS_PACE_SLEEP);
    CHECK_EQUAL(method(PS_PACING_AUTO, 0, true, false), PS_PACE_SLEEP);
    CHECK_EQUAL(method(PS_PACING_SLEEP, both, true, true), PS_PACE_APP);
    unfit = 1u << PS_PACE_ABSOLUTE;
    CHECK_EQUAL(method(PS_PACING_ABSOLUTE, both, true, false), PS_PACE_RELATIVE);
    unfit = both;
    CHECK_EQUAL(method(PS_PACING_AUTO, both, true, false), PS_PACE_SLEEP);
}

static void targets_never_run_far_ahead(void)
{
    struct ps_grid grid = {.period_ns = 20 * PS_MS, .images = 3};
    for (int64_t now_ns = START_NS; now_ns < START_NS + PS_SECOND; now_ns += PS_MS) {
        CHECK(ps_grid_next_instant(&grid, now_ns, fixed, shown_at(0)) <= now_ns + 100 * PS_MS);
        CHECK_EQUAL(grid.has_run_ahead, now_ns >= START_NS + 5 * PS_MS);
    }
}

/* Frames are shown `interval_ns` apart, and were ready `lead_ns` before they were due. */
static enum ps_rate_finding finding(int64_t interval_ns, int64_t lead_ns)
{
    struct ps_feedback *feedback = ps_feedback_create();
    struct ps_stream stream = {.refresh = fixed,
                               .pacing = {"", 33 * PS_MS, PS_PACE_RELATIVE, .attempt = 7}};
    for (int64_t i = 0; i < 300; i++) {
        struct ps_resolved_frame resolved = {.frame.number = i,
                                             .shown_ns = START_NS + i * interval_ns};
        resolved.due_ns = resolved.shown_ns - interval_ns + stream.pacing.period_ns;
        resolved.outcome.stage_ns[PS_STAGE_QUEUE_END] = resolved.due_ns - lead_ns;
        feedback->subscriber.ops->frame(&feedback->subscriber, &stream, &resolved);
    }
    enum ps_rate_finding found = ps_feedback_finding(feedback, 7);
    CHECK_EQUAL(ps_feedback_finding(feedback, 8), PS_RATE_HELD);
    feedback->subscriber.ops->stream_ended(&feedback->subscriber, &stream);
    return found;
}

int main(void)
{
    CHECK_EQUAL(finding(33300 * PS_US, 30 * PS_MS), PS_RATE_HELD);
    CHECK_EQUAL(finding(35 * PS_MS, 30 * PS_MS), PS_RATE_TOO_LOW);
    CHECK_EQUAL(finding(31 * PS_MS, 30 * PS_MS), PS_RATE_TOO_HIGH);
    CHECK_EQUAL(finding(50 * PS_MS, -5 * PS_MS), PS_RATE_HELD);
    targets_never_run_far_ahead();
    targets_lie_on_refreshes();
    durations_average_to_the_period();
    sleeping_neither_bursts_nor_slows_a_slow_app();
    the_method_suits_the_situation();
}
