/* What the hub's tracks hold that has not been published yet. The worker only. */
#ifndef PS_RUNTIME_UNPUBLISHED_H
#define PS_RUNTIME_UNPUBLISHED_H

#include "core/hub.h"

/* Every present that began before this instant is in its track, or has been. */
int64_t ps_presents_known_until(const struct ps_hub *hub);

/* The track's next waiting frame from `*position` on, which starts as 0; or NULL. */
const struct ps_frame *ps_next_unpublished(const struct ps_track *track, uint64_t *position);

/* When the newest present that is still waiting returned, or 0. */
int64_t ps_newest_unpublished_ns(const struct ps_hub *hub);

/* Whether a frame that was presented by then is still waiting. */
bool ps_has_unpublished(const struct ps_hub *hub, int64_t instant_ns);

#endif
