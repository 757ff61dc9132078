/* The layer's record of a VkInstance. Constant after creation but for its map; any thread. */
#ifndef PS_DRIVER_INSTANCE_H
#define PS_DRIVER_INSTANCE_H

#include "base/map.h"
#include "base/names.h"
#include "driver/extensions.h"
#include "driver/neighbours.h"

enum ps_native_surface {
    PS_SURFACE_WAYLAND,
    PS_SURFACE_XCB,
    PS_SURFACE_XLIB,
    PS_SURFACE_DISPLAY,
    PS_SURFACE_HEADLESS,
    PS_SURFACE_KINDS,
};

/* The shape of every vkCreate...Surface, which spares us the window systems' headers. */
typedef VkResult(VKAPI_PTR *ps_create_surface_function)(VkInstance, const void *,
                                                        const VkAllocationCallbacks *,
                                                        VkSurfaceKHR *);

struct ps_instance {
    VkInstance handle;
    struct ps_instance_calls vk;
    ps_create_surface_function create_surface[PS_SURFACE_KINDS];
    bool can_query; /* the extended feature, property and surface queries are enabled */
    /* Old loaders overlook the extensions that a layer adds, and call Vulkan 1.1's functions. */
    bool queries_need_1_1;
    uint32_t api_version;
    bool has_allocator;
    bool disabled; /* the layer only forwards calls */
    char app_title[PS_NAME_SIZE], engine[PS_NAME_SIZE];
    struct ps_neighbours neighbours;
    struct ps_map surfaces;
};

/* The loader gives an object and its children the same first word. */
static inline uint64_t ps_dispatch_key(const void *dispatchable)
{
    return *(const uintptr_t *)dispatchable;
}

extern struct ps_map ps_instances;

/* Takes a VkInstance or a VkPhysicalDevice. */
static inline struct ps_instance *ps_instance_of(const void *dispatchable)
{
    return ps_map_find(&ps_instances, ps_dispatch_key(dispatchable));
}

#endif
