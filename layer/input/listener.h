/*
 * Listens to the input of one X11 window or one Wayland connection, for as long as a swapchain is
 * on it. It has a thread, which reads X11 and the gamepads, tends the Wayland socket and carries
 * out hotkeys. Nobody waits for that thread, as an app that has grabbed the X server can block it.
 * Any thread may call these.
 */
#ifndef PS_INPUT_LISTENER_H
#define PS_INPUT_LISTENER_H

#include "driver/surface.h"
#include "input/journal.h"

struct ps_listener;

/* Returns NULL, with the reason in a string constant, on failure. */
struct ps_listener *ps_listener_join(struct ps_runtime *runtime, const struct ps_surface *surface,
                                     const char **reason);

/* When the swapchain is destroyed. The listener can still be read, until it is released. */
void ps_listener_leave(struct ps_listener *listener);
void ps_listener_release(struct ps_listener *listener);

/* Before each present. It waits for nothing. Returns NULL, or why it turned out not to work. */
const char *ps_listener_collect(struct ps_listener *listener);

/* NULL if only hotkeys are wanted. */
struct ps_journal *ps_listener_journal(const struct ps_listener *listener);

/* When the window lost the focus that it has not got back, or 0. */
int64_t ps_listener_focus_lost(const struct ps_listener *listener);

/* Whether every event that has reached us by now is in the journal. */
bool ps_listener_has_caught_up(const struct ps_listener *listener);

#endif
