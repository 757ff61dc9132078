/*
 * Keeps clocks calibrated: samples each for as long as times from it are expected, and says when a
 * time can be converted. No locks: the owner lets in one thread at a time.
 */
#ifndef PS_CLOCK_CLOCK_H
#define PS_CLOCK_CLOCK_H

#include "clock/sample.h"
#include "log/records.h"

#include <stdatomic.h>

/* Kinds of domain besides Vulkan's, which all count nanoseconds. */
#define PS_DOMAIN_HOST (-1)      /* `id` is a clockid_t */
#define PS_DOMAIN_GPU_TICKS (-2) /* the device's clock, as timestamp queries give it */

struct ps_domain {
    int32_t kind; /* a VkTimeDomainKHR, or one of the above */
    uint64_t id;
};

static inline bool ps_same_domain(struct ps_domain a, struct ps_domain b)
{
    return a.kind == b.kind && a.id == b.id;
}

/* Names one clock. Only a stage-local domain has a clock for each stage. */
struct ps_clock_name {
    const struct ps_calibrator *calibrator;
    VkSwapchainKHR swapchain;
    struct ps_domain domain;
    enum ps_stage stage;
};

struct ps_clock {
    struct ps_clock_name name;
    struct ps_clock_fit fit;
    int64_t wanted_ns, tried_ns; /* when a time from it last arrived; when it was last sampled */
    bool failing;
};

/* The newest sample, kept for the log. */
struct ps_calibration {
    const char *clock;
    struct ps_clock_sample sample;
};

/* Any thread. */
bool ps_clock_read(const struct ps_clock_name *name, struct ps_clock_sample *sample);

/* Takes a sample if one is due, or if `at_once` and one is of any use. */
void ps_clock_maintain(struct ps_clock *clock, bool at_once, struct ps_calibration *newest);

#define PS_SET_CLOCKS (4 * PS_VULKAN_STAGES)
#define PS_SET_IDS 64

/* A swapchain's clocks. When it is full, the one unused for longest makes room. */
struct ps_clock_set {
    const struct ps_calibrator *calibrator;
    VkSwapchainKHR swapchain;
    /* The ids that the driver has listed: only those may be calibrated. */
    _Atomic uint64_t listed_ids[PS_SET_IDS], listed_count;
    struct ps_calibration newest;
    unsigned count;
    struct ps_clock clocks[PS_SET_CLOCKS];
};

/* The thread that has the swapchain, without the owner's lock. */
void ps_clocks_list(struct ps_clock_set *set, uint64_t id);

/* Says that times of these stages, up to now, may need converting. */
void ps_clocks_want(struct ps_clock_set *set, struct ps_domain domain, unsigned stages);
void ps_clocks_maintain(struct ps_clock_set *set, bool at_once);

struct ps_conversion {
    int64_t time_ns, error_ns; /* the time is 0 if it cannot be converted */
    bool will_improve;         /* a sample that is on its way gives a better result */
};

struct ps_conversion ps_clocks_convert(struct ps_clock_set *set, struct ps_domain domain,
                                       enum ps_stage stage, int64_t time);

#endif
