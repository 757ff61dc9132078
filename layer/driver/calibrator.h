/* Reads a driver's clocks together with CLOCK_MONOTONIC. Any thread. */
#ifndef PS_DRIVER_CALIBRATOR_H
#define PS_DRIVER_CALIBRATOR_H

#include "clock/clock.h"

#include <vulkan/vulkan_core.h>

/* What a device can calibrate. Constant once the device exists. */
struct ps_calibrator {
    VkDevice device;
    PFN_vkGetCalibratedTimestampsKHR get_timestamps;
    VkTimeDomainKHR domains[16];
    uint32_t domain_count;
    double ns_per_tick;
};

bool ps_can_calibrate(const struct ps_calibrator *calibrator, VkTimeDomainKHR domain);

/* The swapchain is needed only for its own clocks. */
struct ps_clock_reader ps_calibrator_reader(const struct ps_calibrator *calibrator,
                                            VkSwapchainKHR swapchain);

#endif
