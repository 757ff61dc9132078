/*
 * Notices when an app that has been presenting presents nothing. Nothing runs when such an app is
 * killed, so its logs get signs of life beforehand, ever more rarely. The worker only.
 */
#ifndef PS_RUNTIME_SILENCE_H
#define PS_RUNTIME_SILENCE_H

#include "core/hub.h"

struct ps_silence {
    struct ps_subscriber subscriber;
    int64_t since_ns;  /* when the newest present returned, or the app last ceased to be idle */
    int64_t unseen_ns; /* until then, presents may have gone by without a frame */
    int64_t signed_ns;
    struct ps_idle idle; /* the newest. While it is ongoing, it is the sign of life */
    int64_t left_ns; /* since then the app has been exiting or without a swapchain; or PS_NEVER */
};

void ps_silence_init(struct ps_silence *silence);

/*
 * After each pass, with the instant at which it began. `is_measuring` says whether each present
 * leaves a frame. Publishes a sign of life if one is due, and returns when the next is, or
 * PS_NEVER.
 */
int64_t ps_silence_follow(struct ps_silence *silence, const struct ps_hub *hub, enum ps_phase phase,
                          bool is_measuring, int64_t now_ns);

/* How a log ends that stops at this instant. No frame is overdue from an app that has left. */
static inline enum run_end ps_ending_at(const struct ps_silence *silence, int64_t end_ns)
{
    return silence->left_ns <= end_ns ? ENDED_EXIT : ENDED_STOPPED;
}

#endif
