/*
 * A layer that stands in for a driver with VK_NV_low_latency2 and VK_AMD_anti_lag, which lavapipe
 * lacks. It prints each call that reaches it. One instance and one device at a time.
 */
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <vulkan/vk_layer.h>

static PFN_vkGetInstanceProcAddr next_instance_function;
static PFN_vkGetDeviceProcAddr next_device_function;

static void VKAPI_CALL set_marker(VkDevice device, VkSwapchainKHR swapchain,
                                  const VkSetLatencyMarkerInfoNV *info)
{
    printf("{\"type\":\"provided\"}\n");
}

/* A driver holds the app here. */
static void VKAPI_CALL update_anti_lag(VkDevice device, const VkAntiLagDataAMD *data)
{
    struct timespec now;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    clock_gettime(CLOCK_MONOTONIC, &now);
    printf("{\"type\":\"provided\",\"end_ns\":%lld}\n", now.tv_sec * 1000000000LL + now.tv_nsec);
}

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
    return ((PFN_vkCreateInstance)next_instance_function(NULL, "vkCreateInstance"))(info, allocator,
                                                                                    instance);
}

static VkResult VKAPI_CALL create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                         const VkAllocationCallbacks *allocator, VkDevice *device)
{
    VkLayerDeviceCreateInfo *link = link_of(info, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    next_device_function = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    return ((PFN_vkCreateDevice)next_instance_function(NULL, "vkCreateDevice"))(physical, info,
                                                                                allocator, device);
}

#define OFFER(wanted, function)                                                                    \
    if (strcmp(name, wanted) == 0)                                                                 \
    return (PFN_vkVoidFunction)(function)

static PFN_vkVoidFunction VKAPI_CALL device_function(VkDevice device, const char *name)
{
    OFFER("vkGetDeviceProcAddr", device_function);
    OFFER("vkSetLatencyMarkerNV", set_marker);
    OFFER("vkAntiLagUpdateAMD", update_anti_lag);
    return next_device_function(device, name);
}

static PFN_vkVoidFunction VKAPI_CALL instance_function(VkInstance instance, const char *name)
{
    OFFER("vkGetInstanceProcAddr", instance_function);
    OFFER("vkCreateInstance", create_instance);
    OFFER("vkCreateDevice", create_device);
    return next_instance_function(instance, name);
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
