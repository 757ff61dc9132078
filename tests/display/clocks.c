/*
 * The display's clocks and their calibration. Each local clock is a line through the device's
 * creation, with an origin and a rate of its own for every swapchain, domain id and stage.
 */
#include "display.h"

#include <math.h>

/* Beyond 2^53, as on real GPUs, so that arithmetic in doubles shows. */
#define FAR_ORIGIN 1798219553961854112LL

struct line {
    int64_t origin;
    double drift;
};

uint64_t domain_id(uint32_t generation, bool stage_local)
{
    /* Mesa's only id is 0. Others are arbitrary, so that nothing can assume that. */
    uint64_t first = config.driver == DRIVER_MESA ? 0 : 40;
    return first + generation * DOMAINS_PER_GENERATION + !stage_local;
}

static uint64_t generation_of_id(uint64_t id)
{
    return (id - domain_id(0, true)) / DOMAINS_PER_GENERATION;
}

VkTimeDomainKHR domain_of_id(uint64_t id)
{
    static const VkTimeDomainKHR domains[] = {
        [DOMAIN_STAGE] = VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT,
        [DOMAIN_SWAPCHAIN] = VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT,
        [DOMAIN_DEVICE] = VK_TIME_DOMAIN_DEVICE_KHR,
        [DOMAIN_RAW] = VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_KHR,
        [DOMAIN_MONOTONIC] = VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR,
    };
    return domains[id % DOMAINS_PER_GENERATION ? (int)config.domain : DOMAIN_STAGE];
}

bool domain_id_listed(const struct swapchain *swapchain, uint64_t id)
{
    uint64_t generation = generation_of_id(id);
    return generation < 32 && swapchain->generations_listed >> generation & 1 &&
           (config.domain != DOMAIN_STAGE || id % DOMAINS_PER_GENERATION == 0);
}

int64_t clock_raw_offset(void)
{
    int64_t offset = 0, narrowest = NEVER;
    for (int i = 0; i < 4; i++) {
        int64_t before = now_ns(), raw = read_clock(CLOCK_MONOTONIC_RAW), width = now_ns() - before;
        if (width < narrowest) {
            narrowest = width;
            offset = raw - before - width / 2;
        }
    }
    return offset;
}

static struct line raw_line(const struct device *device)
{
    double gained = clock_raw_offset() - device->raw_offset;
    return (struct line){device->created + device->raw_offset,
                         gained / (now_ns() - device->created)};
}

static struct line device_line(void)
{
    return (struct line){FAR_ORIGIN, config.drift * 0.6e-6};
}

static struct line line_of(const struct swapchain *swapchain, uint64_t id, int stage)
{
    static const double rates[] = {1, -1, 0.75, -0.5, -0.9};
    const struct device *device = swapchain->device;
    switch (domain_of_id(id)) {
    case VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR:
        return (struct line){device->created, 0};
    case VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_KHR:
        return raw_line(device);
    case VK_TIME_DOMAIN_DEVICE_KHR:
        REQUIRE(config.gpu == GPU_SIMULATED && config.period == 1 && config.bits == 64,
                "results in the device's domain are simulated only for plain 64-bit ticks");
        return device_line();
    case VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT:
        stage = STAGE_COUNT;
        break;
    default:
        break;
    }
    uint64_t variant = stage + generation_of_id(id) + swapchain->number - 1;
    int64_t origin = (stage == QUEUE_END ? FAR_ORIGIN : 0) + (variant + 1) * 7001 * NS_PER_S;
    return (struct line){origin, config.drift * 1e-6 * rates[variant % COUNT(rates)]};
}

static int64_t line_at(const struct device *device, struct line line, int64_t time)
{
    int64_t elapsed = time - device->created;
    return line.origin + elapsed + llround(elapsed * line.drift);
}

uint64_t clock_read(const struct swapchain *swapchain, uint64_t id, int stage, int64_t time)
{
    return line_at(swapchain->device, line_of(swapchain, id, stage), time);
}

int64_t clock_to_monotonic(const struct swapchain *swapchain, uint64_t id, int stage,
                           uint64_t value)
{
    struct line line = line_of(swapchain, id, stage);
    double elapsed = (int64_t)(value - line.origin) / (1 + line.drift);
    REQUIRE(fabs(elapsed - (now_ns() - swapchain->device->created)) < 3600e9,
            "a target that is hours away, so probably on the wrong clock");
    return swapchain->device->created + llround(elapsed);
}

