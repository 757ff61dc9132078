/* Placing frames on Xwayland. The sequences are those that tests/desktops showed, in milliseconds.
 */
#include "x11/xwayland.h"

#include "check.h"

#define AT(ms) (1000 * PS_SECOND + (int64_t)((ms)*PS_MS))
#define REFRESH_MS 16

static struct ps_xwayland_clues clues;

static void begin(bool has_vblanks)
{
    memset(&clues, 0, sizeof(clues));
    pthread_mutex_init(&clues.lock, NULL);
    for (uint32_t serial = 1; serial < 20; serial++)
        ps_clues_present(&clues, serial);
    for (int count = 0; has_vblanks && count < 20; count++)
        ps_clues_vblank(&clues, (struct ps_vblank){100 + count, AT(count * REFRESH_MS)});
}

static struct ps_resolved_frame taken(uint32_t serial, enum ps_present_mode mode, double taken_ms)
{
    bool waits = mode == PS_MODE_FIFO;
    ps_clues_take(&clues, serial, AT(taken_ms));
    return (struct ps_resolved_frame){
        .frame = {.number = serial - 1, .mode = mode, .present.begin_ns = AT(taken_ms - 3)},
        .outcome = {.stage_ns[PS_STAGE_DEQUEUED] = AT(taken_ms),
                    .status = waits ? PS_DISPLAYED : PS_UNKNOWN,
                    .estimate = waits ? PS_ESTIMATE_XWAYLAND : PS_ESTIMATE_ARRIVAL}};
}

static struct ps_outcome placed(uint32_t serial, enum ps_present_mode mode, double taken_ms)
{
    struct ps_resolved_frame frame = taken(serial, mode, taken_ms);
    CHECK(ps_clues_place(&clues, &frame, REFRESH_MS * PS_MS, PS_NEVER));
    return frame.outcome;
}

#define CHECK_PLACED(outcome, kind, ms)                                                            \
    do {                                                                                           \
        struct ps_outcome got = (outcome);                                                         \
        CHECK_EQUAL(got.estimate, kind);                                                           \
        CHECK_EQUAL(got.stage_ns[PS_STAGE_PIXEL_OUT], AT(ms));                                     \
    } while (0)

static void direct_scanout(void)
{
    /* KWin takes a frame two refreshes ahead. */
    begin(true);
    ps_clues_release(&clues, 1, AT(48.25));
    CHECK_PLACED(placed(2, PS_MODE_FIFO, 16.5), PS_ESTIMATE_RELEASE, 48);
    CHECK(strstr(ps_clues_why_queued(&clues, false), "a refresh or more ahead"));
    CHECK(!ps_clues_is_pending(&clues, 3, PS_MODE_FIFO, AT(49)));
    CHECK(ps_clues_is_pending(&clues, 4, PS_MODE_FIFO, AT(49)));
    ps_clues_release(&clues, 2, AT(70));
    CHECK_PLACED(placed(3, PS_MODE_FIFO, 40), PS_ESTIMATE_XWAYLAND, 48);

    for (int lead_ms = 15; lead_ms <= 18; lead_ms += 3) {
        begin(true);
        ps_clues_release(&clues, 1, AT(48.25));
        placed(2, PS_MODE_FIFO, 48 - lead_ms);
        CHECK_EQUAL(clues.placed.is_deep, lead_ms > REFRESH_MS);
        clues.is_taken_before_display = true;
        clues.placed.held_count = 3;
        CHECK_EQUAL(!ps_clues_why_queued(&clues, false), lead_ms < REFRESH_MS);
        CHECK(strstr(ps_clues_why_queued(&clues, true), "a refresh or more ahead"));
    }

    /* Weston offers no vblanks. */
    for (int is_nested = 0; is_nested < 2; is_nested++) {
        begin(false);
        clues.may_be_nested = is_nested;
        for (uint32_t serial = 2; serial < 6; serial++) {
            bool is_dated = serial >= 4 && !is_nested;
            ps_clues_release(&clues, serial - 1, AT(serial * 16));
            CHECK_PLACED(placed(serial, PS_MODE_FIFO, serial * 16 - 7),
                         is_dated ? PS_ESTIMATE_RELEASE : PS_ESTIMATE_XWAYLAND,
                         serial * 16 - (is_dated ? 0 : 7));
        }
        CHECK(!ps_clues_why_queued(&clues, false));
    }
}

