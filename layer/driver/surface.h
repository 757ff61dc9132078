/* What is behind a VkSurfaceKHR, and what it offers. The instance owns the records; any thread. */
#ifndef PS_DRIVER_SURFACE_H
#define PS_DRIVER_SURFACE_H

#include "driver/device.h"
#include "x11/receiver.h"

struct ps_surface {
    enum ps_native_surface kind;
    struct wl_display *wl_display;
    struct wl_surface *wl_surface;
    struct ps_x11_window x11;
    struct ps_x11_window input_x11;  /* the app's window, behind a surface of gamescope's layer */
    _Atomic uint64_t last_presented; /* a PS_PAIR: its latest present's capture and swapchain */

    /* These belong to the thread that creates a swapchain for the surface. */
    struct ps_x11_receiver *x11_receiver; /* NULL while no source needs it */
    struct ps_x11_survey x11_survey;      /* as it was when the latest receiver began */
    const char *x11_fault;                /* why the latest could not begin */
    int64_t x11_retry_ns;
};

/* Only what the device has enabled as well. */
struct ps_surface_offer {
    bool timing, absolute_targets, relative_targets, id2, wait2;
    unsigned stages;
};

/* These take NULL for a surface whose creation we did not see. */
static inline bool ps_is_wayland(const struct ps_surface *surface)
{
    return surface && surface->kind == PS_SURFACE_WAYLAND;
}

static inline bool ps_is_x11(const struct ps_surface *surface)
{
    return surface && (surface->kind == PS_SURFACE_XCB || surface->kind == PS_SURFACE_XLIB);
}

void ps_surface_free(void *surface);

const char *ps_window_system(const struct ps_surface *surface);

struct ps_surface_offer ps_surface_query(const struct ps_device *device, VkSurfaceKHR surface);

#endif
