/*
 * Owns every swapchain's track, and drains them to the subscribers. A zeroed hub is empty. It is
 * the worker's, unless noted.
 */
#ifndef PS_CORE_HUB_H
#define PS_CORE_HUB_H

#include "core/drain.h"

struct ps_hub {
    _Atomic(struct ps_track *) adopted; /* newest first */
    _Atomic(struct ps_note *) posted;   /* likewise */
    _Atomic uint32_t swapchains;
    struct ps_track *tracks;           /* oldest first */
    struct ps_subscriber *subscribers; /* to every swapchain; they outlive the hub */
    bool has_lingered;                 /* the worker's */
    struct ps_note *unfreed; /* at exit, which a signal handler may have called inside malloc */
};

struct ps_progress {
    bool is_followed; /* by pacing, GPU timers or an annotator, which need frequent rounds */
    uint64_t new_events;
    bool pending;          /* another pass is needed, even if nothing more is presented */
    uint32_t owed_capture; /* as in struct ps_drained */
};

/* Any thread. Numbers the track's swapchain. Setting the track's `closed` gives it up for good. */
void ps_hub_adopt(struct ps_hub *hub, struct ps_track *track);

/* Any thread. The hub takes the note over, publishes it in the next pass, and frees it. */
void ps_hub_post(struct ps_hub *hub, struct ps_note *note);

/* The hub fills in the pass's subscribers. */
struct ps_progress ps_hub_drain(struct ps_hub *hub, struct ps_pass pass);

bool ps_hub_is_empty(const struct ps_hub *hub);

/* Every present that began before this instant is in its track, or has been. */
int64_t ps_presents_known_until(const struct ps_hub *hub);

/* The track's next waiting frame from `*position` on, which starts as 0; or NULL. */
const struct ps_frame *ps_next_unpublished(const struct ps_track *track, uint64_t *position);

/* When the newest present that is still waiting returned, or 0. */
int64_t ps_newest_unpublished_ns(const struct ps_hub *hub);

/* Whether a frame that was presented by then is still waiting. */
bool ps_has_unpublished(const struct ps_hub *hub, int64_t instant_ns);

#endif
