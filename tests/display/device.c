/* Devices: what the app enabled is checked here, and kept from the real driver. */
#include "display.h"

#include <stdlib.h>
#include <string.h>

static VkResult read_extensions(struct device *device, const struct instance *instance,
                                const VkDeviceCreateInfo *info)
{
    bool *on = device->enabled;
    for (enum extension extension = SWAPCHAIN; extension < EXTENSION_COUNT; extension++) {
        on[extension] = name_listed(info->ppEnabledExtensionNames, info->enabledExtensionCount,
                                    extension_names[extension]);
        REQUIRE(!on[extension] || extension_offered(extension),
                "a device extension that is not offered");
    }
    bool properties2 = instance->version_1_1 || instance->properties2;
    REQUIRE(!on[SWAPCHAIN] || instance->surface, "01387: swapchain needs VK_KHR_surface");
    REQUIRE(!on[GOOGLE] || on[SWAPCHAIN], "01387: display_timing lacks a dependency");
    REQUIRE(!on[ID1] || (on[SWAPCHAIN] && properties2), "01387: present_id lacks a dependency");
    REQUIRE(!on[WAIT1] || on[ID1], "01387: present_wait needs present_id");
    REQUIRE(!on[ID2] || (on[SWAPCHAIN] && instance->capabilities2),
            "01387: present_id2 lacks a dependency");
    REQUIRE(!on[WAIT2] || on[ID2], "01387: present_wait2 needs present_id2");
    REQUIRE(!on[TIMING] || (on[ID2] && on[CALIBRATION_KHR]),
            "01387: present_timing lacks a dependency");
    REQUIRE(!(on[CALIBRATION_KHR] || on[CALIBRATION_EXT]) || properties2,
            "01387: calibrated_timestamps needs get_physical_device_properties2");
    REQUIRE(!(on[MAINTENANCE1_KHR] || on[MAINTENANCE1_EXT]) || instance->maintenance1,
            "01387: swapchain_maintenance1 needs surface_maintenance1");
    bool rejected =
        config.reject == REJECT_DEVICE && (on[TIMING] || on[GOOGLE] || on[ID1] || on[ID2]);
    return rejected ? VK_ERROR_INITIALIZATION_FAILED : VK_SUCCESS;
}

static bool feature_on(const VkDeviceCreateInfo *info, VkStructureType type, int member,
                       bool extension_enabled)
{
    const VkBaseInStructure *node = chain_find(info, type);
    bool on = node && ((const VkBool32 *)(node + 1))[member];
    REQUIRE(!on || extension_enabled, "a feature is enabled without its extension");
    return on;
}

#define FEATURE(name, member, extension_enabled)                                                   \
    feature_on(info, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name, member, extension_enabled)

static VkResult read_features(struct device *device, const VkDeviceCreateInfo *info)
{
    const bool *on = device->enabled;
    device->features = (struct features){
        .id1 = FEATURE(PRESENT_ID_FEATURES_KHR, 0, on[ID1]),
        .wait1 = FEATURE(PRESENT_WAIT_FEATURES_KHR, 0, on[WAIT1]),
        .id2 = FEATURE(PRESENT_ID_2_FEATURES_KHR, 0, on[ID2]),
        .wait2 = FEATURE(PRESENT_WAIT_2_FEATURES_KHR, 0, on[WAIT2]),
        .timing = FEATURE(PRESENT_TIMING_FEATURES_EXT, 0, on[TIMING]),
        .absolute = FEATURE(PRESENT_TIMING_FEATURES_EXT, 1, on[TIMING]),
        .relative = FEATURE(PRESENT_TIMING_FEATURES_EXT, 2, on[TIMING]),
        .maintenance1 = FEATURE(SWAPCHAIN_MAINTENANCE_1_FEATURES_KHR, 0,
                                on[MAINTENANCE1_KHR] || on[MAINTENANCE1_EXT]),
    };
    bool lacking = (device->features.absolute && !config.absolute) ||
                   (device->features.relative && !config.relative);
    return lacking && config.driver != DRIVER_MESA ? VK_ERROR_FEATURE_NOT_PRESENT : VK_SUCCESS;
}

union forwarded {
    VkBaseOutStructure base;
    VkLayerDeviceCreateInfo loader;
    VkPhysicalDeviceFeatures2 features;
    VkPhysicalDeviceVulkan11Features version_1_1;
    VkPhysicalDeviceVulkan12Features version_1_2;
    VkPhysicalDeviceVulkan13Features version_1_3;
};

static size_t forwarded_size(VkStructureType type)
{
    switch (type) {
    case VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO:
        return sizeof(VkLayerDeviceCreateInfo);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2:
        return sizeof(VkPhysicalDeviceFeatures2);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES:
        return sizeof(VkPhysicalDeviceVulkan11Features);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES:
        return sizeof(VkPhysicalDeviceVulkan12Features);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES:
        return sizeof(VkPhysicalDeviceVulkan13Features);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SYNCHRONIZATION_2_FEATURES:
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES:
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES:
        return sizeof(VkPhysicalDeviceSynchronization2Features);
    default:
        return 0;
    }
}

/* Copies the structures that the real driver needs, since the chain may be read-only. */
static const void *forward_chain(const VkDeviceCreateInfo *info, union forwarded copies[16])
{
    void *head = NULL;
    size_t count = 0;
    for (const VkBaseInStructure *node = info->pNext; node && count < 16; node = node->pNext) {
        if (!forwarded_size(node->sType))
            continue;
        memcpy(&copies[count], node, forwarded_size(node->sType));
        copies[count].base.pNext = head;
        head = &copies[count++];
    }
    return head;
}

