/*
 * Stands in front of Debian 11's lavapipe, which says that it cannot present on an X server without
 * DRI3, though it never uses DRI3. This changes that one answer; the rest is the real driver's.
 */
#include <dlfcn.h>
#include <string.h>
#include <vulkan/vk_icd.h>

static VkResult say_supported(VkPhysicalDevice gpu, uint32_t family, VkSurfaceKHR surface,
                              VkBool32 *supported)
{
    (void)gpu, (void)family, (void)surface;
    *supported = VK_TRUE;
    return VK_SUCCESS;
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name)
{
    PFN_vkGetInstanceProcAddr real = dlsym(RTLD_NEXT, "vk_icdGetInstanceProcAddr");

    if (strcmp(name, "vkGetPhysicalDeviceSurfaceSupportKHR") == 0)
        return (PFN_vkVoidFunction)say_supported;
    return real(instance, name);
}
