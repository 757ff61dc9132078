/* What the X server says about itself and about the app's window. On the connection's thread. */
#ifndef PS_X11_SURVEY_H
#define PS_X11_SURVEY_H

#include "x11/connection.h"

struct ps_x11_survey {
    uint8_t present_opcode; /* 0 without the Present extension */
    bool has_dri3, is_xwayland;
    bool flips_without_vblank;
    xcb_window_t window, root;
    xcb_atom_t compositor_selection;

    bool has_compositor, is_viewable;

    bool lacks_dot_clock; /* a mode that is in use has none */
    /* The monitor that has most of the window. */
    struct ps_x11_monitor {
        char name[32];
        int64_t mode_refresh_ns;
    } monitor;
    /* The mode's, or 0. Xwayland makes its modes up, so there it is left to the receiver. */
    int64_t refresh_ns;
};

extern xcb_extension_t ps_x11_present;

/* Fills in all of it. Returns false if the window is gone. */
bool ps_x11_survey(const struct ps_x11_connection *connection, xcb_window_t window,
                   struct ps_x11_survey *survey);

/* Updates `is_viewable`, and has the server tell when the window or an ancestor changes. */
void ps_x11_survey_window(const struct ps_x11_connection *connection, struct ps_x11_survey *survey);

/* These update `has_compositor`, and the last part. */
void ps_x11_survey_compositor(const struct ps_x11_connection *connection,
                              struct ps_x11_survey *survey);
void ps_x11_survey_modes(const struct ps_x11_connection *connection, struct ps_x11_survey *survey);

#endif
