/*
 * Wine 10 moves a game's Vulkan window under a hidden one when it has to scale or clip it, and
 * copies each frame to a window that the user sees. These calls wait for the server: our own
 * threads only.
 */
#ifndef PS_X11_SHOWN_WINDOW_H
#define PS_X11_SHOWN_WINDOW_H

#include "x11/connection.h"

/* Whether this child of the root is a single pixel that no window manager has. */
bool ps_x11_is_hiding_place(const struct ps_x11_connection *connection, xcb_window_t top);

/* The largest window on the screen that is of the same process as `hidden`, or XCB_NONE. */
xcb_window_t ps_x11_find_shown_window(const struct ps_x11_connection *connection, xcb_window_t root,
                                      xcb_window_t hidden);

#endif
