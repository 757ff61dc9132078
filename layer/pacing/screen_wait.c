#include "pacing/screen_wait.h"

#include "base/time.h"

/* After a pause, KWin works a refresh ahead for ten frames. */
#define SHORTEST_REST_FRAMES 16
#define LONGEST_REST_FRAMES 4096

int64_t ps_screen_wait_deadline(const struct ps_screen_wait *wait, int64_t presented_ns,
                                int64_t refresh_ns)
{
    if (wait->rest_left)
        return 0;
    bool is_light = wait->ended_ns && presented_ns - wait->ended_ns < refresh_ns / 2;
    return is_light ? wait->ended_ns + refresh_ns * 5 / 4 : PS_NEVER;
}

void ps_screen_wait_review(struct ps_screen_wait *wait, bool is_doubted)
{
    if (wait->was_doubted && !is_doubted)
        wait->rest_left = 0;
    wait->was_doubted = is_doubted && wait->rest_left;
}

void ps_screen_wait_end(struct ps_screen_wait *wait, int64_t deadline_ns, int64_t now_ns)
{
    if (wait->rest_left) {
        wait->rest_left--;
    } else if (now_ns >= deadline_ns) {
        wait->rest_left = wait->rest_frames = (unsigned)ps_clamp(
            INT64_C(4) * wait->rest_frames, SHORTEST_REST_FRAMES, LONGEST_REST_FRAMES);
        wait->ended_ns = 0;
    } else {
        wait->ended_ns = now_ns;
        if (deadline_ns != PS_NEVER)
            wait->rest_frames = 0;
    }
}
