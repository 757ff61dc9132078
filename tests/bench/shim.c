#include "shim.h"

#include <string.h>

struct device_table shim_next;
struct instance_table shim_next_instance;
PFN_vkVoidFunction shim_next_create_wayland_surface;
static PFN_vkGetInstanceProcAddr next_instance_function;

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *instance)
{
    VkLayerInstanceCreateInfo *link = (void *)info->pNext;
    while (link->sType != VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO ||
           link->function != VK_LAYER_LINK_INFO)
        link = (void *)link->pNext;
    next_instance_function = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    PFN_vkCreateInstance create =
        (PFN_vkCreateInstance)next_instance_function(NULL, "vkCreateInstance");
    VkResult result = create(info, allocator, instance);
    if (result != VK_SUCCESS)
        return result;
    fill_instance_table(*instance, &shim_next_instance, next_instance_function);
    shim_next_create_wayland_surface =
        next_instance_function(*instance, "vkCreateWaylandSurfaceKHR");
    return result;
}

VkResult shim_create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkDevice *device)
{
    VkLayerDeviceCreateInfo *link = (void *)info->pNext;
    while (link->sType != VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO ||
           link->function != VK_LAYER_LINK_INFO)
        link = (void *)link->pNext;
    PFN_vkGetDeviceProcAddr next = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    VkResult result = shim_next_instance.CreateDevice(gpu, info, allocator, device);
    if (result == VK_SUCCESS)
        fill_device_table(*device, &shim_next, next);
    return result;
}

static PFN_vkVoidFunction hooked(const char *name, PFN_vkVoidFunction next)
{
    for (const struct shim_hook *hook = shim_hooks; next && hook->name; hook++) {
        if (strcmp(name, hook->name) == 0)
            return hook->function;
    }
    return next;
}

static PFN_vkVoidFunction device_function(VkDevice device, const char *name)
{
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)device_function;
    return hooked(name, shim_next.GetDeviceProcAddr(device, name));
}

static PFN_vkVoidFunction instance_function(VkInstance instance, const char *name)
{
    if (strcmp(name, "vkGetInstanceProcAddr") == 0)
        return (PFN_vkVoidFunction)instance_function;
    if (strcmp(name, "vkCreateInstance") == 0)
        return (PFN_vkVoidFunction)create_instance;
    if (strcmp(name, "vkCreateDevice") == 0)
        return hooked(name, (PFN_vkVoidFunction)shim_create_device);
    return next_instance_function ? hooked(name, next_instance_function(instance, name)) : NULL;
}

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = instance_function;
    pVersionStruct->pfnGetDeviceProcAddr = device_function;
    return VK_SUCCESS;
}
