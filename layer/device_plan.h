/* Which extensions and features the layer adds to a device. A plan lives on its creator's stack. */
#ifndef PS_DEVICE_PLAN_H
#define PS_DEVICE_PLAN_H

#include "chain.h"
#include "instance.h"
#include "name_list.h"

/* The extensions that the app enabled itself. */
struct ps_app_extensions {
    bool swapchain, timing, display_timing, id1, id2;
};

/* What is enabled, by the app or by us, and may be used. */
struct ps_abilities {
    bool timing, absolute_targets, relative_targets, display_timing;
    bool id1, id2, wait1, wait2;
    bool calibrate_khr, calibrate_ext, reset_queries;
    bool name_driver;
    unsigned added;           /* a bit for each extension that only we enabled */
    const char *timing_fault; /* why `timing` is false */
    const char *fault;        /* set if nothing at all could be added */
};

struct ps_device_plan {
    VkDeviceCreateInfo info;
    struct ps_abilities can;

    struct ps_name_list extensions;
    struct ps_chain chain;
    uint64_t storage[1024];
};

struct ps_app_extensions ps_app_extensions(const VkDeviceCreateInfo *info);

/* Returns false, with `can.fault` set, if the app's own request is to be made. */
bool ps_device_plan_init(struct ps_device_plan *plan, const struct ps_instance *instance,
                         VkPhysicalDevice physical, const VkDeviceCreateInfo *info);
void ps_device_plan_finish(struct ps_device_plan *plan);

/* Whether this device function exists only because of our additions. */
bool ps_is_added_function(const struct ps_abilities *can, const char *name);

#endif
