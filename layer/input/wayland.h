/*
 * Listens to a Wayland app's input. A compositor sends input only to the client that has focus, and
 * to each of its objects alike, so we add a keyboard and a pointer of our own to the app's
 * connection, on a queue of our own.
 *
 * We never read the socket: we handle what the app's or the driver's reads have queued for us. An
 * event therefore counts from the first present before which the app had it too. The app can free
 * its wl_display at any time between its Vulkan calls, so libwayland is used only within those.
 *
 * The record lasts as long as the process, like the connection's. Any thread.
 */
#ifndef PS_INPUT_WAYLAND_H
#define PS_INPUT_WAYLAND_H

#include "input/hearing.h"

struct wl_display;
struct ps_wayland_input;

/* Returns NULL, with the reason in a string constant, on failure. One start at a time. */
struct ps_wayland_input *ps_wayland_input_start(struct wl_display *display,
                                                struct ps_hearing *hearing, const char **reason);

/* Afterwards neither the hearing nor the app's connection is touched, whatever is called. */
void ps_wayland_input_stop(struct ps_wayland_input *input);

/* Before each present. It waits for nothing. */
void ps_wayland_input_collect(struct ps_wayland_input *input);

/*
 * On our own thread, this often. A compositor drops a client whose socket is full, so while the app
 * does not read, as on a loading screen, this gives up our pointer until its next present.
 */
#define PS_WAYLAND_TENDING_MS 10
void ps_wayland_input_tend(struct ps_wayland_input *input);

#endif
