#include "core/resolve.h"

#include "base/time.h"
#include "sources/wayland_flags.h"

#include "check.h"

#define BEGIN_NS (1000 * PS_SECOND)
#define SHOWN_NS (BEGIN_NS + 20 * PS_MS)

static struct ps_clock_set clocks;
static struct ps_frame frame;
static struct ps_report report, next, none;
static struct ps_evidence evidence;

static void prepare(enum ps_present_mode mode, enum ps_stage stage, int64_t shown_ns,
                    int64_t gap_ns)
{
    frame = (struct ps_frame){.present.begin_ns = BEGIN_NS, .mode = mode};
    report = (struct ps_report){.outcome.status = PS_DISPLAYED, .domain = PS_MONOTONIC};
    next = report;
    report.outcome.stage_ns[stage] = shown_ns;
    next.outcome.stage_ns[stage] = shown_ns + gap_ns;
    evidence = (struct ps_evidence){.frame = &frame,
                                    .next = &frame,
                                    .stages = PS_STAGE_BIT(stage),
                                    .report = &report,
                                    .next_report = &next,
                                    .shown_before = &none,
                                    .now_ns = SHOWN_NS,
                                    .refresh_ns = 16 * PS_MS};
}

static struct ps_outcome resolved(void)
{
    struct ps_outcome outcome;
    CHECK_EQUAL(ps_resolve(&evidence, &clocks, &outcome), PS_RESOLVED);
    CHECK(outcome.status != PS_UNKNOWN || outcome.reason);
    return outcome;
}

static int status(enum ps_present_mode mode, enum ps_stage stage, int64_t gap_ns)
{
    prepare(mode, stage, SHOWN_NS, gap_ns);
    struct ps_outcome outcome = resolved();
    CHECK_EQUAL(outcome.stage_ns[stage], outcome.status == PS_DISCARDED ? 0 : SHOWN_NS);
    return outcome.status;
}

static void wayland_flags(void)
{
    static const struct ps_quirks plain, kwin = {.may_omit_zero_copy = true},
                                         gamescope = {.is_under_gamescope = true};
    static const struct {
        const struct ps_quirks *quirks;
        uint32_t flags;
        int scanout, tearing;
    } frames[] = {
        {&plain, 0, PS_SCANOUT_COMPOSITED, PS_TEARING_UNKNOWN},
        {&plain, 7, PS_SCANOUT_COMPOSITED, PS_WHOLE},
        {&plain, 4, PS_SCANOUT_COMPOSITED, PS_TEARING_UNKNOWN}, /* Mutter's virtual monitor */
        {&gamescope, 11, PS_SCANOUT_UNKNOWN, PS_TEARING_UNKNOWN},
        {&kwin, 6, PS_SCANOUT_UNKNOWN, PS_TORN},
        {&kwin, 14, PS_SCANOUT_DIRECT, PS_TORN},
        {&kwin, 7, PS_SCANOUT_COMPOSITED, PS_WHOLE},
    };
    bool has_seen_zero_copy = false;
    for (size_t i = 0; i < PS_COUNT(frames); i++) {
        struct ps_outcome outcome = {0};
        ps_read_wayland_flags(frames[i].flags, frames[i].quirks, &has_seen_zero_copy, &outcome);
        CHECK_EQUAL(outcome.scanout, frames[i].scanout);
        CHECK_EQUAL(outcome.tearing, frames[i].tearing);
    }
}

