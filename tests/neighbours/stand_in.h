/*
 * What every layer that stands in for another has in common: it passes on each call that it has no
 * hook for. One instance and one device at a time.
 */
#ifndef NEIGHBOURS_STAND_IN_H
#define NEIGHBOURS_STAND_IN_H

#include <vulkan/vk_layer.h>

struct stand_in {
    const char *instance_extension; /* one that it adds, or NULL */
    const char *active_if;          /* a variable without which it hooks nothing, or NULL */
    struct stand_in_hook {
        const char *name;
        PFN_vkVoidFunction function;
    } hooks[8];
};

/* Each of them defines this. */
extern const struct stand_in stand_in;

extern VkInstance stand_in_instance;
extern VkDevice stand_in_device;
extern PFN_vkGetInstanceProcAddr next_instance_function;
extern PFN_vkGetDeviceProcAddr next_device_function;

/* A function of the layer beneath. */
#define NEXT_OF_INSTANCE(name) ((PFN_vk##name)next_instance_function(stand_in_instance, "vk" #name))
#define NEXT(name) ((PFN_vk##name)next_device_function(stand_in_device, "vk" #name))
#define HOOK(name, function)                                                                       \
    {                                                                                              \
        "vk" #name, (PFN_vkVoidFunction)(function)                                                 \
    }

#endif
