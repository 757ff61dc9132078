/* The hooks that create and destroy surfaces. Threads as Vulkan specifies. */
#ifndef PS_HOOKS_SURFACE_H
#define PS_HOOKS_SURFACE_H

#include "driver/instance.h"

void ps_surface_load_functions(struct ps_instance *instance);

/* Returns our hook if `name` creates a surface, else NULL. */
PFN_vkVoidFunction ps_surface_hook(const char *name);

void VKAPI_CALL ps_DestroySurfaceKHR(VkInstance instance, VkSurfaceKHR surface,
                                     const VkAllocationCallbacks *allocator);

#endif
