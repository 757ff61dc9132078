/*
 * A layer that makes lavapipe look like other hardware, for an app with one device and one thread.
 * It goes beneath the validation layer, which so holds everything above it to the disguise.
 *
 *   DISGUISE_FORMAT="F S"  surfaces offer only this VkFormat, in this VkColorSpaceKHR
 *   DISGUISE_USAGE=MASK    surfaces allow only these usages
 *   DISGUISE_TRANSFORM=BIT surfaces allow only this preTransform, and are shown without it
 *   DISGUISE_FAMILY=MASK   only a second queue family, with these flags, can present
 *   DISGUISE_REFUSE=N      the Nth creation of an object after the first acquire fails
 *   DISGUISE_DUMP=FILE     see dump.h
 *
 * It prints a JSON line for each refusal, each swapchain's usage, each incremental present and each
 * copy into an image.
 */
#include "dump.h"
#include "shim.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The second family's queue is the first one's under another handle. */
static struct {
    void *loader_data;
    VkQueue real;
} alias;

static long creations_left;
static bool has_acquired;

static long setting(const char *name)
{
    return getenv(name) ? strtol(getenv(name), NULL, 0) : 0;
}

static VkResult get_formats(VkPhysicalDevice gpu, VkSurfaceKHR surface, uint32_t *count,
                            VkSurfaceFormatKHR *formats)
{
    char *text = getenv("DISGUISE_FORMAT");
    if (!text)
        return shim_next_instance.GetPhysicalDeviceSurfaceFormatsKHR(gpu, surface, count, formats);
    *count = 1;
    if (formats) {
        formats->format = strtol(text, &text, 0);
        formats->colorSpace = strtol(text, NULL, 0);
    }
    return VK_SUCCESS;
}

static VkResult get_capabilities(VkPhysicalDevice gpu, VkSurfaceKHR surface,
                                 VkSurfaceCapabilitiesKHR *offer)
{
    VkResult result =
        shim_next_instance.GetPhysicalDeviceSurfaceCapabilitiesKHR(gpu, surface, offer);
    if (setting("DISGUISE_USAGE"))
        offer->supportedUsageFlags = setting("DISGUISE_USAGE");
    if (setting("DISGUISE_TRANSFORM"))
        offer->supportedTransforms = offer->currentTransform = setting("DISGUISE_TRANSFORM");
    return result;
}

static void get_properties(VkPhysicalDevice gpu, VkPhysicalDeviceProperties *properties)
{
    shim_next_instance.GetPhysicalDeviceProperties(gpu, properties);
    snprintf(properties->deviceName, sizeof(properties->deviceName), "disguised");
}

static void get_properties2(VkPhysicalDevice gpu, VkPhysicalDeviceProperties2 *properties)
{
    shim_next_instance.GetPhysicalDeviceProperties2KHR(gpu, properties);
    get_properties(gpu, &properties->properties);
}

static void get_families(VkPhysicalDevice gpu, uint32_t *count, VkQueueFamilyProperties *families)
{
    uint32_t total = setting("DISGUISE_FAMILY") ? 2 : 1;
    *count = families && *count < total ? *count : total;
    for (uint32_t i = 0; families && i < *count; i++) {
        shim_next_instance.GetPhysicalDeviceQueueFamilyProperties(gpu, &(uint32_t){1},
                                                                  &families[i]);
        if (i == 1)
            families[i].queueFlags = setting("DISGUISE_FAMILY");
    }
}

static void get_families2(VkPhysicalDevice gpu, uint32_t *count, VkQueueFamilyProperties2 *families)
{
    VkQueueFamilyProperties plain[2];
    get_families(gpu, count, families ? plain : NULL);
    for (uint32_t i = 0; families && i < *count; i++)
        families[i].queueFamilyProperties = plain[i];
}

static VkResult get_support(VkPhysicalDevice gpu, uint32_t family, VkSurfaceKHR surface,
                            VkBool32 *supported)
{
    VkResult result =
        shim_next_instance.GetPhysicalDeviceSurfaceSupportKHR(gpu, 0, surface, supported);
    *supported &= family == (setting("DISGUISE_FAMILY") != 0);
    return result;
}

static VkResult create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *device)
{
    VkDeviceCreateInfo one_family = *info;
    one_family.queueCreateInfoCount = 1;
    creations_left = setting("DISGUISE_REFUSE");
    return shim_create_device(gpu, &one_family, allocator, device);
}

static void get_queue(VkDevice device, uint32_t family, uint32_t index, VkQueue *queue)
{
    shim_next.GetDeviceQueue(device, 0, index, queue);
    if (family == 1) {
        memcpy(&alias.loader_data, device, sizeof(alias.loader_data));
        alias.real = *queue;
        *queue = (VkQueue)&alias;
    }
}

static VkQueue real(VkQueue queue)
{
    return queue == (VkQueue)&alias ? alias.real : queue;
}

static bool refuses(const char *call)
{
    if (!has_acquired || --creations_left != 0)
        return false;
    printf("{\"type\":\"refused\",\"call\":\"%s\"}\n", call);
    fflush(stdout);
    return true;
}

