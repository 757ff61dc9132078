/* Reads another clock together with CLOCK_MONOTONIC. Any thread. */
#ifndef PS_CLOCK_SAMPLE_H
#define PS_CLOCK_SAMPLE_H

#include "clock/fit.h"

#include <vulkan/vulkan_core.h>

#include <time.h>

/* What a device can calibrate. Constant once the device exists. */
struct ps_calibrator {
    VkDevice device;
    PFN_vkGetCalibratedTimestampsKHR get_timestamps;
    VkTimeDomainKHR domains[16];
    uint32_t domain_count;
    double ns_per_tick;
};

bool ps_can_calibrate(const struct ps_calibrator *calibrator, VkTimeDomainKHR domain);

/* `local` is needed for, and only for, a swapchain's own domains. */
bool ps_sample_vulkan_clock(const struct ps_calibrator *calibrator, VkTimeDomainKHR domain,
                            const VkSwapchainCalibratedTimestampInfoEXT *local,
                            struct ps_clock_sample *sample);

bool ps_sample_host_clock(clockid_t clock, struct ps_clock_sample *sample);

#endif
