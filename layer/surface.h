/* What is behind a VkSurfaceKHR, and what it offers. The instance owns the records; any thread. */
#ifndef PS_SURFACE_H
#define PS_SURFACE_H

#include "instance.h"

struct ps_device;

struct ps_surface {
    enum ps_native_surface kind;
    struct wl_display *wl_display;
    struct wl_surface *wl_surface;
    _Atomic uint32_t last_logged; /* the number of its newest swapchain in the log */
};

/* Only what the device has enabled as well. */
struct ps_surface_offer {
    bool timing, absolute_targets, relative_targets, id2, wait2;
    unsigned stages;
};

void ps_surface_load_functions(struct ps_instance *instance);

/* Returns our hook if `name` creates a surface, else NULL. */
PFN_vkVoidFunction ps_surface_hook(const char *name);

void VKAPI_CALL ps_DestroySurfaceKHR(VkInstance instance, VkSurfaceKHR surface,
                                     const VkAllocationCallbacks *allocator);

/* Takes NULL for a surface whose creation we did not see. */
const char *ps_window_system(const struct ps_surface *surface);

struct ps_surface_offer ps_surface_query(const struct ps_device *device, VkSurfaceKHR surface);

#endif
