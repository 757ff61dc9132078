/*
 * The other layers of an instance. The loader takes them in the order in which it finds their
 * manifests, which within a folder is chance, and tells no layer its place.
 */
#ifndef PS_DRIVER_NEIGHBOURS_H
#define PS_DRIVER_NEIGHBOURS_H

#include "core/frame.h"

#include <vulkan/vk_layer.h>

struct ps_neighbours {
    struct ps_layer_names names;
    bool lsfg_presents_beneath; /* version 1 is loaded into every app, and idle in most */
};

/* Within our vkCreateInstance, once the layers beneath have created it. `next` is our link. */
void ps_find_neighbours(struct ps_neighbours *neighbours, const VkLayerInstanceLink *next,
                        VkInstance instance);

#endif
