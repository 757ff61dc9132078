/* A real window on the X server in DISPLAY. The library is opened by name, past any stand-in. */
#include "app.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <xcb/xcb.h>

#include <vulkan/vulkan_xcb.h>

#define XCB(name) ((__typeof__(xcb_##name) *)dlsym(dlopen("libxcb.so.1", RTLD_NOW), "xcb_" #name))
#define SIZE 64

static xcb_connection_t *connection;

static void connect_to_server(void)
{
    connection = XCB(connect)(getenv("SCRIPTED_APP_DISPLAY"), NULL);
    CHECK(XCB(connection_has_error)(connection) ? VK_ERROR_INITIALIZATION_FAILED : VK_SUCCESS);
}

void x11_set_mapped(const struct window *window, bool is_mapped)
{
    xcb_void_cookie_t cookie = is_mapped
                                   ? XCB(map_window_checked)(connection, window->x11_window)
                                   : XCB(unmap_window_checked)(connection, window->x11_window);
    CHECK(XCB(request_check)(connection, cookie) ? VK_ERROR_SURFACE_LOST_KHR : VK_SUCCESS);
}

int x11_take_events(void)
{
    for (xcb_generic_event_t *event; (event = XCB(poll_for_event)(connection));)
        free(event);
    return XCB(get_file_descriptor)(connection);
}

void x11_before_recreation(void)
{
    const char *command = getenv("SCRIPTED_APP_BEFORE_RECREATION");
    if (!command)
        return;
    /* The shell is not to get the libraries that were preloaded for the app. */
    unsetenv("LD_PRELOAD");
    if (system(command) != 0) /* NOLINT(cert-env33-c): it is the test's own */
        CHECK(VK_ERROR_UNKNOWN);
}

/* A new surface gets the window of the one before. */
void x11_surface_create(struct window *window)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, connect_to_server);
    if (!window->x11_window) {
        xcb_window_t root = XCB(setup_roots_iterator)(XCB(get_setup)(connection)).data->root;
        window->x11_window = XCB(generate_id)(connection);
        window->extent = (VkExtent2D){SIZE, SIZE};
        // clang-format off
        XCB(create_window)(connection, XCB_COPY_FROM_PARENT, window->x11_window, root, 0, 0, SIZE,
                           SIZE, 0, XCB_WINDOW_CLASS_INPUT_OUTPUT, XCB_COPY_FROM_PARENT, 0, NULL);
        // clang-format on
        x11_set_mapped(window, true);
    }
    if (script.grab_server) {
        xcb_void_cookie_t cookie = XCB(grab_server_checked)(connection);
        XCB(request_check)(connection, cookie);
    }

    const struct instance *instance = window->player->device->instance;
    VkXcbSurfaceCreateInfoKHR info = {VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR,
                                      .connection = connection, .window = window->x11_window};
    PFN_vkCreateXcbSurfaceKHR create = (PFN_vkCreateXcbSurfaceKHR)instance->get_proc_addr(
        instance->handle, "vkCreateXcbSurfaceKHR");
    CHECK(create(instance->handle, &info, NULL, &window->surface));
}
