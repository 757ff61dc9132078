/* Instances, and what their physical devices say of themselves. */
#include "display.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const extension_names[EXTENSION_COUNT] = {
    [CORE] = "",
    [SWAPCHAIN] = VK_KHR_SWAPCHAIN_EXTENSION_NAME,
    [DISPLAY_SWAPCHAIN] = VK_KHR_DISPLAY_SWAPCHAIN_EXTENSION_NAME,
    [MAINTENANCE1_KHR] = VK_KHR_SWAPCHAIN_MAINTENANCE_1_EXTENSION_NAME,
    [MAINTENANCE1_EXT] = VK_EXT_SWAPCHAIN_MAINTENANCE_1_EXTENSION_NAME,
    [ID1] = VK_KHR_PRESENT_ID_EXTENSION_NAME,
    [WAIT1] = VK_KHR_PRESENT_WAIT_EXTENSION_NAME,
    [ID2] = VK_KHR_PRESENT_ID_2_EXTENSION_NAME,
    [WAIT2] = VK_KHR_PRESENT_WAIT_2_EXTENSION_NAME,
    [TIMING] = VK_EXT_PRESENT_TIMING_EXTENSION_NAME,
    [GOOGLE] = VK_GOOGLE_DISPLAY_TIMING_EXTENSION_NAME,
    [CALIBRATION_KHR] = VK_KHR_CALIBRATED_TIMESTAMPS_EXTENSION_NAME,
    [CALIBRATION_EXT] = VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME,
};

bool extension_offered(enum extension extension)
{
    switch (extension) {
    case ID1:
    case WAIT1:
        return config.id1;
    case ID2:
    case WAIT2:
        return config.id2;
    case TIMING:
        return config.timing;
    case GOOGLE:
        return config.google;
    case MAINTENANCE1_KHR:
    case MAINTENANCE1_EXT:
        return !config.no_maintenance1;
    case CALIBRATION_KHR:
        return config.calibration == NAMES_BOTH || config.calibration == NAMES_KHR;
    case CALIBRATION_EXT:
        return config.calibration == NAMES_BOTH || config.calibration == NAMES_EXT;
    default:
        return true;
    }
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    const char *const *names = info->ppEnabledExtensionNames;
    uint32_t count = info->enabledExtensionCount;
    struct instance made = {
        .version_1_1 =
            info->pApplicationInfo && info->pApplicationInfo->apiVersion >= VK_API_VERSION_1_1,
        .properties2 = name_listed(names, count, "VK_KHR_get_physical_device_properties2"),
        .surface = name_listed(names, count, "VK_KHR_surface"),
        .capabilities2 = name_listed(names, count, "VK_KHR_get_surface_capabilities2"),
        .maintenance1 = name_listed(names, count, "VK_KHR_surface_maintenance1") ||
                        name_listed(names, count, "VK_EXT_surface_maintenance1"),
    };
    REQUIRE(made.surface || !made.capabilities2, "01388: capabilities2 needs VK_KHR_surface");
    REQUIRE(made.capabilities2 || !made.maintenance1, "01388: maintenance1 needs capabilities2");

    VkLayerInstanceCreateInfo *link = (void *)info;
    do
        link = (void *)chain_find(link, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    while (link->function != VK_LAYER_LINK_INFO);
    REQUIRE(link->u.pLayerInfo, "a layer above retried without restoring the loader's link");
    made.next_proc_addr = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    made.next_physical_proc_addr = link->u.pLayerInfo->pfnNextGetPhysicalDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    if (config.reject == REJECT_INSTANCE && made.capabilities2)
        return VK_ERROR_EXTENSION_NOT_PRESENT;

    PFN_vkCreateInstance create =
        (PFN_vkCreateInstance)made.next_proc_addr(NULL, "vkCreateInstance");
    VkResult result = create(info, allocator, handle);
    if (result != VK_SUCCESS)
        return result;
    struct instance *instance = allocate(sizeof(*instance));
    *instance = made;
    instance->handle = *handle;
    fill_instance_table(*handle, &instance->next, made.next_proc_addr);
    object_register(*handle, instance);
    return VK_SUCCESS;
}

static void destroy_instance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
    struct instance *instance = object_of(handle);
    object_forget(handle);
    instance->next.DestroyInstance(handle, allocator);
    free(instance);
}