int main(void)
{
    wayland_flags();
    CHECK_EQUAL(status(PS_MODE_MAILBOX, PS_STAGE_PIXEL_OUT, 16 * PS_MS), PS_DISPLAYED);
    CHECK_EQUAL(status(PS_MODE_MAILBOX, PS_STAGE_PIXEL_OUT, 1500 * PS_US), PS_DISCARDED);
    CHECK_EQUAL(status(PS_MODE_IMMEDIATE, PS_STAGE_PIXEL_OUT, 40 * PS_US), PS_DISPLAYED);
    CHECK_EQUAL(status(PS_MODE_IMMEDIATE, PS_STAGE_PIXEL_OUT, 1), PS_DISPLAYED);
    CHECK_EQUAL(resolved().estimate, PS_ESTIMATE_READY);
    report.outcome.estimate = PS_ESTIMATE_ARRIVAL; /* two events that were read together */
    CHECK_EQUAL(resolved().estimate, PS_ESTIMATE_ARRIVAL);
    report.outcome.estimate = PS_NO_ESTIMATE;
    evidence.times_replaced_frames = true;
    CHECK_EQUAL(resolved().status, PS_DISCARDED);
    CHECK_EQUAL(status(PS_MODE_FIFO, PS_STAGE_DEQUEUED, 16 * PS_MS), PS_DISPLAYED);
    CHECK_EQUAL(status(PS_MODE_MAILBOX, PS_STAGE_DEQUEUED, 16 * PS_MS), PS_UNKNOWN);

    const int64_t impossible_ns[] = {BEGIN_NS - 5 * PS_MS, SHOWN_NS + 5 * PS_SECOND};
    for (int i = 0; i < 2; i++) {
        prepare(PS_MODE_FIFO, PS_STAGE_PIXEL_OUT, impossible_ns[i], 0);
        CHECK(resolved().reason && !resolved().stage_ns[PS_STAGE_PIXEL_OUT]);
    }

    prepare(PS_MODE_FIFO, PS_STAGE_PIXEL_OUT, BEGIN_NS - 400 * PS_US, 0);
    CHECK_EQUAL(resolved().stage_ns[PS_STAGE_PIXEL_OUT], BEGIN_NS);

    /* A compositor says that it tore, and passes on the vblank before. */
    prepare(PS_MODE_MAILBOX, PS_STAGE_PIXEL_OUT, BEGIN_NS - 9 * PS_MS, 0);
    ps_read_wayland_flags(14, &(struct ps_quirks){0}, &(bool){false}, &report.outcome);
    CHECK_EQUAL(resolved().status, PS_DISPLAYED);
    CHECK_EQUAL(resolved().stage_ns[PS_STAGE_PIXEL_OUT], BEGIN_NS);
    CHECK_EQUAL(resolved().estimate, PS_ESTIMATE_READY);

    /* Weston dates it itself. */
    prepare(PS_MODE_IMMEDIATE, PS_STAGE_PIXEL_OUT, SHOWN_NS, PS_MS);
    ps_read_wayland_flags(12, &(struct ps_quirks){0}, &(bool){false}, &report.outcome);
    CHECK(resolved().tearing == PS_TORN && resolved().estimate == PS_ESTIMATE_ARRIVAL);

    /* Through present timing, only a frame that waited for a vblank is exact. */
    static const struct {
        int64_t latency_ns, gap_ns;
        int estimate;
    } times[] = {{5 * PS_MS, 32 * PS_MS - 2 * PS_US, PS_NO_ESTIMATE},
                 {5 * PS_MS, 21 * PS_MS, PS_ESTIMATE_ARRIVAL},
                 {200 * PS_US, 16 * PS_MS, PS_ESTIMATE_ARRIVAL}};
    for (size_t i = 0; i < PS_COUNT(times); i++) {
        prepare(PS_MODE_IMMEDIATE, PS_STAGE_PIXEL_OUT, BEGIN_NS + times[i].latency_ns, 16 * PS_MS);
        struct ps_report before = report;
        before.outcome.stage_ns[PS_STAGE_PIXEL_OUT] -= times[i].gap_ns;
        evidence.shown_before = &before;
        evidence.hides_tearing = true;
        CHECK_EQUAL(resolved().estimate, times[i].estimate);
    }

    /* The app changes its present mode with the next frame. */
    prepare(PS_MODE_MAILBOX, PS_STAGE_PIXEL_OUT, SHOWN_NS, 200);
    evidence.times_replaced_frames = true;
    evidence.next = &(struct ps_frame){.present.begin_ns = BEGIN_NS, .mode = PS_MODE_FIFO};
    CHECK_EQUAL(resolved().status, PS_DISCARDED);
    evidence.next = &(struct ps_frame){.present.begin_ns = BEGIN_NS, .mode = PS_MODE_IMMEDIATE};
    CHECK_EQUAL(resolved().status, PS_UNKNOWN);

    /* The window has moved to a monitor with another clock. */
    prepare(PS_MODE_MAILBOX, PS_STAGE_PIXEL_OUT, SHOWN_NS, 16 * PS_MS);
    evidence.times_replaced_frames = true;
    CHECK_EQUAL(resolved().status, PS_DISPLAYED);
    next.domain.id++;
    CHECK_EQUAL(resolved().status, PS_UNKNOWN);

    struct ps_outcome outcome;
    prepare(PS_MODE_MAILBOX, PS_STAGE_PIXEL_OUT, SHOWN_NS, 0);
    evidence.next_report = NULL;
    CHECK_EQUAL(ps_resolve(&evidence, &clocks, &outcome), PS_AWAITS_REPORT);
    /* The next report can be read before the worker has seen the next frame. */
    evidence.next = NULL;
    evidence.next_report = &next;
    evidence.is_next_under_way = true;
    CHECK_EQUAL(ps_resolve(&evidence, &clocks, &outcome), PS_AWAITS_REPORT);
    evidence.report = NULL;
    evidence.overdue_reason = PS_LATE_REASON;
    CHECK_TEXT(resolved().reason, PS_LATE_REASON);
}
