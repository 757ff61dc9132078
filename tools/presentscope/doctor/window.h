/*
 * A surface that is never shown. The window systems' libraries are loaded only here, at run time,
 * so the command starts without them. For a short-lived child process: nothing is freed.
 */
#ifndef PRESENTSCOPE_DOCTOR_WINDOW_H
#define PRESENTSCOPE_DOCTOR_WINDOW_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#define WINDOW_SIZE 64

struct window_system {
    const char *label;
    const char *variable; /* set when a session of this kind is running; NULL for headless */
    const char *extension;

    /* Returns NULL on success, else why not. */
    const char *(*create_surface)(PFN_vkGetInstanceProcAddr find, VkInstance instance,
                                  VkSurfaceKHR *surface);
};

extern const struct window_system wayland_system, x11_system, headless_system;

#endif
