#include "clock/clock.h"

#include "base/time.h"

#define SETTLING_SPACING_NS (10 * PS_MS)
#define SETTLED_SPACING_NS (40 * PS_MS)

static bool is_monotonic(struct ps_domain domain)
{
    return domain.kind == VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR ||
           (domain.kind == PS_DOMAIN_HOST && domain.id == CLOCK_MONOTONIC);
}

static const char *label(const struct ps_clock_name *name)
{
    static const char *const stages[] = {"queue_end", "dequeued", "pixel_out", "pixel_visible"};
    switch (name->domain.kind) {
    case VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT:
        return stages[name->stage];
    case VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT:
        return "swapchain";
    case VK_TIME_DOMAIN_DEVICE_KHR:
        return "device";
    case PS_DOMAIN_GPU_TICKS:
        return "gpu";
    case PS_DOMAIN_HOST:
        return name->domain.id == CLOCK_MONOTONIC_RAW ? "monotonic_raw" : "compositor";
    default:
        return "monotonic_raw";
    }
}

bool ps_clock_read(const struct ps_clock_name *name, struct ps_clock_sample *sample)
{
    const struct ps_calibrator *calibrator = name->calibrator;
    VkSwapchainCalibratedTimestampInfoEXT local = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CALIBRATED_TIMESTAMP_INFO_EXT,
        .swapchain = name->swapchain,
        .timeDomainId = name->domain.id,
    };

    switch (name->domain.kind) {
    case VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR:
        return ps_sample_host_clock(CLOCK_MONOTONIC, sample);
    case PS_DOMAIN_HOST:
        return ps_sample_host_clock((clockid_t)name->domain.id, sample);
    case PS_DOMAIN_GPU_TICKS:
        return ps_sample_vulkan_clock(calibrator, VK_TIME_DOMAIN_DEVICE_KHR, NULL, sample);
    case VK_TIME_DOMAIN_DEVICE_KHR:
        /* It is calibrated in ticks, yet present results are always nanoseconds. */
        if (!ps_sample_vulkan_clock(calibrator, VK_TIME_DOMAIN_DEVICE_KHR, NULL, sample))
            return false;
        sample->ticks = (uint64_t)((long double)sample->ticks * calibrator->ns_per_tick);
        return true;
    case VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT:
        local.presentStage = PS_STAGE_BIT(name->stage);
        return ps_sample_vulkan_clock(calibrator, name->domain.kind, &local, sample);
    case VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT:
        return ps_sample_vulkan_clock(calibrator, name->domain.kind, &local, sample);
    default:
        return ps_sample_vulkan_clock(calibrator, name->domain.kind, NULL, sample);
    }
}

void ps_clock_maintain(struct ps_clock *clock, bool at_once, struct ps_calibration *newest)
{
    int64_t now_ns = ps_now();
    bool satisfied = clock->failing ? clock->tried_ns >= clock->wanted_ns
                                    : ps_fit_covers(&clock->fit, clock->wanted_ns);
    int64_t spacing_ns = ps_fit_covers(&clock->fit, 0) ? SETTLED_SPACING_NS : SETTLING_SPACING_NS;
    if (satisfied || (!at_once && now_ns - clock->tried_ns < spacing_ns))
        return;

    struct ps_clock_sample sample;
    clock->tried_ns = now_ns;
    clock->failing = !ps_clock_read(&clock->name, &sample);
    if (!clock->failing) {
        ps_fit_add(&clock->fit, sample);
        *newest = (struct ps_calibration){label(&clock->name), sample};
    }
}

static struct ps_clock *find_or_add(struct ps_clock_set *set, struct ps_domain domain,
                                    enum ps_stage stage)
{
    bool per_stage = domain.kind == VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT;
    struct ps_clock *stalest = set->clocks;
    for (struct ps_clock *clock = set->clocks; clock < set->clocks + set->count; clock++) {
        if (ps_same_domain(clock->name.domain, domain) &&
            (!per_stage || clock->name.stage == stage))
            return clock;
        if (clock->wanted_ns < stalest->wanted_ns)
            stalest = clock;
    }

    struct ps_clock *clock = set->count < PS_SET_CLOCKS ? &set->clocks[set->count++] : stalest;
    *clock = (struct ps_clock){.name = {set->calibrator, set->swapchain, domain, stage},
                               .wanted_ns = ps_now()};
    ps_fit_init(&clock->fit, 1, 64);
    return clock;
}

void ps_clocks_want(struct ps_clock_set *set, struct ps_domain domain, unsigned stages)
{
    for (int stage = 0; stage < PS_VULKAN_STAGES; stage++) {
        if (stages & PS_STAGE_BIT(stage) && !is_monotonic(domain))
            find_or_add(set, domain, stage)->wanted_ns = ps_now();
    }
}

void ps_clocks_list(struct ps_clock_set *set, uint64_t id)
{
    atomic_store(&set->listed_ids[atomic_load(&set->listed_count) % PS_SET_IDS], id);
    atomic_fetch_add(&set->listed_count, 1);
}

static bool may_calibrate(const struct ps_clock_set *set, struct ps_domain domain)
{
    for (uint64_t i = 0; i < PS_SET_IDS && i < atomic_load(&set->listed_count); i++) {
        if (atomic_load(&set->listed_ids[i]) == domain.id)
            return true;
    }
    return domain.kind != VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT &&
           domain.kind != VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT;
}

void ps_clocks_maintain(struct ps_clock_set *set, bool at_once)
{
    for (unsigned i = 0; i < set->count; i++) {
        if (may_calibrate(set, set->clocks[i].name.domain))
            ps_clock_maintain(&set->clocks[i], at_once, &set->newest);
    }
}

struct ps_conversion ps_clocks_convert(struct ps_clock_set *set, struct ps_domain domain,
                                       enum ps_stage stage, int64_t time)
{
    struct ps_conversion result = {0};
    if (is_monotonic(domain))
        return (struct ps_conversion){.time_ns = time};

    struct ps_clock *clock = find_or_add(set, domain, stage);
    bool converted = ps_fit_convert(&clock->fit, (uint64_t)time, &result.time_ns, &result.error_ns);
    int64_t needed_ns = converted ? result.time_ns : clock->wanted_ns;
    if (needed_ns > clock->wanted_ns)
        clock->wanted_ns = ps_min(needed_ns, ps_now());
    result.will_improve = !clock->failing && !ps_fit_covers(&clock->fit, needed_ns);
    return result;
}
