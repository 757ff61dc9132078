/* The layer's record of a VkDevice. Constant after creation, except for its maps and `awake`; any
 * thread. */
#ifndef PS_DRIVER_DEVICE_H
#define PS_DRIVER_DEVICE_H

#include "driver/calibrator.h"
#include "driver/feature.h"
#include "driver/instance.h"
#include "driver/quirks.h"
#include "runtime/actions.h"

#include <vulkan/vk_layer.h>

#define PS_MOST_FAMILIES 16

/* What was added to the app's request for a device, or why not. */
struct ps_additions {
    struct ps_extensions ours; /* those that only we enabled */
    bool absolute_targets, relative_targets;
    const char *timing_fault; /* why the device cannot use `timing` */
    const char *fault;        /* set if nothing at all could be added */
};

struct ps_queue {
    uint32_t family;
    uint64_t states[]; /* the features' */
};

struct ps_device {
    struct ps_runtime *runtime; /* NULL unless the device can present and the layer is on */
    const struct ps_settings *first_settings;
    atomic_uint awake;      /* a bit for each addon that presents are to call */
    bool has_coarse_family; /* the app has queues with fewer than 32 timestamp bits */
    struct ps_map swapchains;
    struct ps_addon addons[PS_MOST_FEATURES];
    unsigned addon_count;
    PS_ROOM(2560) room;
    struct ps_device_calls vk;     /* beneath the layer */
    struct ps_device_calls hooked; /* as the app gets them */

    struct ps_map queues;
    size_t queue_words; /* the length of each queue's `states` */
    VkDevice handle;
    VkPhysicalDevice physical;
    struct ps_instance *instance;
    struct ps_extensions app; /* those that the app enabled itself */
    struct ps_extensions can; /* those that the layer may use, whoever enabled them */
    struct ps_additions added;

    struct ps_calibrator calibrator;
    struct ps_quirks quirks;
    atomic_bool is_lost; /* any thread sets it */
    bool has_imageless_framebuffers;
    bool has_allocator; /* the app gave it or its instance allocation callbacks */
    char gpu_name[PS_NAME_SIZE], driver_name[PS_NAME_SIZE];
    char pci[16]; /* its address, as /sys spells it, or empty */
    VkQueueFamilyProperties families[PS_MOST_FAMILIES];
    uint32_t family_count;

    PFN_vkSetDeviceLoaderData set_loader_data;
};

_Static_assert(offsetof(struct ps_device, vk.QueueSubmit2KHR) < PS_SMALLEST_PAGE,
               "a frame touches one page of it");

static inline bool ps_limits_queue(const struct ps_settings *settings)
{
    return settings->value[PS_SETTING_MAX_QUEUED] > 0;
}

static inline bool ps_lowers_latency(const struct ps_settings *settings)
{
    return ps_choice(settings, PS_SETTING_LOW_LATENCY);
}

/*
 * Whether new devices and swapchains get what targets, and what the limit's waits, need. Neither
 * can be added later, so an app that `presentscope ctl` can reach gets both from the start.
 */
static inline bool ps_may_cap(const struct ps_settings *settings)
{
    return settings->value[PS_SETTING_FPS] > 0 || ps_choice(settings, PS_SETTING_CONTROL) ||
           settings->value[PS_SETTING_UNFOCUSED_FPS] > 0 || settings->fps_steps[0] ||
           ps_lowers_latency(settings);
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

/* The feature's place among the device's addons, which is `addon_count` if it has none. */
static inline unsigned ps_addon_index(const struct ps_device *device,
                                      const struct ps_feature *feature)
{
    unsigned index = 0;
    while (index < device->addon_count && device->addons[index].feature != feature)
        index++;
    return index;
}

/* NULL unless the feature is attached. */
static inline void *ps_device_state(const struct ps_device *device,
                                    const struct ps_feature *feature)
{
    return device->addons[ps_addon_index(device, feature)].state;
}

/* For a feature that is attached and that `starts_asleep`: presents call it from now on. */
static inline void ps_wake(struct ps_device *device, const struct ps_feature *feature)
{
    atomic_fetch_or(&device->awake, 1u << ps_addon_index(device, feature));
}

/* For a feature that is attached. NULL for a queue without a record. */
static inline void *ps_queue_state(const struct ps_device *device, struct ps_queue *queue,
                                   const struct ps_feature *feature)
{
    return queue ? queue->states + device->addons[ps_addon_index(device, feature)].queue_offset
                 : NULL;
}

/* Before the device is created: fills in its names and its quirks. `has` is what the driver offers.
 */
void ps_identify_driver(struct ps_device *device, const struct ps_extensions *has);

/* Passes on the result of one of the app's calls, and tells the logs if the device is lost. */
static inline VkResult ps_check_for_loss(struct ps_device *device, VkResult result)
{
    if (result == VK_ERROR_DEVICE_LOST && !atomic_exchange(&device->is_lost, true))
        ps_report_lost_device(device->runtime);
    return result;
}

/* 0 for a queue that we know nothing about. */
uint32_t ps_timestamp_bits(const struct ps_device *device, const struct ps_queue *queue);

#endif
