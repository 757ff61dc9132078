/*
 * The layer's record of a VkDevice. Constant after creation, except for its maps, and for what
 * `gpu` and `stalls` keep; any thread.
 */
#ifndef PS_DEVICE_H
#define PS_DEVICE_H

#include "clock/sample.h"
#include "device_plan.h"
#include "instance.h"

#include <vulkan/vk_layer.h>

#define PS_MOST_FAMILIES 16

struct ps_queue {
    uint32_t family;
    uint64_t last_batch; /* the newest that was timed; under the GPU timer's `submit_lock` */
};

struct ps_device {
    struct ps_map swapchains, queues;
    VkDevice handle;
    VkPhysicalDevice physical;
    struct ps_instance *instance;
    unsigned generation;
    struct ps_app_extensions app;
    struct ps_abilities can;

    struct ps_gpu *gpu;             /* NULL unless GPU work is timed */
    const char *gpu_reason;         /* why not, if that was asked for */
    struct ps_stall_ledger *stalls; /* NULL unless stalls are timed */

    struct ps_calibrator calibrator;
    bool is_mesa;
    uint32_t driver_version;
    bool has_allocator; /* the app gave it or its instance allocation callbacks */
    char gpu_name[PS_NAME_SIZE], driver_name[PS_NAME_SIZE];
    VkQueueFamilyProperties families[PS_MOST_FAMILIES];
    uint32_t family_count;
    bool has_coarse_family; /* the app has queues with fewer than 32 timestamp bits */

    PFN_vkSetDeviceLoaderData set_loader_data;
    VkuDeviceDispatchTable vk; /* only what device_calls.h lists */
};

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

VkResult VKAPI_CALL ps_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                    const VkAllocationCallbacks *allocator, VkDevice *handle);
void VKAPI_CALL ps_DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator);
void VKAPI_CALL ps_GetDeviceQueue(VkDevice handle, uint32_t family, uint32_t index, VkQueue *queue);
void VKAPI_CALL ps_GetDeviceQueue2(VkDevice handle, const VkDeviceQueueInfo2 *info, VkQueue *queue);

#endif
