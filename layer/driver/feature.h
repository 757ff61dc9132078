/*
 * An optional part of the layer. Each feature in hooks/device.c's table is offered every device
 * that can present. One that attaches keeps a state there, may keep one on each swapchain, and is
 * called in the table's order. Only `attach` is required.
 */
#ifndef PS_DRIVER_FEATURE_H
#define PS_DRIVER_FEATURE_H

#include <vulkan/vulkan_core.h>

#include <stdbool.h>
#include <stddef.h>

#define PS_MOST_FEATURES 14

struct ps_device;
struct ps_swapchain;
struct ps_swapchain_setup;
struct ps_present;
struct ps_present_call;

struct ps_feature {
    /* These get the device's state. Any thread. */

    /* Returns false if the present is nothing to it, and then hears no more of that call. */
    bool (*begin_call)(void *state, struct ps_present_call *call);
    /* The last thing before the app goes on. */
    void (*end_call)(void *state, struct ps_present_call *call);

    /* These get the swapchain's state, on the thread that has the swapchain. */

    void (*before_present)(void *state, struct ps_present *present);
    /* The frame has its result, and has not yet gone to the worker. */
    void (*after_present)(void *state, struct ps_present *present);
    void (*first_acquire)(void *state);

    /* Returns the device's state, or NULL to stay out. This is the place for PS_HOOK. */
    void *(*attach)(struct ps_device *device);
    /* Before the driver destroys the device. A forked child only frees. */
    void (*detach)(void *state);
    void (*free_device)(void *state);
    /* Presents leave it out, and so cost nothing, until it calls ps_wake or a setting changes. */
    bool starts_asleep;
    /* So many zeroed bytes come with each queue; see ps_queue_state. */
    size_t queue_size;

    /* Before the driver creates the swapchain. It may add to the setup's `usage`. */
    void (*plan_swapchain)(struct ps_swapchain_setup *setup, const VkSwapchainCreateInfoKHR *info);
    /* Takes the device's state and returns the swapchain's, or NULL. The track is not yet adopted.
     */
    void *(*attach_swapchain)(void *state, struct ps_swapchain *swapchain,
                              const VkSwapchainCreateInfoKHR *app_info);
    /* After the source's last report, and before the track is closed. A forked child only frees. */
    void (*detach_swapchain)(void *state);
    /* After the driver has destroyed the swapchain. */
    void (*free_swapchain)(void *state);
};

/* A feature on a device. A swapchain's state has the same index. */
struct ps_addon {
    const struct ps_feature *feature;
    void *state;
    size_t queue_offset; /* in a queue's `states` */

    /* The feature's own, which lie on other pages. */
    bool (*begin_call)(void *state, struct ps_present_call *call);
    void (*end_call)(void *state, struct ps_present_call *call);
    void (*before_present)(void *state, struct ps_present *present);
    void (*after_present)(void *state, struct ps_present *present);
};

/*
 * Puts a function in front of one that the app can look up. A feature first copies the device's
 * `hooked` and calls on through that copy, so hooks chain: the feature that attaches last is
 * nearest the app.
 */
#define PS_HOOK(device, name, function)                                                            \
    ((device)->hooked.name = (device)->hooked.name ? (function) : NULL)

/*
 * Zeroed memory for a state, to be released with free(). Warns and returns NULL without any. What
 * every present touches by default goes in the device's or the swapchain's `room` instead.
 */
void *ps_new_state(size_t size);

#endif
