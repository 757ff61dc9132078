/*
 * On Xwayland, the queue limit waits on after the compositor has taken a frame, until that is on
 * the screen. This decides how long it may. A compositor that works about a refresh ahead finds the
 * next frame too late then, however light it is, and the rate halves. Nothing tells of that but the
 * lost refresh, so after one the wait rests, and is tried again ever more rarely.
 *
 * Plain functions, for the presenting thread. It starts zeroed.
 */
#ifndef PS_PACING_SCREEN_WAIT_H
#define PS_PACING_SCREEN_WAIT_H

#include <stdbool.h>
#include <stdint.h>

struct ps_screen_wait {
    int64_t ended_ns; /* 0 after a rest */
    unsigned rest_frames, rest_left;
    bool was_doubted; /* during this rest */
};

/*
 * When to give up waiting for a frame that was presented by then: 0 during a rest, and PS_NEVER if
 * a lost refresh would be the app's own doing. `refresh_ns` is 0 if the frame need not keep to one.
 */
int64_t ps_screen_wait_deadline(const struct ps_screen_wait *wait, int64_t presented_ns,
                                int64_t refresh_ns);

/* A rest ends early once the clues, having left the compositor in doubt, show that it has room. */
void ps_screen_wait_review(struct ps_screen_wait *wait, bool is_doubted);

void ps_screen_wait_end(struct ps_screen_wait *wait, int64_t deadline_ns, int64_t now_ns);

#endif
