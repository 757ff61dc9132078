#include "stand_in.h"

#include <stdlib.h>
#include <string.h>

VkInstance stand_in_instance;
VkDevice stand_in_device;
PFN_vkGetInstanceProcAddr next_instance_function;
PFN_vkGetDeviceProcAddr next_device_function;

/* The instance's and the device's link structures begin alike. */
static void *link_of(const void *info, VkStructureType type)
{
    VkLayerInstanceCreateInfo *node = (void *)((const VkBaseInStructure *)info)->pNext;
    while (node->sType != type || node->function != VK_LAYER_LINK_INFO)
        node = (void *)node->pNext;
    return node;
}

static VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo *info,
                                           const VkAllocationCallbacks *allocator,
                                           VkInstance *instance)
{
    VkLayerInstanceCreateInfo *link = link_of(info, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    next_instance_function = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    const char *extensions[64] = {stand_in.instance_extension};
    VkInstanceCreateInfo ours = *info;
    ours.enabledExtensionCount = stand_in.instance_extension != NULL;
    ours.ppEnabledExtensionNames = extensions;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        extensions[ours.enabledExtensionCount++] = info->ppEnabledExtensionNames[i];
    VkResult result = ((PFN_vkCreateInstance)next_instance_function(NULL, "vkCreateInstance"))(
        &ours, allocator, instance);
    stand_in_instance = *instance;
    return result;
}

static VkResult VKAPI_CALL create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                         const VkAllocationCallbacks *allocator, VkDevice *device)
{
    VkLayerDeviceCreateInfo *link = link_of(info, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    next_device_function = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result = ((PFN_vkCreateDevice)next_instance_function(NULL, "vkCreateDevice"))(
        physical, info, allocator, device);
    stand_in_device = *device;
    return result;
}

static PFN_vkVoidFunction find_hook(const char *name)
{
    if (stand_in.active_if && !getenv(stand_in.active_if))
        return NULL;
    for (const struct stand_in_hook *hook = stand_in.hooks; hook->name; hook++) {
        if (strcmp(name, hook->name) == 0)
            return hook->function;
    }
    return NULL;
}

#define OFFER(wanted, function)                                                                    \
    if (strcmp(name, wanted) == 0)                                                                 \
    return (PFN_vkVoidFunction)(function)

static PFN_vkVoidFunction VKAPI_CALL device_function(VkDevice device, const char *name)
{
    OFFER("vkGetDeviceProcAddr", device_function);
    return find_hook(name) ? find_hook(name) : next_device_function(device, name);
}

static PFN_vkVoidFunction VKAPI_CALL instance_function(VkInstance instance, const char *name)
{
    OFFER("vkGetInstanceProcAddr", instance_function);
    OFFER("vkCreateInstance", create_instance);
    OFFER("vkCreateDevice", create_device);
    return find_hook(name) ? find_hook(name) : next_instance_function(instance, name);
}

__attribute__((visibility("default"))) VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = instance_function;
    pVersionStruct->pfnGetDeviceProcAddr = device_function;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
