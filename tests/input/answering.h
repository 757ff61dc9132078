/* What the parts of the answering app share. It has one thread. README.md describes it. */
#ifndef TESTS_INPUT_ANSWERING_H
#define TESTS_INPUT_ANSWERING_H

#include "options.h"

#include <stdbool.h>
#include <stdio.h>
#include <vulkan/vulkan_core.h>

enum {
    SCENE_STILL,
    SCENE_NOISY,
    SCENE_MOVING
};
enum {
    NO_MARKERS,
    HEADER,
    LOW_LATENCY,
    VKD3D,
    ANTI_LAG,
    ANTI_LAG_UNNUMBERED
};

enum {
    USAGE_PLAIN,
    USAGE_IMAGELESS,
    USAGE_ALIAS,
    USAGE_FLAGS_2
};

extern struct switches {
    double window, size, mode, format, fps, delay, scene, deaf, markers, child, grab, usage;
    double stand_in_swapchain, reflex, presents, hidden, turns;
} switches;

#define MUST(call) must((call) >= 0, #call)
void must(bool holds, const char *what);

/* The app's window tells it of each event. */
void on_event(const char *what, uint32_t code, bool is_down);
void on_focus(bool has_focus);

struct window_system {
    const char *extension;
    VkSurfaceKHR (*open)(VkInstance instance);
    void (*read_events)(void);
    void (*close)(void);
};
extern const struct window_system wayland, x11;
void wayland_lock_pointer(void);

void picture_open(const struct window_system *system);
void picture_close(void);
void picture_replace_swapchain(bool is_apart);
void picture_show(uint64_t frame, bool is_lit);

extern const char *const marker_extensions[][2];
void markers_connect(VkDevice device);
void markers_simulate(uint64_t frame, void (*read_input)(void));
void markers_submit(uint64_t frame, bool is_end);
void markers_announce(uint64_t frame, VkPresentInfoKHR *info);
extern VkSwapchainKHR swapchain;

#endif
