/*
 * The loader plumbing of the benchmark's small layers. A shim remembers only the newest instance
 * and device, which is enough while every device of a process has the same chain of layers. Its
 * fields are written when those are created and only read afterwards.
 */
#ifndef PRESENTSCOPE_BENCH_SHIM_H
#define PRESENTSCOPE_BENCH_SHIM_H

#include <time.h>
#include <vulkan/vk_layer.h>
#include <vulkan_tables.h>

struct shim_hook {
    const char *name;
    PFN_vkVoidFunction function;
};

#define SHIM_HOOK(name, function)                                                                  \
    {                                                                                              \
        "vk" #name, (PFN_vkVoidFunction)(function)                                                 \
    }

/* Defined by each layer. The list ends with an empty entry. */
extern const struct shim_hook shim_hooks[];

/* The layer beneath. */
extern struct device_table shim_next;
extern struct instance_table shim_next_instance;
extern PFN_vkVoidFunction shim_next_create_wayland_surface;

/* What a layer that hooks vkCreateDevice must call in place of the one beneath. */
VkResult shim_create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkDevice *device);

static inline int64_t shim_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

#endif
