#include "doctor/window.h"

#include <dlfcn.h>
#include <xcb/xcb.h>

#include <vulkan/vulkan_xcb.h>

#define XCB(name) ((__typeof__(xcb_##name) *)dlsym(library, "xcb_" #name))

static void *library;
static xcb_connection_t *connection;
static int screen_number;

static const char *connect_to_server(void)
{
    library = dlopen("libxcb.so.1", RTLD_NOW);
    if (!library)
        return "libxcb is not installed";
    connection = XCB(connect)(NULL, &screen_number);
    return XCB(connection_has_error)(connection)
               ? "the X server that DISPLAY names does not answer, or refuses us"
               : NULL;
}

static VkResult create_surface(PFN_vkGetInstanceProcAddr find, VkInstance instance,
                               VkSurfaceKHR *surface)
{
    xcb_screen_iterator_t screens = XCB(setup_roots_iterator)(XCB(get_setup)(connection));
    xcb_window_t window = XCB(generate_id)(connection);
    VkXcbSurfaceCreateInfoKHR info = {VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR,
                                      .connection = connection, .window = window};
    PFN_vkCreateXcbSurfaceKHR create = (void *)find(instance, "vkCreateXcbSurfaceKHR");

    for (int i = 0; i < screen_number; i++)
        XCB(screen_next)(&screens);
    /* A window manager could resize the window, or give it the keyboard. */
    // clang-format off
    XCB(create_window)(connection, XCB_COPY_FROM_PARENT, window, screens.data->root, 0, 0,
                       WINDOW_SIZE, WINDOW_SIZE, 0, XCB_WINDOW_CLASS_INPUT_OUTPUT,
                       XCB_COPY_FROM_PARENT, XCB_CW_OVERRIDE_REDIRECT, &(uint32_t){1});
    // clang-format on
    XCB(map_window)(connection, window);
    XCB(flush)(connection);
    return create(instance, &info, NULL, surface);
}

const struct window_system x11_system = {
    .label = "X11",
    .variable = "DISPLAY",
    .server = "the X server that DISPLAY names",
    .extension = VK_KHR_XCB_SURFACE_EXTENSION_NAME,
    .connect = connect_to_server,
    .create_surface = create_surface,
};
