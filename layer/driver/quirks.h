/* Where a driver, compositor or engine departs from a specification, or settles what is open. */
#ifndef PS_DRIVER_QUIRKS_H
#define PS_DRIVER_QUIRKS_H

#include "driver/instance.h"

#include <stdbool.h>

struct ps_quirks {
    /*
     * gamescope reports the vblank that it aims for as soon as it has latched a frame, and calls
     * every frame zero-copy. Its layer sends frames past the X server whenever it can.
     */
    bool is_under_gamescope;
    /* Many versions of KWin never call a frame zero-copy. */
    bool may_omit_zero_copy;
    /* KWin and Mutter send a frame's callback before they show it. Sway can send it just after. */
    bool calls_back_before_display;
    /* KWin keeps two frames for the display, and drops the first if both are due at once. */
    bool drops_taken_frames;

    /* DXVK and vkd3d-proton present another API's frames, from a thread that is not the game's. */
    bool engine_translates;
    /* vkd3d-proton signals a frame's timeline semaphore after its present, and DXVK before. */
    bool engine_signals_after_present;
    /* Without vsync, vkd3d-proton enables present ids and then gives none. */
    bool engine_gives_ids_only_in_fifo;

    /* NVIDIA before 595: present id 2, present wait 2 and present timing can hang an app. */
    bool newer_present_extensions_hang;

    /* gamescope's layer, above ours, gives us MAILBOX and tells the compositor the app's mode. */
    bool gamescope_hides_mode;
    /* lsfg-vk, above ours, presents its generated images within the app's call, before the app's.
     */
    bool generates_above;
    /* Its version 2 begins that call with a wait for the GPU. */
    bool generator_waits_first;
    /* Beneath ours, it chooses the mode, and gives our requests to the first generated image. */
    bool generates_beneath;
    /* Arm's WSI layer forgets the finished records when the queue of timing results is resized. */
    bool resize_drops_records;
    /* The validation layer, beneath ours, can crash if timing results are read during a present. */
    bool reads_race_presents;
    /* Its version 1.4.341 also can if a partial record follows a complete one. */
    bool partial_records_crash;

    /* Each of the rest is true of Mesa 26.2, by its source in src/vulkan/wsi. */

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
    /* On X11, a swapchain's nth present goes to the server with the serial n, in every mode. */
    bool x11_counts_serials;
    /* On X11, creating a swapchain with timing divides by the dot clock of the server's mode. */
    bool x11_timing_needs_dot_clock;
};

struct ps_quirks ps_quirks_of(VkDriverId driver, uint32_t version,
                              const struct ps_instance *instance);

/* Whether gamescope's layer lies above ours, and is at work. */
bool ps_is_beneath_gamescope(const struct ps_neighbours *neighbours);

#endif
