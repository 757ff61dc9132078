/* Matching the X server's events to presents, and what each event proves. */
#include "base/time.h"
#include "check.h"
#include "x11/matcher.h"

#include <xcb/present.h>

#define COPY XCB_PRESENT_COMPLETE_MODE_COPY
#define FLIP XCB_PRESENT_COMPLETE_MODE_FLIP
#define SKIP XCB_PRESENT_COMPLETE_MODE_SKIP
#define MOST_TICKETS 4096

struct chain {
    struct ps_x11_series series;
    struct ps_outcome outcomes[MOST_TICKETS];
    uint64_t tickets;
};

static const struct ps_x11_survey plain = {.is_viewable = true};
static struct ps_x11_matcher matcher;
static struct chain old, new;
static int64_t now_ns;

static void conclude(struct ps_x11_series *series, uint32_t serial, uint64_t ticket,
                     const struct ps_outcome *outcome)
{
    (void)serial;
    ((struct chain *)series->owner)->outcomes[ticket] = *outcome;
}

static void begin(struct chain *chain)
{
    memset(chain, 0, sizeof(*chain));
    chain->series.conclude = conclude;
    chain->series.owner = chain;
    ps_x11_add_series(&matcher, &chain->series);
}

static void restart(void)
{
    matcher = (struct ps_x11_matcher){0};
    begin(&old);
}

static const char *present(struct chain *chain, int count)
{
    const char *reason = NULL;
    while (count--)
        reason = ps_x11_expect(&chain->series, ++chain->tickets, PS_MODE_FIFO, now_ns);
    return reason;
}

static int64_t hear(uint32_t serial, uint8_t mode)
{
    now_ns += 10 * PS_MS;
    ps_x11_match(&matcher, &(struct ps_x11_completion){serial, mode, now_ns, now_ns + 1}, &plain);
    return now_ns;
}

static int64_t time_of(const struct chain *chain, uint64_t ticket)
{
    return chain->outcomes[ticket].stage_ns[PS_STAGE_PIXEL_OUT];
}

#define CHECK_HEARD(chain, ticket, serial)                                                         \
    do {                                                                                           \
        int64_t sent_ns = hear(serial, FLIP);                                                      \
        CHECK_EQUAL(time_of(chain, ticket), sent_ns);                                              \
    } while (0)

static void a_skip_may_overtake_a_flip(void)
{
    restart();
    present(&old, 3);
    hear(2, SKIP);
    CHECK_HEARD(&old, 1, 1);
    CHECK_HEARD(&old, 3, 3);
    CHECK_EQUAL(old.outcomes[2].status, PS_DISCARDED);
    CHECK_EQUAL(old.series.settled, 3);
}

static void serials_wrap(void)
{
    restart();
    old.series.newest = old.series.settled = old.series.known_settled = UINT32_MAX - 2000;
    for (uint32_t ticket = 1; ticket < MOST_TICKETS; ticket++) {
        CHECK(!present(&old, 1));
        CHECK_HEARD(&old, ticket, UINT32_MAX - 2000 + ticket);
    }
}

static void a_serial_that_two_await_goes_to_neither(bool is_destroyed)
{
    restart();
    present(&old, 2);
    CHECK_HEARD(&old, 1, 1);
    begin(&new);
    if (is_destroyed)
        ps_x11_remove_series(&matcher, &old.series, now_ns);
    present(&new, 3);
    CHECK_HEARD(&new, 1, 1);
    hear(2, FLIP);
    hear(2, FLIP);
    CHECK(!time_of(&old, 2) && !time_of(&new, 2));
    CHECK(strstr(new.outcomes[2].reason, "other swapchain"));
    CHECK_HEARD(&new, 3, 3);
}

static void a_ghost_ends_when_heard_or_outlived(bool is_heard)
{
    restart();
    present(&old, 30);
    for (uint32_t serial = 1; serial < 30; serial++)
        hear(serial, FLIP);
    ps_x11_remove_series(&matcher, &old.series, now_ns);
    begin(&new);
    if (is_heard)
        hear(30, FLIP);
    for (uint32_t serial = 1; serial <= 40; serial++) {
        present(&new, 1);
        CHECK_HEARD(&new, serial, serial);
    }
}

/* As when a layer beneath ours generates frames. */
static void an_event_without_a_present_ends_the_matching(uint32_t stray)
{
    restart();
    present(&old, 2);
    CHECK_HEARD(&old, 1, 1);
    hear(90000, COPY);
    CHECK(!old.series.fault);
    hear(stray, FLIP);
    hear(2, FLIP);
    CHECK_EQUAL(time_of(&old, 2), 0);
    CHECK_TEXT(old.outcomes[2].reason, PS_X11_MISNUMBERED);
    CHECK_TEXT(present(&old, 1), PS_X11_MISNUMBERED);
}