static VkResult enumerate_extensions(VkPhysicalDevice gpu, const char *layer, uint32_t *count,
                                     VkExtensionProperties *out)
{
    const struct instance *instance = object_of(gpu);
    if (layer && *layer)
        return instance->next.EnumerateDeviceExtensionProperties(gpu, layer, count, out);

    uint32_t real = 0, total = 0;
    instance->next.EnumerateDeviceExtensionProperties(gpu, NULL, &real, NULL);
    VkExtensionProperties *all = allocate((real + EXTENSION_COUNT) * sizeof(*all));
    instance->next.EnumerateDeviceExtensionProperties(gpu, NULL, &real, all);
    for (uint32_t i = 0; i < real; i++)
        if (!name_listed(extension_names, EXTENSION_COUNT, all[i].extensionName))
            all[total++] = all[i];
    for (enum extension extension = SWAPCHAIN; extension < EXTENSION_COUNT; extension++) {
        if (!extension_offered(extension))
            continue;
        snprintf(all[total].extensionName, VK_MAX_EXTENSION_NAME_SIZE, "%s",
                 extension_names[extension]);
        all[total++].specVersion = extension == TIMING ? VK_EXT_PRESENT_TIMING_SPEC_VERSION : 1;
    }
    VkResult result = enumerate(all, total, sizeof(*all), count, out);
    free(all);
    return result;
}

static const struct instance *with_version_1_1(VkPhysicalDevice gpu)
{
    const struct instance *instance = object_of(gpu);
    REQUIRE(instance->version_1_1, "a Vulkan 1.1 query on a Vulkan 1.0 instance");
    return instance;
}

static const struct instance *with_properties2(VkPhysicalDevice gpu)
{
    const struct instance *instance = object_of(gpu);
    REQUIRE(instance->properties2, "a KHR query without VK_KHR_get_physical_device_properties2");
    return instance;
}

static void describe_features(VkPhysicalDeviceFeatures2 *features)
{
    for (VkBaseOutStructure *node = features->pNext; node; node = node->pNext) {
        VkBool32 *feature = (VkBool32 *)(node + 1);
        switch (node->sType) {
        case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR:
        case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR:
            *feature = config.id1;
            break;
        case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_2_FEATURES_KHR:
        case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_2_FEATURES_KHR:
            *feature = config.id2;
            break;
        case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SWAPCHAIN_MAINTENANCE_1_FEATURES_KHR:
            *feature = !config.no_maintenance1;
            break;
        case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_TIMING_FEATURES_EXT:
            feature[0] = config.timing;
            /* Mesa has both features, and lets each surface say which it honours. */
            feature[1] = config.timing && (config.absolute || config.driver == DRIVER_MESA);
            feature[2] = config.timing && (config.relative || config.driver == DRIVER_MESA);
            break;
        default:
            break;
        }
    }
}

static void get_features2(VkPhysicalDevice gpu, VkPhysicalDeviceFeatures2 *features)
{
    with_version_1_1(gpu)->next.GetPhysicalDeviceFeatures2(gpu, features);
    describe_features(features);
}

static void get_features2_khr(VkPhysicalDevice gpu, VkPhysicalDeviceFeatures2 *features)
{
    with_properties2(gpu)->next.GetPhysicalDeviceFeatures2KHR(gpu, features);
    describe_features(features);
}

static void describe_device(VkPhysicalDeviceProperties *properties)
{
    if (config.gpu == GPU_SIMULATED)
        properties->limits.timestampPeriod = config.period;
    if (config.driver_version)
        properties->driverVersion = (uint32_t)config.driver_version << 22;
}

static void describe_driver(VkDriverId *id, char *name, char *info)
{
    static const VkDriverId ids[] = {VK_DRIVER_ID_GOOGLE_SWIFTSHADER, VK_DRIVER_ID_MESA_RADV,
                                     VK_DRIVER_ID_NVIDIA_PROPRIETARY};
    static const char *const names[] = {"driver", "Mesa", "NVIDIA"};
    *id = ids[(int)config.driver];
    snprintf(name, VK_MAX_DRIVER_NAME_SIZE, "simulated %s", names[(int)config.driver]);
    snprintf(info, VK_MAX_DRIVER_INFO_SIZE, "(not a real display)");
}

