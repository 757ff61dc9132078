#include "clock/sample.h"

#include "base/config.h"
#include "base/time.h"

#include <vulkan/vk_enum_string_helper.h>

/* The first reading after a sleep runs on cold caches, so the best of a few is far tighter. */
#define TRIES 3

static void keep_tighter(struct ps_clock_sample *best, struct ps_clock_sample sample)
{
    if (sample.ticks && sample.deviation_ns < best->deviation_ns)
        *best = sample;
}

static struct ps_clock_sample bracketed(uint64_t ticks, int64_t before_ns, int64_t after_ns)
{
    return (struct ps_clock_sample){ticks, (before_ns + after_ns) / 2,
                                    (after_ns - before_ns) / 2 + 1};
}

bool ps_can_calibrate(const struct ps_calibrator *calibrator, VkTimeDomainKHR domain)
{
    for (uint32_t i = 0; i < calibrator->domain_count; i++) {
        if (calibrator->domains[i] == domain)
            return true;
    }
    return false;
}

bool ps_sample_vulkan_clock(const struct ps_calibrator *calibrator, VkTimeDomainKHR domain,
                            const VkSwapchainCalibratedTimestampInfoEXT *local,
                            struct ps_clock_sample *sample)
{
    if (!ps_can_calibrate(calibrator, domain))
        return domain == VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_KHR &&
               ps_sample_host_clock(CLOCK_MONOTONIC_RAW, sample);

    const VkCalibratedTimestampInfoKHR pair[] = {
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_KHR, local, domain},
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_KHR, NULL, VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR},
    };
    bool paired = ps_can_calibrate(calibrator, VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR);
    VkResult result = VK_SUCCESS;

    sample->deviation_ns = PS_SECOND;
    for (int i = 0; i < TRIES; i++) {
        uint64_t values[2] = {0}, deviation = 0;
        int64_t before_ns = ps_now();
        result = calibrator->get_timestamps(calibrator->device, paired ? 2 : 1, pair, values,
                                            &deviation);
        if (result != VK_SUCCESS || deviation >= PS_SECOND)
            continue;
        struct ps_clock_sample taken = {values[0], (int64_t)values[1], (int64_t)deviation};
        if (!paired) {
            taken = bracketed(values[0], before_ns, ps_now());
            taken.deviation_ns += (int64_t)deviation;
        }
        keep_tighter(sample, taken);
    }

    bool sampled = sample->deviation_ns < PS_SECOND;
    if (!sampled && result != VK_SUCCESS)
        PS_WARN_ONCE("clock calibration failed with %s: times from that clock may be missing",
                     string_VkResult(result));
    return sampled;
}

bool ps_sample_host_clock(clockid_t clock, struct ps_clock_sample *sample)
{
    sample->deviation_ns = PS_SECOND;
    for (int i = 0; i < TRIES; i++) {
        int64_t before_ns = ps_now();
        uint64_t ticks = (uint64_t)ps_read_clock(clock);
        keep_tighter(sample, bracketed(ticks, before_ns, ps_now()));
    }
    return sample->deviation_ns < PS_SECOND;
}