static void an_unknown_driver_must_count_from_one(uint32_t first)
{
    restart();
    old.series.is_on_trial = true;
    present(&old, 3);
    for (uint32_t i = 0; i < 3; i++)
        hear(first + i, FLIP);
    for (uint64_t ticket = 1; ticket <= 3; ticket++)
        CHECK_EQUAL(old.outcomes[ticket].status, first == 1 ? PS_DISPLAYED : PS_UNKNOWN);
}

static void matching_resumes_after_a_long_silence(void)
{
    restart();
    CHECK(!present(&old, PS_X11_MOST_AWAITED));
    CHECK(present(&old, 100));
    hear(PS_X11_MOST_AWAITED + 100, FLIP);
    for (uint64_t ticket = 1; ticket <= old.tickets; ticket++)
        CHECK_EQUAL(time_of(&old, ticket), 0);
    CHECK(!present(&old, 1));
    CHECK_HEARD(&old, old.tickets, (uint32_t)old.tickets);
}

static void what_an_event_proves(void)
{
    enum {
        STALE = 900,
        PRESENTED = 1000,
        FRESH = 2000,
        HEARD = 3000
    };
    static const struct ps_x11_survey tearing = {.is_viewable = true, .flips_without_vblank = true},
                                      composited = {.is_viewable = true, .has_compositor = true},
                                      xwayland = {.is_viewable = true, .is_xwayland = true};
    static const struct {
        const struct ps_x11_survey *survey;
        int mode, completed_as, stamp, time, estimate, scanout, tearing;
    } cases[] = {
        {&tearing, PS_MODE_FIFO, FLIP, FRESH, FRESH, 0, PS_SCANOUT_DIRECT, PS_WHOLE},
        {&composited, PS_MODE_MAILBOX, FLIP, FRESH, FRESH, 0, PS_SCANOUT_DIRECT, PS_WHOLE},
        {&plain, PS_MODE_IMMEDIATE, FLIP, FRESH, FRESH, 0, PS_SCANOUT_DIRECT, PS_WHOLE},
        {&tearing, PS_MODE_IMMEDIATE, FLIP, FRESH, HEARD, PS_ESTIMATE_ARRIVAL, PS_SCANOUT_DIRECT,
         PS_TORN},
        {&tearing, PS_MODE_FIFO_RELAXED, FLIP, FRESH, FRESH, 0, PS_SCANOUT_DIRECT, PS_WHOLE},
        {&tearing, PS_MODE_FIFO_RELAXED, FLIP, STALE, HEARD, PS_ESTIMATE_ARRIVAL, PS_SCANOUT_DIRECT,
         PS_TORN},
        {&plain, PS_MODE_FIFO, COPY, FRESH, FRESH, PS_ESTIMATE_COPY, PS_SCANOUT_COPIED, 0},
        {&plain, PS_MODE_IMMEDIATE, COPY, STALE, HEARD, PS_ESTIMATE_ARRIVAL, PS_SCANOUT_COPIED,
         PS_TORN},
        {&composited, PS_MODE_FIFO, XCB_PRESENT_COMPLETE_MODE_SUBOPTIMAL_COPY, FRESH, FRESH,
         PS_ESTIMATE_COPY, PS_SCANOUT_COMPOSITED, 0},
        {&composited, PS_MODE_IMMEDIATE, COPY, STALE, HEARD, PS_ESTIMATE_ARRIVAL,
         PS_SCANOUT_COMPOSITED, 0},
        {&xwayland, PS_MODE_FIFO, FLIP, FRESH, FRESH, PS_ESTIMATE_XWAYLAND, 0, 0},
        {&xwayland, PS_MODE_MAILBOX, FLIP, STALE, HEARD, PS_ESTIMATE_ARRIVAL, 0, 0},
    };
    for (size_t i = 0; i < PS_COUNT(cases); i++) {
        struct ps_x11_completion completion = {1, (uint8_t)cases[i].completed_as, cases[i].stamp,
                                               HEARD};
        struct ps_outcome outcome =
            ps_x11_judge(&completion, cases[i].survey, cases[i].mode, PRESENTED);
        enum ps_stage stage = cases[i].survey == &xwayland ? PS_STAGE_DEQUEUED : PS_STAGE_PIXEL_OUT;
        CHECK_EQUAL(outcome.stage_ns[stage], cases[i].time);
        CHECK_EQUAL(outcome.estimate, cases[i].estimate);
        CHECK_EQUAL(outcome.scanout, cases[i].scanout);
        CHECK_EQUAL(outcome.tearing, cases[i].tearing);
    }
}

int main(void)
{
    a_skip_may_overtake_a_flip();
    serials_wrap();
    for (int either = 0; either < 2; either++) {
        a_serial_that_two_await_goes_to_neither(either);
        a_ghost_ends_when_heard_or_outlived(either);
        an_event_without_a_present_ends_the_matching(either ? 1 : 3);
    }
    for (uint32_t first = 0; first < 3; first++)
        an_unknown_driver_must_count_from_one(first);
    an_unknown_driver_must_count_from_one(5000);
    matching_resumes_after_a_long_silence();
    what_an_event_proves();
    return 0;
}
