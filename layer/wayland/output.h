/*
 * What the compositor says of one of its outputs. It is for Xwayland's windows, whose X server
 * makes up its modes. On the thread that owns the connection, which must be one of our own. That
 * thread dates events by their arrival, so nothing here waits for the compositor.
 */
#ifndef PS_WAYLAND_OUTPUT_H
#define PS_WAYLAND_OUTPUT_H

#include "wayland/connection.h"
#include "wayland/vblanks.h"

/* It starts zeroed, and must not move while it is open. */
struct ps_output_inquiry {
    const struct ps_wayland_connection *connection;
    const char *name;
    struct ps_vblanks *vblanks;
    int64_t refresh_ns; /* the answer, or 0 */

    struct wl_proxy *registry, *named;
    struct wl_proxy *callback; /* of the round trip under way */
    bool is_answered, has_bound_outputs;
    struct ps_output_global {
        const struct wl_interface *interface;
        uint32_t number;
        struct wl_proxy *proxy;
        int32_t millihertz;
    } globals[32];
    size_t global_count;
};

/*
 * Asks for the output's refresh, and for its vblanks if the compositor offers the way. It ends any
 * earlier inquiry. The name is borrowed.
 */
void ps_inquiry_begin(struct ps_output_inquiry *inquiry,
                      const struct ps_wayland_connection *connection, const char *name,
                      struct ps_vblanks *vblanks);

static inline bool ps_inquiry_is_open(const struct ps_output_inquiry *inquiry)
{
    return inquiry->callback;
}

/* While it is open, whenever the connection's socket is readable. */
void ps_inquiry_continue(struct ps_output_inquiry *inquiry);

/* Keeps the answer. It may have ended already. */
void ps_inquiry_end(struct ps_output_inquiry *inquiry);

#endif
