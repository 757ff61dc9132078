/*
 * The vblanks of one display, from the kernel. One thread owns this; it starts zeroed.
 *
 * The layer never opens a card's device, because whoever opens one that has no master becomes its
 * master, and locks the compositor out. The descriptor is the one that a compositor hands to any
 * client of its drm-lease protocol, which can only read.
 */
#ifndef PS_WAYLAND_VBLANKS_H
#define PS_WAYLAND_VBLANKS_H

#include "base/identity.h"

#include <stdint.h>

struct ps_vblank {
    uint64_t count;
    int64_t time_ns; /* of its first pixel; 0 if there is none */
};

struct ps_vblanks {
    uint32_t crtc; /* 0 while closed */
    int card;      /* readable once an awaited vblank has come */
    struct ps_identity identity;
    bool is_awaited;
};

/* Takes the descriptor, and keeps it if it is closed so far and that card drives this output. */
void ps_vblanks_adopt(struct ps_vblanks *vblanks, int card, const char *output);
void ps_vblanks_close(struct ps_vblanks *vblanks);

/* Returns the latest one, and has the next one signalled, unless the display is off. */
struct ps_vblank ps_vblanks_await(struct ps_vblanks *vblanks);

/* Once the descriptor is readable. */
struct ps_vblank ps_vblanks_take(struct ps_vblanks *vblanks);

#endif