/* Xwayland may be busy for some milliseconds at a vblank. */
static void late_news(void)
{
    begin(false);
    const double late_ms[] = {0, 0, 0, 0.3, 0, 0.3, 0, 0, 0, 4, 0, 7, 8, 9, 5, 12};
    for (uint32_t serial = 2; serial < PS_COUNT(late_ms); serial++) {
        double released_ms = serial * 16 + late_ms[serial];
        ps_clues_release(&clues, serial - 1, AT(released_ms));
        struct ps_outcome outcome = placed(serial, PS_MODE_FIFO, serial * 16 - 7);
        if (serial < 4 || (serial >= 11 && serial < 14))
            CHECK_PLACED(outcome, PS_ESTIMATE_XWAYLAND, serial * 16 - 7);
        else
            CHECK_PLACED(outcome, PS_ESTIMATE_RELEASE, serial == 9 ? 9 * 16 : released_ms);
    }

    /* On Mutter, a frame was on the screen before Xwayland heard that it was taken. */
    begin(true);
    clues.is_taken_before_display = true;
    CHECK_PLACED(placed(1, PS_MODE_FIFO, 17), PS_ESTIMATE_XWAYLAND, 16);
    for (uint32_t serial = 2; serial < 5; serial++) {
        ps_clues_release(&clues, serial - 1, AT(serial * 16 + 0.25));
        placed(serial, PS_MODE_FIFO, serial * 16 - 7);
    }
    ps_clues_release(&clues, 4, AT(80.25)); /* KWin and Sway can still make this vblank */
    CHECK_PLACED(placed(5, PS_MODE_FIFO, 79.5), PS_ESTIMATE_RELEASE, 80);
    ps_clues_release(&clues, 5, AT(98.5));
    struct ps_resolved_frame frame = taken(6, PS_MODE_FIFO, 98.5);
    CHECK(!ps_clues_place(&clues, &frame, REFRESH_MS * PS_MS, AT(100)));
    ps_clues_take(&clues, 7, AT(105));
    ps_clues_release(&clues, 6, AT(116));
    CHECK_PLACED(placed(6, PS_MODE_FIFO, 98.5), PS_ESTIMATE_RELEASE, 96);
    CHECK_PLACED(placed(7, PS_MODE_FIFO, 105), PS_ESTIMATE_RELEASE, 112);

    /* Late news looks the same as compositing, until the next release. */
    for (uint32_t serial = 8; serial <= 10; serial++) {
        ps_clues_take(&clues, serial, AT(serial * 16 + 2.5));
        ps_clues_release(&clues, serial - 1, AT(serial * 16 + 2.5));
    }
    CHECK_PLACED(placed(8, PS_MODE_FIFO, 130.5), PS_ESTIMATE_XWAYLAND, 128);
    CHECK_PLACED(placed(9, PS_MODE_FIFO, 146.5), PS_ESTIMATE_XWAYLAND, 144);
}

static void dropped(void)
{
    for (int drops = 0; drops < 2; drops++) {
        begin(true);
        clues.drops_taken_frames = drops;
        ps_clues_release(&clues, 1, AT(32.25));
        CHECK_EQUAL(placed(2, PS_MODE_FIFO, 16.5).status, PS_DISPLAYED);
        ps_clues_release(&clues, 3, AT(55));
        ps_clues_release(&clues, 2, AT(64.25));
        CHECK_EQUAL(placed(3, PS_MODE_FIFO, 35).status, PS_UNKNOWN);
        CHECK_PLACED(placed(3, PS_MODE_FIFO, 35), PS_ESTIMATE_XWAYLAND, 48);
        CHECK_EQUAL(placed(4, PS_MODE_FIFO, 55).status, drops ? PS_UNKNOWN : PS_DISPLAYED);
    }
}

