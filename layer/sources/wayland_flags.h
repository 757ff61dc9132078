/* What the flags of wp_presentation prove about a frame. A plain function. */
#ifndef PS_SOURCES_WAYLAND_FLAGS_H
#define PS_SOURCES_WAYLAND_FLAGS_H

#include "core/frame.h"
#include "driver/quirks.h"

/* As the protocol defines them. */
enum {
    PS_WAYLAND_VSYNC = 1,
    PS_WAYLAND_HW_CLOCK = 2,
    PS_WAYLAND_HW_COMPLETION = 4,
    PS_WAYLAND_ZERO_COPY = 8,
};

/* `has_seen_zero_copy` starts as false, and is kept from one frame to the next. */
static inline void ps_read_wayland_flags(uint32_t flags, const struct ps_quirks *quirks,
                                         bool *has_seen_zero_copy, struct ps_outcome *outcome)
{
    bool is_zero_copy = flags & PS_WAYLAND_ZERO_COPY;
    outcome->has_presentation_flags = true;
    outcome->presentation_flags = (uint16_t)flags;
    if (quirks->is_under_gamescope)
        return;

    *has_seen_zero_copy |= is_zero_copy;
    if (*has_seen_zero_copy || !quirks->may_omit_zero_copy)
        outcome->scanout = is_zero_copy ? PS_SCANOUT_DIRECT : PS_SCANOUT_COMPOSITED;
    /*
     * A compositor that runs on a timer claims no vsync either, but does not tear. Mutter then
     * still says that the hardware signalled the frame, though not that it dated or read it.
     */
    if (flags & PS_WAYLAND_VSYNC)
        outcome->tearing = PS_WHOLE;
    else if (flags & PS_WAYLAND_HW_COMPLETION && (is_zero_copy || flags & PS_WAYLAND_HW_CLOCK))
        outcome->tearing = PS_TORN;
    /* Weston reads its own clock when it hears of such a flip. */
    if (outcome->tearing == PS_TORN && !(flags & PS_WAYLAND_HW_CLOCK))
        outcome->estimate = PS_ESTIMATE_ARRIVAL;
}

#endif
