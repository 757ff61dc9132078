#include "doctor/window.h"

#include <dlfcn.h>
#include <string.h>

/* What is needed of the two libraries' stable interfaces, so that their headers are not. */
struct wl_display;
struct wl_surface;
typedef struct xcb_connection_t xcb_connection_t;
typedef uint32_t xcb_window_t, xcb_visualid_t;

#include <vulkan/vulkan_wayland.h>
#include <vulkan/vulkan_xcb.h>

enum {
    WL_DISPLAY_GET_REGISTRY = 1,
    WL_REGISTRY_BIND = 0,
    WL_COMPOSITOR_CREATE_SURFACE = 0,
    WL_COMPOSITOR_VERSION = 4,
    XCB_WINDOW_CLASS_INPUT_OUTPUT = 1,
};

struct xcb_screen_iterator {
    const xcb_window_t *root; /* the first member of a screen */
    int remaining, index;
};

static const char surface_refused[] = "the driver could not create a surface";

static void note_compositor(void *name, void *registry, uint32_t global, const char *interface,
                            uint32_t version)
{
    (void)registry;
    if (strcmp(interface, "wl_compositor") == 0 && version >= WL_COMPOSITOR_VERSION)
        *(uint32_t *)name = global;
}

static void ignore_removal(void *name, void *registry, uint32_t global)
{
    (void)name, (void)registry, (void)global;
}

static const char *create_wayland_surface(PFN_vkGetInstanceProcAddr find, VkInstance instance,
                                          VkSurfaceKHR *surface)
{
    static const struct {
        void (*global)(void *, void *, uint32_t, const char *, uint32_t);
        void (*global_remove)(void *, void *, uint32_t);
    } listener = {note_compositor, ignore_removal};
    static uint32_t name;
    void *library = dlopen("libwayland-client.so.0", RTLD_NOW);

    if (!library)
        return "libwayland-client is not installed";
    struct wl_display *(*connect)(const char *) = dlsym(library, "wl_display_connect");
    int (*roundtrip)(struct wl_display *) = dlsym(library, "wl_display_roundtrip");
    int (*listen)(void *, const void *, void *) = dlsym(library, "wl_proxy_add_listener");
    void *(*request)(void *, uint32_t, const void *, uint32_t, ...) =
        dlsym(library, "wl_proxy_marshal_constructor_versioned");

    struct wl_display *display = connect(NULL);
    if (!display)
        return "the compositor that WAYLAND_DISPLAY names does not answer";
    void *registry =
        request(display, WL_DISPLAY_GET_REGISTRY, dlsym(library, "wl_registry_interface"), 1, NULL);
    listen(registry, &listener, &name);
    if (roundtrip(display) < 0 || !name)
        return "the compositor offers no surfaces";
    void *compositor =
        request(registry, WL_REGISTRY_BIND, dlsym(library, "wl_compositor_interface"),
                WL_COMPOSITOR_VERSION, name, "wl_compositor", WL_COMPOSITOR_VERSION, NULL);

    VkWaylandSurfaceCreateInfoKHR info = {
        VK_STRUCTURE_TYPE_WAYLAND_SURFACE_CREATE_INFO_KHR,
        .display = display,
        .surface = request(compositor, WL_COMPOSITOR_CREATE_SURFACE,
                           dlsym(library, "wl_surface_interface"), WL_COMPOSITOR_VERSION, NULL),
    };
    PFN_vkCreateWaylandSurfaceKHR create = (void *)find(instance, "vkCreateWaylandSurfaceKHR");
    return create(instance, &info, NULL, surface) ? surface_refused : NULL;
}

static const char *create_x11_surface(PFN_vkGetInstanceProcAddr find, VkInstance instance,
                                      VkSurfaceKHR *surface)
{
    void *library = dlopen("libxcb.so.1", RTLD_NOW);

    if (!library)
        return "libxcb is not installed";
    xcb_connection_t *(*connect)(const char *, int *) = dlsym(library, "xcb_connect");
    int (*has_error)(xcb_connection_t *) = dlsym(library, "xcb_connection_has_error");
    const void *(*get_setup)(xcb_connection_t *) = dlsym(library, "xcb_get_setup");
    struct xcb_screen_iterator (*screens)(const void *) =
        dlsym(library, "xcb_setup_roots_iterator");
    uint32_t (*generate_id)(xcb_connection_t *) = dlsym(library, "xcb_generate_id");
    struct cookie {
        unsigned sequence;
    } (*create_window)(xcb_connection_t *, uint8_t, xcb_window_t, xcb_window_t, int16_t, int16_t,
                       uint16_t, uint16_t, uint16_t, uint16_t, xcb_visualid_t, uint32_t,
                       const void *) = dlsym(library, "xcb_create_window");

    xcb_connection_t *connection = connect(NULL, NULL);
    if (has_error(connection))
        return "the X server that DISPLAY names does not answer";
    VkXcbSurfaceCreateInfoKHR info = {VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR,
                                      .connection = connection, .window = generate_id(connection)};
    create_window(connection, 0, info.window, *screens(get_setup(connection)).root, 0, 0,
                  WINDOW_SIZE, WINDOW_SIZE, 0, XCB_WINDOW_CLASS_INPUT_OUTPUT, 0, 0, NULL);

    PFN_vkCreateXcbSurfaceKHR create = (void *)find(instance, "vkCreateXcbSurfaceKHR");
    return create(instance, &info, NULL, surface) ? surface_refused : NULL;
}

static const char *create_headless_surface(PFN_vkGetInstanceProcAddr find, VkInstance instance,
                                           VkSurfaceKHR *surface)
{
    VkHeadlessSurfaceCreateInfoEXT info = {.sType =
                                               VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    PFN_vkCreateHeadlessSurfaceEXT create = (void *)find(instance, "vkCreateHeadlessSurfaceEXT");

    return create(instance, &info, NULL, surface) ? surface_refused : NULL;
}

const struct window_system wayland_system = {
    "Wayland", "WAYLAND_DISPLAY", VK_KHR_WAYLAND_SURFACE_EXTENSION_NAME, create_wayland_surface};
const struct window_system x11_system = {"X11", "DISPLAY", VK_KHR_XCB_SURFACE_EXTENSION_NAME,
                                         create_x11_surface};
const struct window_system headless_system = {
    "Headless", NULL, VK_EXT_HEADLESS_SURFACE_EXTENSION_NAME, create_headless_surface};
