/* Preloaded, this lets vkcube open a window where there is no X server. No event ever comes. */
#include <stdlib.h>
#include <xcb/xcb.h>

static xcb_screen_t screen;
static xcb_setup_t setup;

xcb_connection_t *xcb_connect(const char *displayname, int *screenp)
{
    if (screenp)
        *screenp = 0;
    /* libxcb's own functions do nothing to a connection whose first field holds an error. */
    static int closed[4096] = {XCB_CONN_ERROR};
    return (xcb_connection_t *)closed;
}

void xcb_disconnect(xcb_connection_t *c)
{
}

int xcb_connection_has_error(xcb_connection_t *c)
{
    return 0;
}

const xcb_setup_t *xcb_get_setup(xcb_connection_t *c)
{
    return &setup;
}

xcb_screen_iterator_t xcb_setup_roots_iterator(const xcb_setup_t *R)
{
    return (xcb_screen_iterator_t){.data = &screen, .rem = 1};
}

xcb_intern_atom_reply_t *xcb_intern_atom_reply(xcb_connection_t *c, xcb_intern_atom_cookie_t cookie,
                                               xcb_generic_error_t **e)
{
    return calloc(1, sizeof(xcb_intern_atom_reply_t));
}
