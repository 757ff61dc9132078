/* The queue limit's wait for the screen, against a compositor that schedules as KWin does. */
#include "pacing/screen_wait.h"

#include "base/time.h"
#include "check.h"

#define REFRESH_NS (16 * PS_MS)

struct desktop {
    /* It draws what has come by this long before a vblank, and then tells that it has taken it. */
    int64_t lead_ns, drawing_ns;
    struct ps_screen_wait wait;
    int64_t now_ns, shown_ns;
    int64_t latency_ns; /* of the latest frame */
};

static int64_t vblank_from(int64_t time_ns)
{
    return (time_ns + REFRESH_NS - 1) / REFRESH_NS * REFRESH_NS;
}

/* Returns how many refreshes had no new frame. */
static int64_t play(struct desktop *desktop, int frames, int64_t work_ns)
{
    int64_t lost = 0;
    while (frames--) {
        int64_t presented_ns = desktop->now_ns + work_ns;
        int64_t shown_ns =
            ps_max(vblank_from(presented_ns + desktop->lead_ns), desktop->shown_ns + REFRESH_NS);
        int64_t taken_ns = shown_ns - desktop->lead_ns + desktop->drawing_ns;
        int64_t deadline_ns = ps_screen_wait_deadline(&desktop->wait, presented_ns, REFRESH_NS);
        desktop->now_ns = ps_clamp(deadline_ns, taken_ns, vblank_from(taken_ns));
        ps_screen_wait_end(&desktop->wait, deadline_ns, desktop->now_ns);

        lost += desktop->shown_ns ? (shown_ns - desktop->shown_ns) / REFRESH_NS - 1 : 0;
        desktop->shown_ns = shown_ns;
        desktop->latency_ns = shown_ns - presented_ns;
    }
    return lost;
}

static void a_light_game_keeps_its_rate(void)
{
    for (int64_t lead_ns = 3 * PS_MS; lead_ns <= 2 * REFRESH_NS; lead_ns += PS_MS / 2) {
        for (int64_t work_ns = PS_MS / 4; work_ns < REFRESH_NS / 2; work_ns += PS_MS) {
            struct desktop desktop = {.lead_ns = lead_ns, .drawing_ns = 2 * PS_MS};
            int64_t lost = play(&desktop, 3600, work_ns);
            CHECK(lost <= 5);
            if (lead_ns + work_ns <= REFRESH_NS)
                CHECK(lost == 0 && desktop.latency_ns == REFRESH_NS - work_ns);
        }
    }
}

static void the_wait_returns_with_the_compositor(void)
{
    struct desktop desktop = {.lead_ns = REFRESH_NS, .drawing_ns = 2 * PS_MS};
    for (int pause = 0; pause < 5; pause++) {
        desktop.lead_ns = REFRESH_NS;
        CHECK_EQUAL(play(&desktop, 10, PS_MS), 1);
        desktop.lead_ns = 5 * PS_MS;
        CHECK_EQUAL(play(&desktop, 12, PS_MS), 0);
        CHECK_EQUAL(desktop.latency_ns, REFRESH_NS - PS_MS);
    }

    desktop.lead_ns = REFRESH_NS;
    play(&desktop, 100000, PS_MS);
    desktop.lead_ns = 5 * PS_MS;
    CHECK_EQUAL(play(&desktop, 4100, PS_MS), 0);
    CHECK_EQUAL(desktop.latency_ns, REFRESH_NS - PS_MS);
}

static void clues_of_room_end_a_long_rest(void)
{
    struct desktop desktop = {.lead_ns = REFRESH_NS, .drawing_ns = 2 * PS_MS};
    play(&desktop, 500, PS_MS);
    ps_screen_wait_review(&desktop.wait, false); /* they may be older than the lost refresh */
    CHECK_EQUAL(play(&desktop, 10, PS_MS), 0);
    ps_screen_wait_review(&desktop.wait, true);
    desktop.lead_ns = 14 * PS_MS;
    ps_screen_wait_review(&desktop.wait, false);
    CHECK_EQUAL(play(&desktop, 2, PS_MS), 0);
    CHECK_EQUAL(desktop.latency_ns, REFRESH_NS - PS_MS);
}

static void a_slow_frame_is_not_blamed_on_the_compositor(void)
{
    struct desktop desktop = {.lead_ns = 5 * PS_MS, .drawing_ns = 2 * PS_MS};
    play(&desktop, 10, PS_MS);
    CHECK_EQUAL(play(&desktop, 1, 14 * PS_MS), 1);
    CHECK_EQUAL(play(&desktop, 2, PS_MS), 0);
    CHECK_EQUAL(desktop.latency_ns, REFRESH_NS - PS_MS);
    CHECK_EQUAL(ps_screen_wait_deadline(&desktop.wait, desktop.now_ns + PS_MS, 0), PS_NEVER);
}

int main(void)
{
    a_light_game_keeps_its_rate();
    the_wait_returns_with_the_compositor();
    clues_of_room_end_a_long_rest();
    a_slow_frame_is_not_blamed_on_the_compositor();
}
