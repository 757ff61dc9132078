/*
 * Listens to an X11 app's input through XInput2's raw events, on a connection of our own. Those are
 * copies: selecting ordinary events on the app's window would take them from the app. They name no
 * window and come whoever has focus, so we follow the focus, and ask for them only while the app
 * has it.
 *
 * The listener's thread only, unless a function says otherwise: every call may wait for the server.
 */
#ifndef PS_INPUT_X11_H
#define PS_INPUT_X11_H

#include "input/x11_keyboard.h"

enum ps_grab {
    PS_NO_GRAB,
    PS_GRAB_OF_SOMEONE,
    PS_GRAB_OF_APP,
};

struct ps_x11_input {
    struct ps_x11_connection connection;
    struct ps_hearing *hearing;
    struct ps_x11_keyboard keyboard;
    struct ps_arrival arrival;
    uint8_t opcode;
    xcb_window_t window, root, unmapped;
    xcb_window_t top; /* the root's child that holds the window: often a window manager's frame */

    bool is_hidden;         /* `top` is then that of the window which shows a copy of ours */
    bool has_focus;         /* in `top` or within it */
    bool follows_pointer;   /* the focus is on the root, so keys go where the pointer is */
    bool is_keyboard_taken; /* another window has grabbed it, as a screen locker does */
    _Atomic enum ps_grab first_grab; /* of the keyboard, from before we listened, while it lasts */
    bool has_pointer, is_selected;
    bool is_on_cover; /* the pointer was on an invisible window at `cover_checked_ns` */
    int64_t cover_checked_ns;
};

/* `input` is zeroed. Returns NULL, or the reason in a string constant. Close it in either case. */
const char *ps_x11_input_open(struct ps_x11_input *input, const struct ps_x11_window *window,
                              struct ps_hearing *hearing, int64_t app_waits_until_ns);
void ps_x11_input_close(struct ps_x11_input *input);

/*
 * On the app's thread, within its call. A grab of the keyboard may be a screen locker's or the
 * app's own, and only the app's connection can tell. Returns whether to read again for that.
 */
bool ps_x11_input_vouch(struct ps_x11_input *input, const struct ps_x11_window *window);

/* Handles what has arrived. Returns false once the connection is lost. */
bool ps_x11_input_read(struct ps_x11_input *input);

#endif