static void explicit_sync(void)
{
    begin(true);
    ps_clues_acquire(&clues, 1, (struct ps_span){AT(20), AT(32.25)});
    CHECK_PLACED(placed(2, PS_MODE_FIFO, 25), PS_ESTIMATE_RELEASE, 32);
    ps_clues_acquire(&clues, 2, (struct ps_span){AT(64.25), AT(64.3125)});
    CHECK_PLACED(placed(3, PS_MODE_FIFO, 41), PS_ESTIMATE_XWAYLAND, 48);
}

static void composited(void)
{
    for (int is_known = 0; is_known < 2; is_known++) {
        begin(true);
        clues.is_taken_before_display = is_known;
        ps_clues_release(&clues, 1, AT(32.25));
        CHECK_PLACED(placed(2, PS_MODE_FIFO, 32.5), PS_ESTIMATE_XWAYLAND, is_known ? 48 : 32);
        CHECK(strstr(ps_clues_why_queued(&clues, false), "does not tell"));
    }
    struct ps_outcome hidden = placed(3, PS_MODE_FIFO, 50);
    struct ps_resolved_frame late = taken(4, PS_MODE_FIFO, 1050);
    late.frame.present.begin_ns = AT(40);
    CHECK(hidden.status == PS_DISPLAYED && ps_clues_place(&clues, &late, 0, PS_NEVER));
    CHECK(late.outcome.status == PS_UNKNOWN && !late.outcome.stage_ns[PS_STAGE_PIXEL_OUT]);
}

static void without_vsync(void)
{
    begin(true);
    const double released_ms[] = {0, 32.25, 22, 27, 48.25, 51, 54};
    for (uint32_t serial = 1; serial <= 6; serial++)
        ps_clues_release(&clues, serial, AT(released_ms[serial]));
    CHECK_EQUAL(placed(2, PS_MODE_MAILBOX, 17).status, PS_DISCARDED);
    CHECK_EQUAL(placed(3, PS_MODE_MAILBOX, 22).status, PS_DISCARDED);
    CHECK_EQUAL(placed(4, PS_MODE_MAILBOX, 27).status, PS_DISPLAYED);
    CHECK_PLACED(placed(4, PS_MODE_MAILBOX, 27), PS_ESTIMATE_XWAYLAND, 32);
    /* A compositor that waits for the GPU holds each image a little, and shows few of them. */
    CHECK_EQUAL(placed(5, PS_MODE_MAILBOX, 45).status, PS_UNKNOWN);
    CHECK_PLACED(placed(6, PS_MODE_IMMEDIATE, 51), PS_ESTIMATE_XWAYLAND, 48);
}

static void waiting(void)
{
    begin(false);
    ps_clues_release(&clues, 1, AT(16));
    struct ps_resolved_frame frame = taken(3, PS_MODE_FIFO, 25);
    CHECK(!ps_clues_place(&clues, &frame, 0, AT(30)));
    CHECK(ps_clues_is_pending(&clues, 3, PS_MODE_FIFO, AT(30)));
    CHECK(!ps_clues_is_pending(&clues, 3, PS_MODE_FIFO, AT(300)));
    ps_clues_release(&clues, 2, AT(25));
    CHECK(!ps_clues_is_pending(&clues, 3, PS_MODE_FIFO, AT(30)));

    ps_clues_vblank(&clues, (struct ps_vblank){7, AT(16)});
    CHECK(!ps_clues_place(&clues, &frame, 0, AT(30)));
    CHECK(ps_clues_is_pending(&clues, 3, PS_MODE_FIFO, AT(30)));
    CHECK(!ps_clues_is_pending(&clues, 3, PS_MODE_IMMEDIATE, AT(30)));
    /* With one vblank missing, the next is no bound. */
    ps_clues_vblank(&clues, (struct ps_vblank){9, AT(48)});
    CHECK(!ps_clues_is_pending(&clues, 3, PS_MODE_FIFO, AT(49)));
    CHECK_PLACED(placed(3, PS_MODE_FIFO, 25), PS_ESTIMATE_XWAYLAND, 25);
}

int main(void)
{
    direct_scanout();
    late_news();
    dropped();
    explicit_sync();
    composited();
    without_vsync();
    waiting();
}
