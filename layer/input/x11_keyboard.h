/*
 * Follows an X server's keymap and modifiers through its XKB extension, for the hotkeys. The
 * listener's thread only, unless a function says otherwise.
 */
#ifndef PS_INPUT_X11_KEYBOARD_H
#define PS_INPUT_X11_KEYBOARD_H

#include "input/hearing.h"
#include "x11/connection.h"

/* Zeroed, it does nothing. */
struct ps_x11_keyboard {
    const struct ps_x11_connection *connection;
    struct ps_hearing *hearing;
    uint8_t event_type;
    bool has_new_keymap;
};

/* First, within a call of the app's: it opens files. Returns NULL, or why there are no hotkeys. */
const char *ps_x11_keyboard_load(void);

void ps_x11_keyboard_open(struct ps_x11_keyboard *keyboard,
                          const struct ps_x11_connection *connection, struct ps_hearing *hearing);

/* The modifiers are heard only while the app has focus. */
void ps_x11_keyboard_follow_focus(const struct ps_x11_keyboard *keyboard, bool has_focus);

/* Takes any event. */
void ps_x11_keyboard_handle(struct ps_x11_keyboard *keyboard, const xcb_generic_event_t *event);

/* Before each key, and no sooner, as changes to a keymap come in bursts. */
void ps_x11_keyboard_refresh(struct ps_x11_keyboard *keyboard);

#endif