uint64_t clock_ticks(const struct device *device, int64_t time)
{
    int64_t value = line_at(device, device_line(), time);
    if (config.period == 1 && config.bits == 64)
        return value;
    int64_t ticks =
        floor((value - FAR_ORIGIN - from_ms(config.wrap)) / (double)(float)config.period);
    return config.bits == 64 ? FAR_ORIGIN + ticks : ticks & ((1LL << (int)config.bits) - 1);
}

static uint64_t sample_local(const VkCalibratedTimestampInfoKHR *info, int64_t time)
{
    const VkSwapchainCalibratedTimestampInfoEXT *local =
        chain_find(info, VK_STRUCTURE_TYPE_SWAPCHAIN_CALIBRATED_TIMESTAMP_INFO_EXT);
    REQUIRE(local, "12227: a local domain without its swapchain");
    int stage = 0;
    if (info->timeDomain == VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT) {
        REQUIRE(__builtin_popcount(local->presentStage) == 1, "12228: not exactly one stage");
        stage = __builtin_ctz(local->presentStage);
    }
    struct swapchain *swapchain = swapchain_visit(local->swapchain);
    pthread_mutex_lock(&swapchain->surface->lock);
    REQUIRE(domain_id_listed(swapchain, local->timeDomainId),
            "a calibration of a time domain id that was never listed");
    REQUIRE(domain_of_id(local->timeDomainId) == info->timeDomain, "the id is of another domain");
    bool obsolete = generation_of_id(local->timeDomainId) != swapchain->surface->generation;
    pthread_mutex_unlock(&swapchain->surface->lock);
    uint64_t value = obsolete ? 0 : clock_read(swapchain, local->timeDomainId, stage, time);
    swapchain_leave(swapchain);
    return value;
}

static uint64_t sample(const struct device *device, const VkCalibratedTimestampInfoKHR *info,
                       int64_t time)
{
    switch (info->timeDomain) {
    case VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR:
        return time;
    case VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_KHR:
        return line_at(device, raw_line(device), time);
    case VK_TIME_DOMAIN_DEVICE_KHR:
        return clock_ticks(device, time);
    default:
        return sample_local(info, time);
    }
}

/*
 * As in a real driver, each clock is read at some instant of a short window, whose length is the
 * deviation. Now and then the thread is preempted and the window is long.
 */
static VkResult calibrate(VkDevice handle, uint32_t count,
                          const VkCalibratedTimestampInfoKHR *infos, uint64_t *values,
                          uint64_t *deviation)
{
    struct device *device = object_of(handle);
    bool real_clock = false;
    for (uint32_t i = 0; i < count; i++) {
        VkTimeDomainKHR domain = infos[i].timeDomain;
        REQUIRE(domain_calibrateable(domain), "02354: the domain is not calibrateable");
        for (uint32_t j = 0; j < i && domain != VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT; j++)
            REQUIRE(infos[j].timeDomain != domain, "09246: a domain is named twice");
        real_clock |= domain == VK_TIME_DOMAIN_DEVICE_KHR && config.gpu == GPU_REAL;
    }
    truth_calibration();
    uint64_t call = ++device->calibrations, state = call * 1000003 + (uint64_t)config.seed;
    if (config.calibration_fails && call % (uint64_t)config.calibration_fails == 0)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    if (real_clock) {
        for (uint32_t i = 0; i < count; i++)
            REQUIRE(infos[i].timeDomain <= VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_KHR,
                    "a real GPU's clock and a local one in one call are not simulated");
        return device->next.GetCalibratedTimestampsEXT(handle, count, infos, values, deviation);
    }

    double window = config.noise * (0.75 + 0.5 * random_unit(&state));
    if (random_unit(&state) * 100 < config.outliers)
        window += 5000 + 45000 * random_unit(&state);
    int64_t now = now_ns();
    for (uint32_t i = 0; i < count; i++)
        values[i] = sample(device, &infos[i], now - (int64_t)(window * random_unit(&state)));
    *deviation = ceil(window * (1 + config.drift * 1e-6) + config.period + 1);
    return VK_SUCCESS;
}

const struct hook clock_hooks[] = {
    HOOK(GetCalibratedTimestampsKHR, calibrate, CALIBRATION_KHR),
    HOOK(GetCalibratedTimestampsEXT, calibrate, CALIBRATION_EXT),
    {0},
};
