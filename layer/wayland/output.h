/*
 * What the compositor says of one of its outputs. It is for Xwayland's windows, whose X server
 * makes up its modes. On the thread that owns the connection, which must be one of our own.
 */
#ifndef PS_WAYLAND_OUTPUT_H
#define PS_WAYLAND_OUTPUT_H

#include "wayland/connection.h"
#include "wayland/vblanks.h"

/*
 * Returns the output's refresh, or 0, and opens its vblanks if the compositor offers the way. It
 * takes at most 200 ms.
 */
int64_t ps_wayland_find_output(const struct ps_wayland_connection *connection, const char *name,
                               struct ps_vblanks *vblanks);

#endif
