/*
 * A libvulkan.so.1 that adds a GPU which cannot present to the first of $REAL_LOADER. It comes
 * first unless the instance has a window system, on which Mesa's order of GPUs depends too.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

#define REAL(name) ((PFN_##name)real_find(latest, #name))
#define BLIND ((VkPhysicalDevice)&latest)

static PFN_vkGetInstanceProcAddr real_find;
static VkInstance latest;

static VkResult enumerate(VkInstance instance, uint32_t *count, VkPhysicalDevice *gpus)
{
    int has_windows = real_find(instance, "vkDestroySurfaceKHR") != NULL;

    *count = 2;
    gpus[has_windows] = BLIND;
    return REAL(vkEnumeratePhysicalDevices)(instance, &(uint32_t){1}, &gpus[!has_windows]);
}

static void get_properties(VkPhysicalDevice gpu, VkPhysicalDeviceProperties *properties)
{
    if (gpu == BLIND)
        *properties = (VkPhysicalDeviceProperties){.deviceName = "blind"};
    else
        REAL(vkGetPhysicalDeviceProperties)(gpu, properties);
}

static void get_families(VkPhysicalDevice gpu, uint32_t *count, VkQueueFamilyProperties *families)
{
    if (gpu == BLIND)
        *count = 0;
    else
        REAL(vkGetPhysicalDeviceQueueFamilyProperties)(gpu, count, families);
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *pName)
{
    real_find = dlsym(dlopen(getenv("REAL_LOADER"), RTLD_NOW), "vkGetInstanceProcAddr");
    latest = instance;
    if (strcmp(pName, "vkEnumeratePhysicalDevices") == 0)
        return (PFN_vkVoidFunction)enumerate;
    if (strcmp(pName, "vkGetPhysicalDeviceProperties") == 0)
        return (PFN_vkVoidFunction)get_properties;
    if (strcmp(pName, "vkGetPhysicalDeviceQueueFamilyProperties") == 0)
        return (PFN_vkVoidFunction)get_families;
    return real_find(instance, pName);
}