static const VkLayerDeviceCreateInfo *loader_info(const void *info, VkLayerFunction function)
{
    const VkLayerDeviceCreateInfo *node = info;
    do
        node = chain_find(node, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    while (node->function != function);
    return node;
}

static void find_queues(struct device *device, const VkDeviceCreateInfo *asked,
                        const VkDeviceQueueCreateInfo *made)
{
    PFN_vkSetDeviceLoaderData set_loader_data =
        loader_info(asked, VK_LOADER_DATA_CALLBACK)->u.pfnSetDeviceLoaderData;
    device->queues = aligned_alloc(_Alignof(struct queue), MAX_QUEUES * sizeof(struct queue));
    for (uint32_t i = 0; i < asked->queueCreateInfoCount; i++) {
        for (uint32_t index = 0; index < asked->pQueueCreateInfos[i].queueCount; index++) {
            REQUIRE(device->queue_count < MAX_QUEUES, "so many queues are not simulated");
            struct queue *queue = &device->queues[device->queue_count++];
            *queue = (struct queue){.family = made[i].queueFamilyIndex, .index = index};
            bool alias = index >= made[i].queueCount;
            device->next.GetDeviceQueue(device->handle, queue->family, alias ? 0 : index,
                                        &queue->real);
            queue->handle = alias ? (VkQueue)queue : queue->real;
            set_loader_data(device->handle, queue->handle);
        }
    }
}

static VkResult create_real_device(struct device *device, const struct instance *instance,
                                   VkPhysicalDevice gpu, const VkDeviceCreateInfo *info,
                                   const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    VkQueueFamilyProperties families[MAX_QUEUES];
    VkDeviceQueueCreateInfo queues[MAX_QUEUES];
    uint32_t family_count = MAX_QUEUES;
    instance->next.GetPhysicalDeviceQueueFamilyProperties(gpu, &family_count, families);
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        queues[i] = info->pQueueCreateInfos[i];
        if (queues[i].queueCount > families[queues[i].queueFamilyIndex].queueCount)
            queues[i].queueCount = families[queues[i].queueFamilyIndex].queueCount;
    }

    /* The real swapchain extension makes the layout for presenting legal. */
    const char **names = allocate((info->enabledExtensionCount + 2) * sizeof(*names));
    uint32_t count = 0;
    names[count++] = extension_names[CALIBRATION_EXT];
    if (device->enabled[SWAPCHAIN])
        names[count++] = extension_names[SWAPCHAIN];
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        if (!name_listed(extension_names, EXTENSION_COUNT, info->ppEnabledExtensionNames[i]))
            names[count++] = info->ppEnabledExtensionNames[i];

    union forwarded chain[16];
    VkDeviceCreateInfo real = *info;
    real.pNext = forward_chain(info, chain);
    real.pQueueCreateInfos = queues;
    real.enabledExtensionCount = count;
    real.ppEnabledExtensionNames = names;
    PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)instance->next_proc_addr(instance->handle, "vkCreateDevice");
    VkResult result = create(gpu, &real, allocator, handle);
    free(names);
    if (result == VK_SUCCESS) {
        device->handle = *handle;
        fill_device_table(*handle, &device->next, device->next_proc_addr);
        find_queues(device, info, queues);
    }
    return result;
}

VkResult create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo *info,
                       const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    const struct instance *instance = object_of(gpu);
    struct device *device = allocate(sizeof(*device));
    VkLayerDeviceCreateInfo *link = (void *)loader_info(info, VK_LAYER_LINK_INFO);
    REQUIRE(link->u.pLayerInfo, "a layer above retried without restoring the loader's link");
    device->next_proc_addr = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    chain_check(info);
    REQUIRE(!info->pEnabledFeatures ||
                !chain_find(info, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2),
            "00373: both pEnabledFeatures and VkPhysicalDeviceFeatures2");
    VkResult result = read_extensions(device, instance, info);
    if (result == VK_SUCCESS)
        result = read_features(device, info);
    if (result == VK_SUCCESS)
        result = create_real_device(device, instance, gpu, info, allocator, handle);
    if (result != VK_SUCCESS) {
        free(device);
        return result;
    }
    instance->next.GetPhysicalDeviceMemoryProperties(gpu, &device->memory);
    pthread_mutex_init(&device->queue_lock, NULL);
    device->created = now_ns();
    device->raw_offset = clock_raw_offset();
    object_register(*handle, device);
    return VK_SUCCESS;
}

static void destroy_device(VkDevice handle, const VkAllocationCallbacks *allocator)
{
    struct device *device = object_of(handle);
    object_forget(handle);
    for (struct swapchain *swapchain = device->swapchains, *next; swapchain; swapchain = next) {
        REQUIRE(swapchain->destroyed, "05137: a swapchain outlives its device");
        next = swapchain->next;
        free(swapchain);
    }
    /* The app cannot know of the submissions that signalled its acquires. */
    device->next.DeviceWaitIdle(handle);
    device->next.DestroyDevice(handle, allocator);
    gpu_finish(device);
    pthread_mutex_destroy(&device->queue_lock);
    free(device->queues);
    free(device);
}

const struct hook device_hooks[] = {
    HOOK(DestroyDevice, destroy_device, CORE),
    {0},
};
