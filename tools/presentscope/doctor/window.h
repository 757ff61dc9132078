/*
 * The test app's window. The window systems' libraries are loaded only here, at run time, so the
 * command starts without them. For a short-lived child process: nothing is freed.
 */
#ifndef PRESENTSCOPE_DOCTOR_WINDOW_H
#define PRESENTSCOPE_DOCTOR_WINDOW_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#define WINDOW_SIZE 64

struct window_system {
    const char *label;
    const char *variable; /* set when a session of this kind is running; NULL for headless */
    const char *server;   /* what that variable names, for messages */
    const char *extension;

    /* Returns once the server has answered: NULL, or else why it cannot be used. */
    const char *(*connect)(void);

    /* After connect(). The window is on screen, since a hidden one gets no display times. */
    VkResult (*create_surface)(PFN_vkGetInstanceProcAddr find, VkInstance instance,
                               VkSurfaceKHR *surface);

    /* Optional, before each frame. */
    void (*handle_events)(void);
};

extern const struct window_system wayland_system, x11_system, headless_system;

#endif
