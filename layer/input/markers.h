/*
 * Keeps an app's latency markers until the present that shows their frame. A marker has a frame's
 * id but no time, so we stamp it. Ids are tied to a present in one of two ways:
 *
 * - The presenting thread announces the id just before. This is the only way under vkd3d-proton,
 *   whose ids are the game's and not its present ids.
 * - The id is the present id, as VK_NV_low_latency2 says.
 *
 * Markers that neither ties are dropped: order alone cannot tell how many frames ahead another
 * thread is. Any thread; the lock is held across no other call.
 */
#ifndef PS_INPUT_MARKERS_H
#define PS_INPUT_MARKERS_H

#include "core/frame.h"

/* Each has ids of its own. If several mark one frame, the first of them counts. */
enum ps_marker_origin {
    PS_FROM_HEADER,
    PS_FROM_LOW_LATENCY,
    PS_FROM_ANTI_LAG,
    PS_MARKER_ORIGINS,
};

struct ps_frame_key {
    enum ps_marker_origin origin;
    uint64_t swapchain; /* 0 for markers that belong to the device */
    uint64_t id;
};

struct ps_markers;

/* Returns NULL when out of memory. Release it with free(). */
struct ps_markers *ps_markers_create(void);

void ps_markers_set(struct ps_markers *markers, struct ps_frame_key key, enum ps_marker marker,
                    int64_t time_ns);

/* This thread's next present shows that frame. Once `is_out_of_band`, no id is a present id. */
void ps_markers_announce(struct ps_markers *markers, struct ps_frame_key key, bool is_out_of_band);

/* During its present, fills in the frame's `marker_ns`, which no other present gets, and
 * `reflex_id`. */
void ps_markers_take(struct ps_markers *markers, uint64_t swapchain, struct ps_frame *frame);

#endif