static void describe_properties(VkPhysicalDeviceProperties2 *properties)
{
    describe_device(&properties->properties);
    VkPhysicalDeviceDriverProperties *driver =
        (void *)chain_find(properties, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
    VkPhysicalDeviceVulkan12Properties *core =
        (void *)chain_find(properties, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES);
    if (driver)
        describe_driver(&driver->driverID, driver->driverName, driver->driverInfo);
    if (core)
        describe_driver(&core->driverID, core->driverName, core->driverInfo);
}

static void get_properties(VkPhysicalDevice gpu, VkPhysicalDeviceProperties *properties)
{
    const struct instance *instance = object_of(gpu);
    instance->next.GetPhysicalDeviceProperties(gpu, properties);
    describe_device(properties);
}

static void get_properties2(VkPhysicalDevice gpu, VkPhysicalDeviceProperties2 *properties)
{
    with_version_1_1(gpu)->next.GetPhysicalDeviceProperties2(gpu, properties);
    describe_properties(properties);
}

static void get_properties2_khr(VkPhysicalDevice gpu, VkPhysicalDeviceProperties2 *properties)
{
    with_properties2(gpu)->next.GetPhysicalDeviceProperties2KHR(gpu, properties);
    describe_properties(properties);
}

static void describe_family(VkQueueFamilyProperties *family)
{
    if (family->queueCount < config.queues)
        family->queueCount = config.queues;
    if (config.gpu == GPU_SIMULATED)
        family->timestampValidBits = config.bits;
}

static void get_families(VkPhysicalDevice gpu, uint32_t *count, VkQueueFamilyProperties *families)
{
    const struct instance *instance = object_of(gpu);
    instance->next.GetPhysicalDeviceQueueFamilyProperties(gpu, count, families);
    for (uint32_t i = 0; families && i < *count; i++)
        describe_family(&families[i]);
}

static void get_families2(VkPhysicalDevice gpu, uint32_t *count, VkQueueFamilyProperties2 *families)
{
    const struct instance *instance = object_of(gpu);
    if (instance->version_1_1)
        instance->next.GetPhysicalDeviceQueueFamilyProperties2(gpu, count, families);
    else
        with_properties2(gpu)->next.GetPhysicalDeviceQueueFamilyProperties2KHR(gpu, count,
                                                                               families);
    for (uint32_t i = 0; families && i < *count; i++)
        describe_family(&families[i].queueFamilyProperties);
}

static const VkTimeDomainKHR domains[] = {
    VK_TIME_DOMAIN_DEVICE_KHR,
    VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR,
    VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_KHR,
    VK_TIME_DOMAIN_PRESENT_STAGE_LOCAL_EXT,
    VK_TIME_DOMAIN_SWAPCHAIN_LOCAL_EXT,
};

static uint32_t domain_count(void)
{
    return !config.timing ? 3 : config.domain == DOMAIN_SWAPCHAIN ? 5 : 4;
}

bool domain_calibrateable(VkTimeDomainKHR domain)
{
    for (uint32_t i = 0; i < domain_count(); i++)
        if (domains[i] == domain)
            return true;
    return false;
}

static VkResult get_domains_khr(VkPhysicalDevice gpu, uint32_t *count, VkTimeDomainKHR *out)
{
    REQUIRE(extension_offered(CALIBRATION_KHR), "VK_KHR_calibrated_timestamps is not offered");
    return enumerate(domains, domain_count(), sizeof(*out), count, out);
}

static VkResult get_domains_ext(VkPhysicalDevice gpu, uint32_t *count, VkTimeDomainKHR *out)
{
    REQUIRE(extension_offered(CALIBRATION_EXT), "VK_EXT_calibrated_timestamps is not offered");
    return enumerate(domains, domain_count(), sizeof(*out), count, out);
}

const struct hook instance_hooks[] = {
    HOOK(CreateInstance, create_instance, CORE),
    HOOK(DestroyInstance, destroy_instance, CORE),
    HOOK(CreateDevice, create_device, CORE),
    HOOK(EnumerateDeviceExtensionProperties, enumerate_extensions, CORE),
    HOOK(GetPhysicalDeviceFeatures2, get_features2, CORE),
    HOOK(GetPhysicalDeviceFeatures2KHR, get_features2_khr, CORE),
    HOOK(GetPhysicalDeviceProperties, get_properties, CORE),
    HOOK(GetPhysicalDeviceProperties2, get_properties2, CORE),
    HOOK(GetPhysicalDeviceProperties2KHR, get_properties2_khr, CORE),
    HOOK(GetPhysicalDeviceQueueFamilyProperties, get_families, CORE),
    HOOK(GetPhysicalDeviceQueueFamilyProperties2, get_families2, CORE),
    HOOK(GetPhysicalDeviceQueueFamilyProperties2KHR, get_families2, CORE),
    HOOK(GetPhysicalDeviceCalibrateableTimeDomainsKHR, get_domains_khr, CORE),
    HOOK(GetPhysicalDeviceCalibrateableTimeDomainsEXT, get_domains_ext, CORE),
    {0},
};
