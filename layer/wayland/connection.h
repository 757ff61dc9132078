/*
 * The app's connection to its compositor, and the globals that we have bound on it. The library is
 * the one that the app has loaded; the layer does not link to it.
 *
 * A registry cannot be destroyed, and the compositor sends every new global to each one, so a
 * connection is asked for one only once. The app may disconnect without telling us, so the record
 * and its objects are never freed. It is constant; any thread.
 */
#ifndef PS_WAYLAND_CONNECTION_H
#define PS_WAYLAND_CONNECTION_H

#include "base/identity.h"

#include <wayland-client-core.h>

// clang-format off
#define PS_WAYLAND_FUNCTIONS(X) \
    X(display_create_queue) X(display_roundtrip_queue) X(display_dispatch_queue_pending) \
    X(display_prepare_read_queue) X(display_read_events) X(display_cancel_read) X(display_flush) \
    X(display_get_fd) X(display_get_error) X(event_queue_destroy) X(proxy_create_wrapper) \
    X(proxy_wrapper_destroy) X(proxy_set_queue) X(proxy_marshal_constructor_versioned) \
    X(proxy_marshal) X(proxy_add_listener) X(proxy_add_dispatcher) X(proxy_destroy) \
    X(proxy_get_id) X(display_connect_to_fd) X(display_disconnect)
// clang-format on

#define PS_DECLARE_WAYLAND_FUNCTION(name) __typeof__(wl_##name) *name;
struct ps_wayland_library {
    PS_WAYLAND_FUNCTIONS(PS_DECLARE_WAYLAND_FUNCTION)
};

struct ps_wayland_connection {
    struct ps_wayland_connection *next;
    struct ps_wayland_library wl;
    struct wl_display *display;
    int socket;
    struct ps_identity identity;

    struct wl_event_queue *queue;
    struct wl_proxy *presentation; /* NULL if the compositor has none */
    uint32_t presentation_version, clock;
    bool has_clock;
};

/* Returns NULL, with the reason in a string constant, if the connection cannot be used. */
const struct ps_wayland_connection *ps_wayland_connection_of(struct wl_display *display,
                                                             const char **reason);

/*
 * Opens a connection of our own, which its caller owns, to the compositor in WAYLAND_DISPLAY. It
 * binds nothing and does not wait. On the app's thread, because it reads the environment. After a
 * failure `display` is NULL.
 */
void ps_wayland_connect(struct ps_wayland_connection *connection);
void ps_wayland_disconnect(struct ps_wayland_connection *connection);

/* False once the app has disconnected: then no object of the connection may be touched. */
static inline bool ps_wayland_is_open(const struct ps_wayland_connection *connection)
{
    return ps_is_still(connection->socket, connection->identity);
}

/* A stand-in for `object` whose children's events go to `queue`, or NULL. */
struct wl_proxy *ps_wayland_wrap(const struct ps_wayland_connection *connection, void *object,
                                 struct wl_event_queue *queue);

/* Reads the socket, at most until the deadline, and dispatches. Returns false if it is broken. */
bool ps_wayland_read(const struct ps_wayland_connection *connection, struct wl_event_queue *queue,
                     int64_t deadline_ns);

#endif