#define REFUSABLE(name, Info, Handle)                                                              \
    static VkResult name(VkDevice device, const Info *info,                                        \
                         const VkAllocationCallbacks *allocator, Handle *handle)                   \
    {                                                                                              \
        return refuses(#name) ? VK_ERROR_OUT_OF_DEVICE_MEMORY                                      \
                              : shim_next.name(device, info, allocator, handle);                   \
    }

REFUSABLE(CreateBuffer, VkBufferCreateInfo, VkBuffer)
REFUSABLE(AllocateMemory, VkMemoryAllocateInfo, VkDeviceMemory)
REFUSABLE(CreateFence, VkFenceCreateInfo, VkFence)
REFUSABLE(CreateSemaphore, VkSemaphoreCreateInfo, VkSemaphore)
REFUSABLE(CreateDescriptorPool, VkDescriptorPoolCreateInfo, VkDescriptorPool)
REFUSABLE(CreateCommandPool, VkCommandPoolCreateInfo, VkCommandPool)

static VkResult create_pool(VkDevice device, const VkCommandPoolCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkCommandPool *pool)
{
    VkCommandPoolCreateInfo first_family = *info;
    first_family.queueFamilyIndex = 0;
    return CreateCommandPool(device, &first_family, allocator, pool);
}

static VkResult create_swapchain(VkDevice device, const VkSwapchainCreateInfoKHR *info,
                                 const VkAllocationCallbacks *allocator, VkSwapchainKHR *swapchain)
{
    printf("{\"type\":\"usage\",\"mask\":%u}\n", info->imageUsage);
    fflush(stdout);
    VkSwapchainCreateInfoKHR ours = *info;
    ours.preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR;
    dump_prepare(device, &ours);
    return shim_next.CreateSwapchainKHR(device, &ours, allocator, swapchain);
}

static VkResult acquire(VkDevice device, VkSwapchainKHR swapchain, uint64_t timeout,
                        VkSemaphore semaphore, VkFence fence, uint32_t *image)
{
    has_acquired = true;
    return shim_next.AcquireNextImageKHR(device, swapchain, timeout, semaphore, fence, image);
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence)
{
    return shim_next.QueueSubmit(real(queue), count, batches, fence);
}

static void copy_to_image(VkCommandBuffer commands, VkBuffer buffer, VkImage image,
                          VkImageLayout layout, uint32_t count, const VkBufferImageCopy *regions)
{
    printf("{\"type\":\"copy\",\"image\":%llu}\n", (unsigned long long)image);
    fflush(stdout);
    shim_next.CmdCopyBufferToImage(commands, buffer, image, layout, count, regions);
}

static VkResult wait_idle(VkQueue queue)
{
    return shim_next.QueueWaitIdle(real(queue));
}

static VkResult present(VkQueue queue, const VkPresentInfoKHR *info)
{
    if (setting("DISGUISE_FAMILY") && queue != (VkQueue)&alias)
        abort();
    for (const VkPresentRegionsKHR *node = info->pNext; node; node = node->pNext) {
        if (node->sType == VK_STRUCTURE_TYPE_PRESENT_REGIONS_KHR)
            printf("{\"type\":\"damage\",\"is_whole\":%s}\n", node->pRegions ? "false" : "true");
    }
    dump_image(real(queue), info);
    return shim_next.QueuePresentKHR(real(queue), info);
}

const struct shim_hook shim_hooks[] = {
    SHIM_HOOK(GetPhysicalDeviceSurfaceFormatsKHR, get_formats),
    SHIM_HOOK(GetPhysicalDeviceSurfaceCapabilitiesKHR, get_capabilities),
    SHIM_HOOK(GetPhysicalDeviceSurfaceSupportKHR, get_support),
    SHIM_HOOK(GetPhysicalDeviceQueueFamilyProperties, get_families),
    SHIM_HOOK(GetPhysicalDeviceQueueFamilyProperties2, get_families2),
    SHIM_HOOK(GetPhysicalDeviceProperties, get_properties),
    SHIM_HOOK(GetPhysicalDeviceProperties2KHR, get_properties2),
    SHIM_HOOK(CreateDevice, create_device),
    SHIM_HOOK(GetDeviceQueue, get_queue),
    SHIM_HOOK(CreateBuffer, CreateBuffer),
    SHIM_HOOK(AllocateMemory, AllocateMemory),
    SHIM_HOOK(CreateFence, CreateFence),
    SHIM_HOOK(CreateSemaphore, CreateSemaphore),
    SHIM_HOOK(CreateDescriptorPool, CreateDescriptorPool),
    SHIM_HOOK(CreateCommandPool, create_pool),
    SHIM_HOOK(CreateSwapchainKHR, create_swapchain),
    SHIM_HOOK(AcquireNextImageKHR, acquire),
    SHIM_HOOK(QueueSubmit, submit),
    SHIM_HOOK(CmdCopyBufferToImage, copy_to_image),
    SHIM_HOOK(QueueWaitIdle, wait_idle),
    SHIM_HOOK(QueuePresentKHR, present),
    {0},
};
