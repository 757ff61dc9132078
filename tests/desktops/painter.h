/* What the painter's windows share with it. It has one thread. */
#ifndef TESTS_DESKTOPS_PAINTER_H
#define TESTS_DESKTOPS_PAINTER_H

#include <vulkan/vulkan_core.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define NEED(condition)                                                                            \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "painter: failed: %s\n", #condition);                                  \
            exit(3);                                                                               \
        }                                                                                          \
    } while (0)

#define VK(call) NEED((call) >= VK_SUCCESS)

struct window {
    VkInstance instance;
    VkPhysicalDevice gpu;
    bool is_full;
    VkExtent2D size;
    VkSurfaceKHR surface;
    struct wl_display *display; /* NULL unless it is a Wayland one */
};

/* Each fills in the surface. */
void open_wayland_window(struct window *window);
void open_x11_window(struct window *window);
void open_whole_display(struct window *window);

void handle_events(const struct window *window);

#endif
