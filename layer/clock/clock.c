#include "clock/clock.h"

#include "base/time.h"

#define SETTLING_SPACING_NS (10 * PS_MS)
#define SETTLED_SPACING_NS (40 * PS_MS)

static bool is_monotonic(struct ps_domain domain)
{
    return ps_same_domain(domain, PS_MONOTONIC);
}

static const char *label(const struct ps_clock_name *name)
{
    switch (name->domain.kind) {
    case PS_DOMAIN_STAGE:
        return ps_stage_names[name->stage];
    case PS_DOMAIN_SWAPCHAIN:
        return "swapchain";
    case PS_DOMAIN_DEVICE:
        return "device";
    case PS_DOMAIN_GPU_TICKS:
        return "gpu";
    default:
        return name->domain.id == CLOCK_MONOTONIC_RAW ? "monotonic_raw" : "compositor";
    }
}

static bool sample_host_clock(clockid_t clock, struct ps_clock_sample *sample)
{
    sample->deviation_ns = PS_SECOND;
    for (int i = 0; i < PS_SAMPLE_TRIES; i++) {
        int64_t before_ns = ps_now();
        uint64_t ticks = (uint64_t)ps_read_clock(clock);
        ps_keep_tighter(sample, ps_sample_between(ticks, before_ns, ps_now()));
    }
    return sample->deviation_ns < PS_SECOND;
}

bool ps_clock_read(const struct ps_clock_name *name, struct ps_clock_sample *sample)
{
    if (name->domain.kind == PS_DOMAIN_HOST)
        return sample_host_clock((clockid_t)name->domain.id, sample);
    return name->reader.read(name, sample);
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
    bool per_stage = domain.kind == PS_DOMAIN_STAGE;
    struct ps_clock *stalest = set->clocks;
    for (struct ps_clock *clock = set->clocks; clock < set->clocks + set->count; clock++) {
        if (ps_same_domain(clock->name.domain, domain) &&
            (!per_stage || clock->name.stage == stage))
            return clock;
        if (clock->wanted_ns < stalest->wanted_ns)
            stalest = clock;
    }

    struct ps_clock *clock = set->count < PS_SET_CLOCKS ? &set->clocks[set->count++] : stalest;
    *clock = (struct ps_clock){.name = {set->reader, domain, stage}, .wanted_ns = ps_now()};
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
    return domain.kind != PS_DOMAIN_STAGE && domain.kind != PS_DOMAIN_SWAPCHAIN;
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
