/*
 * When a frame reached the screen on Xwayland, which knows only when the compositor took it.
 *
 * A compositor that draws the frame into an image of its own releases the previous one by the time
 * that it has taken this one. One that has the display read the app's images cannot release it
 * until this one has replaced it on the screen:
 *
 *     composited   release ... taken ......... vblank
 *     direct                   taken ......... vblank, release
 *
 * So a release that comes well after dates the display. Anything else gives only a lower bound.
 *
 * Plain functions on the clues of one swapchain. The receiver, the presenting thread and the worker
 * share them. Those that every present calls take no lock. Frames go by their serials, which count
 * from 1.
 */
#ifndef PS_X11_XWAYLAND_H
#define PS_X11_XWAYLAND_H

#include "core/track.h"
#include "wayland/vblanks.h"

#define PS_KEPT_VBLANKS 1024

/* Zeroed, but for the lock and the first three flags. */
struct ps_xwayland_clues {
    bool is_taken_before_display; /* the compositor never calls back just after the vblank */
    bool drops_taken_frames;      /* even with vsync */
    bool may_be_nested;           /* so it may hold an image for no display's sake */

    atomic_bool hears_releases; /* with explicit sync, the X server does not tell of them */
    struct ps_clue_slot {
        _Atomic uint32_t serial;
        atomic_bool is_released;
        _Atomic int64_t taken_ns, released_ns; /* as we heard of them, or 0 */
    } frames[PS_TRACK_EVENTS];

    pthread_mutex_t lock;                      /* for the rest */
    struct ps_vblank vblanks[PS_KEPT_VBLANKS]; /* by their count */
    uint64_t newest_vblank;

    /* What placing one frame leaves for the next. */
    struct ps_placing {
        uint32_t serial;
        uint32_t holder;     /* the latest frame that may have reached the screen */
        unsigned held_count; /* of releases in a row that came late enough to date a frame */
        bool is_deep;        /* the compositor takes frames over a refresh ahead */
        bool is_nearly_deep; /* or almost one */
        int64_t taken_ns;
        int64_t beat_ns;     /* the latest release that kept the display's beat, or began one */
        unsigned beat_count; /* rises with each that keeps it, and falls with each that does not */
        struct ps_outcome outcome;
    } placed;
};

void ps_clues_present(struct ps_xwayland_clues *clues, uint32_t serial);
void ps_clues_take(struct ps_xwayland_clues *clues, uint32_t serial, int64_t heard_ns);
void ps_clues_release(struct ps_xwayland_clues *clues, uint32_t serial, int64_t heard_ns);
/* The app got this frame's image back. That dates its release only if the call had to wait. */
void ps_clues_acquire(struct ps_xwayland_clues *clues, uint32_t serial, struct ps_span call);
void ps_clues_vblank(struct ps_xwayland_clues *clues, struct ps_vblank vblank);

/*
 * Adds `pixel_out` to a frame that has `dequeued`. Frames come in order, perhaps repeatedly.
 * Returns false while a clue may still come, unless `now_ns` is PS_NEVER.
 */
bool ps_clues_place(struct ps_xwayland_clues *clues, struct ps_resolved_frame *resolved,
                    int64_t refresh_ns, int64_t now_ns);

/*
 * Whether waiting on, after the compositor has taken this frame, would shorten the queue. Where the
 * compositor itself keeps two frames, waiting for both would only halve the rate.
 */
bool ps_clues_is_pending(struct ps_xwayland_clues *clues, uint32_t serial,
                         enum ps_present_mode mode, int64_t now_ns);

/*
 * Why such waiting may leave frames queued all the same, or NULL. It takes NULL for no clues.
 * `has_cost_refresh` says that it did so when it was last tried.
 */
const char *ps_clues_why_queued(struct ps_xwayland_clues *clues, bool has_cost_refresh);

#endif
