/* The answering app's X11 window, at the screen's top left. */
#include "answering.h"

#include <stdlib.h>
#include <xcb/xcb.h>

#include <vulkan/vulkan_xcb.h>

#define KEYCODE_OFFSET 8

static xcb_connection_t *connection;

static xcb_window_t create_window(xcb_window_t parent, uint32_t events)
{
    xcb_window_t window = xcb_generate_id(connection);
    uint16_t size = (uint16_t)switches.size;
    xcb_create_window(connection, XCB_COPY_FROM_PARENT, window, parent, 0, 0, size, size, 0,
                      XCB_WINDOW_CLASS_INPUT_OUTPUT, XCB_COPY_FROM_PARENT, XCB_CW_EVENT_MASK,
                      &events);
    xcb_map_window(connection, window);
    return window;
}

/* The parent that Wine 10 gives a Vulkan window whose frames it copies to the real one. */
static xcb_window_t create_hiding_place(void)
{
    xcb_window_t window = xcb_generate_id(connection);
    xcb_create_window(connection, XCB_COPY_FROM_PARENT, window,
                      xcb_setup_roots_iterator(xcb_get_setup(connection)).data->root, -1, -1, 1, 1,
                      0, XCB_WINDOW_CLASS_INPUT_OUTPUT, XCB_COPY_FROM_PARENT,
                      XCB_CW_OVERRIDE_REDIRECT, &(uint32_t){1});
    xcb_map_window(connection, window);
    return window;
}

static VkSurfaceKHR open_window(VkInstance instance)
{
    const uint16_t pointer_events =
        XCB_EVENT_MASK_BUTTON_PRESS | XCB_EVENT_MASK_BUTTON_RELEASE | XCB_EVENT_MASK_POINTER_MOTION;
    connection = xcb_connect(NULL, NULL);
    must(!xcb_connection_has_error(connection), "xcb_connect");
    xcb_window_t window =
        create_window(xcb_setup_roots_iterator(xcb_get_setup(connection)).data->root,
                      XCB_EVENT_MASK_KEY_PRESS | XCB_EVENT_MASK_KEY_RELEASE |
                          XCB_EVENT_MASK_FOCUS_CHANGE | pointer_events);
    printf("{\"type\":\"window\",\"id\":%u}\n", window);
    if (switches.grab) {
        xcb_grab_pointer(connection, 1, window, pointer_events, XCB_GRAB_MODE_ASYNC,
                         XCB_GRAB_MODE_ASYNC, window, XCB_NONE, XCB_CURRENT_TIME);
        xcb_grab_keyboard(connection, 1, window, XCB_CURRENT_TIME, XCB_GRAB_MODE_ASYNC,
                          XCB_GRAB_MODE_ASYNC);
    }

    if (switches.hidden)
        window = create_window(create_hiding_place(), 0);
    VkSurfaceKHR surface;
    VkXcbSurfaceCreateInfoKHR info = {VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR,
                                      .connection = connection,
                                      .window = switches.child ? create_window(window, 0) : window};
    MUST(vkCreateXcbSurfaceKHR(instance, &info, NULL, &surface));
    return surface;
}

static void read_events(void)
{
    for (xcb_generic_event_t *event; (event = xcb_poll_for_event(connection)); free(event)) {
        const xcb_key_press_event_t *input = (void *)event;
        uint8_t type = event->response_type;
        if (type == XCB_KEY_PRESS || type == XCB_KEY_RELEASE)
            on_event("key", input->detail - KEYCODE_OFFSET, type == XCB_KEY_PRESS);
        else if (type == XCB_BUTTON_PRESS || type == XCB_BUTTON_RELEASE)
            on_event("button", input->detail, type == XCB_BUTTON_PRESS);
        else if (type == XCB_MOTION_NOTIFY)
            on_event("motion", input->event_x, false);
        else if (type == XCB_FOCUS_IN || type == XCB_FOCUS_OUT)
            on_focus(type == XCB_FOCUS_IN);
    }
}

static void close_window(void)
{
    xcb_disconnect(connection);
}

const struct window_system x11 = {"VK_KHR_xcb_surface", open_window, read_events, close_window};
