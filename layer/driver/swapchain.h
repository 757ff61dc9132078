/*
 * The layer's record of a VkSwapchainKHR. Its device owns it. Vulkan lets one thread at a time
 * acquire from, present to, retire or destroy a swapchain, and what changes here belongs to that
 * thread unless noted.
 */
#ifndef PS_DRIVER_SWAPCHAIN_H
#define PS_DRIVER_SWAPCHAIN_H

#include "core/track.h"
#include "driver/surface.h"

#define PS_MOST_IMAGES 32

enum ps_id_version {
    PS_NO_ID,
    PS_ID_1,
    PS_ID_2,
};

/* What is settled before the driver creates the swapchain. Constant afterwards. */
struct ps_swapchain_setup {
    struct ps_device *device;
    const struct ps_settings *settings; /* as they were then */
    struct ps_surface *surface;         /* NULL if we did not see it created */
    struct ps_surface_offer offer;
    VkSwapchainCreateFlagsKHR flags; /* as the driver has them */
    VkImageUsageFlags usage;         /* likewise */
    VkPresentModeKHR mode;
    bool mode_is_ours;
    bool mode_is_hidden;    /* another layer decides it, whatever `mode` says */
    const char *mode_fault; /* why not, if a mode was asked for */
    bool has_allocator;
    const char *fault; /* why the app's request went down unchanged */
};

struct ps_swapchain {
    struct ps_track *track;
    struct ps_source *source;   /* NULL for `none` */
    enum ps_id_version own_ids; /* the version in which we number presents, if we do */
    VkPresentModeKHR mode;
    uint64_t presents;
    uint32_t capture; /* of the latest present */
    bool had_ticket, has_acquired;
    void *states[PS_MOST_FEATURES]; /* one for each of the device's addons, or NULL */
    struct ps_refresh refresh;
    PS_ROOM(256) room;
    struct ps_swapchain_setup setup;
    struct ps_span acquires[PS_MOST_IMAGES];

    VkSwapchainKHR handle;
    bool retired;
    bool is_outdated;        /* an acquire has said so */
    bool is_received;        /* its source hears the X server's events */
    uint32_t unheard_window; /* its X11 window, if not */
    const char *no_effect[PS_SETTING_COUNT];
};

static inline struct ps_swapchain *ps_swapchain_of(struct ps_device *device, VkSwapchainKHR handle)
{
    return ps_map_find(&device->swapchains, (uint64_t)handle);
}

/* NULL unless the feature keeps a state on this swapchain, which may be NULL itself. */
static inline void *ps_swapchain_state(const struct ps_swapchain *swapchain,
                                       const struct ps_feature *feature)
{
    return swapchain ? swapchain->states[ps_addon_index(swapchain->setup.device, feature)] : NULL;
}

/* Whether presents that carry an id of this version can be waited for. Any thread. */
bool ps_can_wait(const struct ps_swapchain_setup *setup, enum ps_id_version version);

/* Any thread, until the swapchain is retired. */
VkResult ps_wait_for_present(const struct ps_swapchain *swapchain, enum ps_id_version version,
                             uint64_t id, int64_t timeout_ns);

/* Logs the refresh if it has changed. */
void ps_swapchain_set_refresh(struct ps_swapchain *swapchain, struct ps_refresh refresh);

/* Logs why a setting does nothing on this swapchain: a string constant, or NULL if it acts again.
 */
void ps_swapchain_no_effect(struct ps_swapchain *swapchain, enum ps_setting_id setting,
                            const char *reason);

#endif
