/* With `x11_events`, each present also goes to the window's real X server, which completes it. */
#include "display.h"

#include <xcb/present.h>

#include <dlfcn.h>

#define CALL(library, name) ((__typeof__(name) *)dlsym(dlopen(library, RTLD_NOW), #name))
#define XCB(name) CALL("libxcb.so.1", xcb_##name)

#define DEPTH 24

void x11_present(const struct present *present)
{
    const struct surface *surface = present->swapchain->surface;
    if (!config.x11_events || present->result < 0)
        return;
    xcb_connection_t *connection = surface->x11_connection;
    xcb_pixmap_t pixmap = XCB(generate_id)(connection);
    XCB(create_pixmap)(connection, DEPTH, pixmap, surface->x11_window, 1, 1);
    // clang-format off
    CALL("libxcb-present.so.0", xcb_present_pixmap)(
        connection, surface->x11_window, pixmap, (uint32_t)(present->frame + config.first_serial),
        0, 0, 0, 0, 0, 0, 0, XCB_PRESENT_OPTION_ASYNC, 0, 0, 0, 0, NULL);
    // clang-format on
    XCB(free_pixmap)(connection, pixmap);
    XCB(flush)(connection);
}
