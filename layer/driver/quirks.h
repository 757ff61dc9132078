/* Where a driver departs from the specification, or settles what it leaves open. Plain values. */
#ifndef PS_DRIVER_QUIRKS_H
#define PS_DRIVER_QUIRKS_H

#include <vulkan/vulkan_core.h>

#include <stdbool.h>

/* Each is true of Mesa 26.2, by its source in src/vulkan/wsi. */
struct ps_quirks {
    /* On X11, a present wait that times out returns VK_ERROR_DEVICE_LOST. */
    bool wait_timeout_is_device_lost;
    /* A present refused for a full results queue still signals its fence and uses up its id. */
    bool refused_present_uses_fence_and_id;
    /* Wayland, which may lie beneath any surface, ignores targets in the other FIFO modes. */
    bool targets_need_plain_fifo;
    /* For a queue with fewer than 32 timestamp bits, the queue-end stage submits a null buffer. */
    bool queue_end_needs_32_bits;
    /* On Wayland, reading results may call the app's allocator, which expects the app's threads. */
    bool wayland_read_allocates;
    /* On Wayland, a time of 0 is written only when the compositor says `discarded`. */
    bool wayland_zero_is_discard;
    /* On X11, a frame that was replaced gets a time too, just before that of its successor. */
    bool x11_times_replaced_frames;
};

struct ps_quirks ps_quirks_of(VkDriverId driver);

#endif
