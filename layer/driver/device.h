/*
 * The layer's record of a VkDevice. Constant after creation, except for its maps, and for what
 * `gpu` and `stalls` keep; any thread.
 */
#ifndef PS_DRIVER_DEVICE_H
#define PS_DRIVER_DEVICE_H

#include "driver/calibrator.h"
#include "driver/instance.h"
#include "driver/quirks.h"
#include "runtime/runtime.h"

#include <vulkan/vk_layer.h>

#define PS_MOST_FAMILIES 16

/* The extensions that the app enabled itself. */
struct ps_app_extensions {
    bool swapchain, timing, display_timing, id1, id2, waits;
};

/* What is enabled, by the app or by us, and may be used. */
struct ps_abilities {
    bool timing, absolute_targets, relative_targets, display_timing;
    bool id1, id2, wait1, wait2;
    bool calibrate_khr, calibrate_ext, reset_queries;
    bool name_driver, name_bus;
    unsigned added;           /* a bit for each extension that only we enabled */
    const char *timing_fault; /* why `timing` is false */
    const char *fault;        /* set if nothing at all could be added */
};

struct ps_queue {
    uint32_t family;
    uint64_t last_batch; /* the newest that was timed; under the GPU timer's `submit_lock` */

    /* The gate's: what was signalled last, and a deadline that is for the next signal. */
    VkSemaphore timeline;
    uint64_t timeline_value;
    int64_t deadline_ns;
};

struct ps_device {
    /* What each present reads comes first, in one cache line with the first swapchain. */
    struct ps_runtime *runtime;     /* NULL unless the device can present and the layer is on */
    struct ps_gpu *gpu;             /* NULL unless GPU work is timed */
    struct ps_stall_ledger *stalls; /* NULL unless the app's present waits are timed */
    struct ps_monitor *monitor;     /* NULL unless the kernel or the sensors are sampled */
    _Atomic(struct ps_markers *) markers; /* NULL until the app may give latency markers */
    bool has_coarse_family;               /* the app has queues with fewer than 32 timestamp bits */
    struct ps_map swapchains;
    struct ps_device_calls vk;

    struct ps_map queues;
    VkDevice handle;
    VkPhysicalDevice physical;
    struct ps_instance *instance;
    struct ps_app_extensions app;
    struct ps_abilities can;

    const char *gpu_reason; /* why there is no `gpu`, if that was asked for */
    bool times_all_stalls;  /* `stalls` has the app's other waits and its compiles too */
    struct ps_gate *gate;   /* NULL unless a translation layer may be capped */

    struct ps_calibrator calibrator;
    struct ps_quirks quirks;
    bool has_allocator; /* the app gave it or its instance allocation callbacks */
    char gpu_name[PS_NAME_SIZE], driver_name[PS_NAME_SIZE];
    char pci[16]; /* its address, as /sys spells it, or empty */
    VkQueueFamilyProperties families[PS_MOST_FAMILIES];
    uint32_t family_count;

    PFN_vkSetDeviceLoaderData set_loader_data;
};

static inline bool ps_limits_queue(const struct ps_settings *settings)
{
    return settings->value[PS_SETTING_MAX_QUEUED] > 0;
}

/*
 * Whether new devices and swapchains get what targets, and what the limit's waits, need. Neither
 * can be added later, so an app that `presentscope ctl` can reach gets both from the start.
 */
static inline bool ps_may_cap(const struct ps_settings *settings)
{
    return settings->value[PS_SETTING_FPS] > 0 || ps_choice(settings, PS_SETTING_CONTROL);
}

static inline bool ps_may_limit(const struct ps_settings *settings)
{
    return ps_limits_queue(settings) || ps_choice(settings, PS_SETTING_CONTROL);
}

extern struct ps_map ps_devices;

/* Takes a VkDevice or a VkQueue. */
static inline struct ps_device *ps_device_of(const void *dispatchable)
{
    return ps_map_find(&ps_devices, ps_dispatch_key(dispatchable));
}

/* NULL if there was no memory for its record. */
static inline struct ps_queue *ps_queue_of(struct ps_device *device, VkQueue queue)
{
    return ps_map_find(&device->queues, (uintptr_t)queue);
}

/* 0 for a queue that we know nothing about. */
uint32_t ps_timestamp_bits(const struct ps_device *device, const struct ps_queue *queue);

#endif
