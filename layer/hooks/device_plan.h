/* Which extensions and features the layer adds to a device. A plan lives on its creator's stack. */
#ifndef PS_HOOKS_DEVICE_PLAN_H
#define PS_HOOKS_DEVICE_PLAN_H

#include "driver/chain.h"
#include "driver/device.h"
#include "driver/name_list.h"

struct ps_device_plan {
    VkDeviceCreateInfo info;
    struct ps_extensions can;
    struct ps_additions added;

    const struct ps_settings *settings;
    struct ps_name_list extensions;
    struct ps_chain chain;
    uint64_t storage[1024];
};

struct ps_extensions ps_app_extensions(const VkDeviceCreateInfo *info);

/* Returns false, with `added.fault` set, if the app's own request is to be made. */
bool ps_device_plan_init(struct ps_device_plan *plan, struct ps_device *device,
                         const VkDeviceCreateInfo *info);
void ps_device_plan_finish(struct ps_device_plan *plan);

/* Keeps from the app the functions that exist only because of our additions. */
void ps_hide_added_calls(struct ps_device *device);

#endif
