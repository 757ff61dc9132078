/*
 * Joins the sampler's looks at the app into spans of idle time. A span reaches from one look before
 * the first that found the app idle to the present that ends it, so it is off by at most a tick:
 *
 *     looks           |  |  |  |  |  |
 *     presents   P                     P
 *     idle       [_____________________]
 *
 * Plain logic. It starts zeroed but for its sink. The sampler's thread only.
 */
#ifndef PS_SYSTEM_IDLING_H
#define PS_SYSTEM_IDLING_H

#include "system/repose.h"

#include <presentscope/idle.h>

typedef void ps_idle_sink(void *owner, const struct ps_idle *idle);

struct ps_idling {
    ps_idle_sink *post;
    void *owner;

    int64_t begin_ns; /* of the open span, or 0 */
    int64_t seen_ns;  /* when it was last confirmed */
    int64_t looked_ns, cpu_ns, least_ns, busy_server_ns;
    bool is_hidden, spans_presents, is_posted;
    int64_t frame_idle_ns; /* in the closed spans since the newest present */
    int64_t until_ns;      /* where the last posted span ended */
};

struct ps_look {
    int64_t time_ns, present_ns, usual_ns;
    enum ps_repose repose;
    int64_t cpu_ns; /* the app's, in all */
};

/* Whether so long a time since the last present may turn out to be idle. */
bool ps_idling_wants_look(int64_t so_far_ns, int64_t usual_ns);

void ps_idling_look(struct ps_idling *idling, struct ps_look look);

/* In place of a look. `since_ns` is 0 if the window is not known to be hidden. */
void ps_idling_hidden(struct ps_idling *idling, int64_t since_ns, int64_t now_ns);

/* Nothing is known of the time from the last look to that instant. */
void ps_idling_interrupt(struct ps_idling *idling, int64_t instant_ns);

/* At the first present since the last tick. Returns how much of that frame was idle. */
int64_t ps_idling_present(struct ps_idling *idling, int64_t present_ns);

/* Whether the last look found it idle, and it has been so for long enough to count. */
static inline bool ps_is_idle(const struct ps_idling *idling)
{
    return idling->is_posted && idling->seen_ns == idling->looked_ns;
}

/* When the next look is due at the latest. */
int64_t ps_idling_due(const struct ps_idling *idling, int64_t now_ns, int64_t present_ns);

#endif
