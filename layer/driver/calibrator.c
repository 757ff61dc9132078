#include "driver/calibrator.h"

#include "base/say.h"
#include "base/time.h"
#include "driver/words.h"

#include <vulkan_tables.h>

bool ps_can_calibrate(const struct ps_calibrator *calibrator, VkTimeDomainKHR domain)
{
    for (uint32_t i = 0; i < calibrator->domain_count; i++) {
        if (calibrator->domains[i] == domain)
            return true;
    }
    return false;
}

static bool sample_domain(const struct ps_calibrator *calibrator, VkTimeDomainKHR domain,
                          const VkSwapchainCalibratedTimestampInfoEXT *local,
                          struct ps_clock_sample *sample)
{
    if (!ps_can_calibrate(calibrator, domain))
        return false;

    const VkCalibratedTimestampInfoKHR pair[] = {
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_KHR, local, domain},
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_KHR, NULL, VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR},
    };
    bool paired = ps_can_calibrate(calibrator, VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR);
    VkResult result = VK_SUCCESS;

    sample->deviation_ns = PS_SECOND;
    for (int i = 0; i < PS_SAMPLE_TRIES; i++) {
        uint64_t values[2] = {0}, deviation = 0;
        int64_t before_ns = ps_now();
        result = calibrator->get_timestamps(calibrator->device, paired ? 2 : 1, pair, values,
                                            &deviation);
        if (result != VK_SUCCESS || deviation >= PS_SECOND)
            continue;
        struct ps_clock_sample taken = {values[0], (int64_t)values[1], (int64_t)deviation};
        if (!paired) {
            taken = ps_sample_between(values[0], before_ns, ps_now());
            taken.deviation_ns += (int64_t)deviation;
        }
        ps_keep_tighter(sample, taken);
    }

    bool sampled = sample->deviation_ns < PS_SECOND;
    if (!sampled && result != VK_SUCCESS)
        PS_WARN_ONCE("clock calibration failed with %s: times from that clock may be missing",
                     vulkan_result_name(result));
    return sampled;
}

static bool read_clock(const struct ps_clock_name *name, struct ps_clock_sample *sample)
{
    const struct ps_calibrator *calibrator = name->reader.calibrator;
    VkSwapchainCalibratedTimestampInfoEXT local = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CALIBRATED_TIMESTAMP_INFO_EXT,
        .swapchain = (VkSwapchainKHR)name->reader.swapchain,
        .timeDomainId = name->domain.id,
    };

    switch (name->domain.kind) {
    case PS_DOMAIN_GPU_TICKS:
        return sample_domain(calibrator, VK_TIME_DOMAIN_DEVICE_KHR, NULL, sample);
    case PS_DOMAIN_DEVICE:
        /* It is calibrated in ticks, yet present results are always nanoseconds. */
        if (!sample_domain(calibrator, VK_TIME_DOMAIN_DEVICE_KHR, NULL, sample))
            return false;
        sample->ticks = (uint64_t)((long double)sample->ticks * calibrator->ns_per_tick);
        return true;
    case PS_DOMAIN_STAGE:
        local.presentStage = PS_STAGE_BIT(name->stage);
        return sample_domain(calibrator, VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT, &local, sample);
    case PS_DOMAIN_SWAPCHAIN:
        return sample_domain(calibrator, VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT, &local, sample);
    default:
        return false;
    }
}

struct ps_clock_reader ps_calibrator_reader(const struct ps_calibrator *calibrator,
                                            VkSwapchainKHR swapchain)
{
    return (struct ps_clock_reader){read_clock, calibrator, (uint64_t)swapchain};
}
