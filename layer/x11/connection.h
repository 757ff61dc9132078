/*
 * A connection of our own to the X server that the app's window is on. It goes through the libxcb
 * that the app has loaded, directly or beneath Xlib. The layer links to no X library and loads
 * none, so an extension's requests are filled in by hand, in the structures of xcb's headers.
 *
 * Whoever opens a connection owns it. Every call but ps_x11_next_event can block for as long as
 * some client, the app included, has grabbed the server: make them on a thread of our own. A forked
 * child must leave the connection alone, because closing it would end the parent's too.
 */
#ifndef PS_X11_CONNECTION_H
#define PS_X11_CONNECTION_H

#include "base/identity.h"
#include "x11/window.h"

#include <xcb/xcb.h>
#include <xcb/xcbext.h>

// clang-format off
#define PS_XCB_FUNCTIONS(X) \
    X(connect) X(disconnect) X(connection_has_error) X(get_file_descriptor) X(generate_id) \
    X(get_extension_data) X(send_request) X(wait_for_reply) X(request_check) X(poll_for_event) \
    X(poll_for_queued_event) X(get_setup) X(setup_roots_iterator) X(screen_next)
// clang-format on

#define PS_DECLARE_XCB_FUNCTION(name) __typeof__(xcb_##name) *name;
struct ps_xcb_library {
    PS_XCB_FUNCTIONS(PS_DECLARE_XCB_FUNCTION)
};

struct ps_x11_connection {
    struct ps_xcb_library xcb;
    xcb_connection_t *handle; /* NULL while closed */
    int socket;               /* to poll, once ps_x11_next_event has returned NULL */
    struct ps_identity identity;
};

#define PS_X11_NO_CONNECTION "the app has no open connection through the system's libxcb"

/*
 * Returns NULL on success, else the reason in a string constant. libxcb reads the environment, so
 * the app's thread must be waiting for this call, and it gives up rather than read it afterwards.
 */
const char *ps_x11_open(struct ps_x11_connection *connection, const struct ps_x11_server *server,
                        int64_t app_waits_until_ns);
void ps_x11_close(struct ps_x11_connection *connection);

/* The app's own connection, for a question within one of its calls. It is not to be closed. */
bool ps_x11_borrow(struct ps_x11_connection *connection, const struct ps_x11_window *window);

/* False once the server has gone, or the app has closed our descriptor. */
bool ps_x11_is_open(const struct ps_x11_connection *connection);

/*
 * An extension is a `static xcb_extension_t name = {"Present"}`, and NULL is the core protocol.
 * Returns its major opcode, which its generic events carry, or 0 if the server lacks it.
 */
uint8_t ps_x11_opcode(const struct ps_x11_connection *connection, xcb_extension_t *extension);

/*
 * These send a request, whose size is a multiple of 4 and whose header they fill in, and wait.
 * `ask` returns the reply, to be freed, or NULL. `tell` is for requests without a reply, and
 * returns whether the server carried it out.
 */
void *ps_x11_ask(const struct ps_x11_connection *connection, xcb_extension_t *extension,
                 uint8_t opcode, void *request, size_t size);
bool ps_x11_tell(const struct ps_x11_connection *connection, xcb_extension_t *extension,
                 uint8_t opcode, void *request, size_t size);

/* Returns an event, to be freed, or NULL if none has arrived. */
static inline xcb_generic_event_t *ps_x11_next_event(const struct ps_x11_connection *connection)
{
    return connection->xcb.poll_for_event(connection->handle);
}

#endif
