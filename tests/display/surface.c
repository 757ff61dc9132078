/* Surfaces. Whatever window the app names, it gets a display of its own. */
#include "display.h"

#include <math.h>
#include <stdlib.h>
#include <xcb/xcb.h>

#include <vulkan/vulkan_xcb.h>

static const VkPresentModeKHR modes[] = {VK_PRESENT_MODE_FIFO_KHR, VK_PRESENT_MODE_FIFO_RELAXED_KHR,
                                         VK_PRESENT_MODE_IMMEDIATE_KHR,
                                         VK_PRESENT_MODE_MAILBOX_KHR};
static const VkSurfaceFormatKHR format = {VK_FORMAT_B8G8R8A8_UNORM,
                                          VK_COLOR_SPACE_SRGB_NONLINEAR_KHR};

static uint32_t mode_count(void)
{
    return COUNT(modes) - (config.no_mailbox != 0);
}

bool mode_offered(VkPresentModeKHR mode)
{
    for (uint32_t i = 0; i < mode_count(); i++)
        if (modes[i] == mode)
            return true;
    return false;
}

bool surface_is_plain(const struct surface *surface)
{
    return surface->number == config.plain_surface;
}

static VkResult create_surface(VkInstance instance, const void *info,
                               const VkAllocationCallbacks *allocator, VkSurfaceKHR *handle)
{
    static atomic_uint surfaces;
    struct surface *surface = allocate(sizeof(*surface));
    pthread_mutex_init(&surface->lock, NULL);
    pthread_cond_init(&surface->changed, NULL);
    surface->number = ++surfaces;
    surface->period = llround(NS_PER_S / config.hz);
    surface->grid = now_ns();
    const VkXcbSurfaceCreateInfoKHR *xcb = info;
    if (xcb->sType == VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR) {
        surface->x11_connection = xcb->connection;
        surface->x11_window = xcb->window;
    }
    *handle = (VkSurfaceKHR)(uintptr_t)surface;
    return VK_SUCCESS;
}

static void destroy_surface(VkInstance instance, VkSurfaceKHR handle,
                            const VkAllocationCallbacks *allocator)
{
    struct surface *surface = FROM_HANDLE(surface, handle);
    if (!surface)
        return;
    REQUIRE(surface->swapchain_count == 0, "01266: a swapchain outlives its surface");
    pthread_cond_destroy(&surface->changed);
    pthread_mutex_destroy(&surface->lock);
    free(surface);
}

static VkResult surface_state(VkSurfaceKHR handle)
{
    struct surface *surface = FROM_HANDLE(surface, handle);
    pthread_mutex_lock(&surface->lock);
    bool lost = surface->lost;
    pthread_mutex_unlock(&surface->lock);
    return lost ? VK_ERROR_SURFACE_LOST_KHR : VK_SUCCESS;
}

static VkBool32 get_window_system_support(void)
{
    return VK_TRUE;
}

static VkResult get_support(VkPhysicalDevice gpu, uint32_t family, VkSurfaceKHR surface,
                            VkBool32 *supported)
{
    *supported = VK_TRUE;
    return surface_state(surface);
}

static VkResult get_capabilities(VkPhysicalDevice gpu, VkSurfaceKHR surface,
                                 VkSurfaceCapabilitiesKHR *capabilities)
{
    *capabilities = (VkSurfaceCapabilitiesKHR){
        .minImageCount = 2,
        .maxImageCount = MAX_IMAGES,
        .currentExtent = {UINT32_MAX, UINT32_MAX},
        .minImageExtent = {1, 1},
        .maxImageExtent = {4096, 4096},
        .maxImageArrayLayers = 1,
        .supportedTransforms = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .currentTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .supportedCompositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
        .supportedUsageFlags = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT |
                               VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT,
    };
    return surface_state(surface);
}

/* As on Mesa's Wayland backend, IMMEDIATE is compatible with no other mode. */
bool modes_compatible(VkPresentModeKHR a, VkPresentModeKHR b)
{
    return (a == VK_PRESENT_MODE_IMMEDIATE_KHR) == (b == VK_PRESENT_MODE_IMMEDIATE_KHR);
}

static void describe_compatibility(const VkSurfacePresentModeKHR *asked,
                                   VkSurfacePresentModeCompatibilityKHR *out)
{
    REQUIRE(asked, "07776: compatibility is asked for without a present mode");
    REQUIRE(mode_offered(asked->presentMode), "07780: the present mode is not offered");
    VkPresentModeKHR compatible[COUNT(modes)] = {asked->presentMode};
    uint32_t count = 1;
    for (uint32_t i = 0; i < mode_count(); i++)
        if (modes[i] != asked->presentMode && modes_compatible(modes[i], asked->presentMode))
            compatible[count++] = modes[i];
    enumerate(compatible, count, sizeof(*compatible), &out->presentModeCount, out->pPresentModes);
}

static VkResult get_capabilities2(VkPhysicalDevice gpu, const VkPhysicalDeviceSurfaceInfo2KHR *info,
                                  VkSurfaceCapabilities2KHR *capabilities)
{
    const struct instance *instance = object_of(gpu);
    REQUIRE(instance->capabilities2, "VK_KHR_get_surface_capabilities2 is not enabled");
    const VkSurfacePresentModeKHR *mode =
        chain_find(info, VK_STRUCTURE_TYPE_SURFACE_PRESENT_MODE_KHR);
    REQUIRE(!mode || instance->maintenance1, "VkSurfacePresentModeKHR needs surface_maintenance1");
    chain_check(capabilities);

    /* A driver leaves alone the structures of extensions that it lacks. */
    bool full = !surface_is_plain(FROM_HANDLE(surface, info->surface));
    for (VkBaseOutStructure *node = capabilities->pNext; node; node = node->pNext) {
        if (node->sType == VK_STRUCTURE_TYPE_PRESENT_TIMING_SURFACE_CAPABILITIES_EXT &&
            config.timing) {
            VkPresentTimingSurfaceCapabilitiesEXT *timing = (void *)node;
            timing->presentTimingSupported = full;
            timing->presentAtAbsoluteTimeSupported = full && config.absolute;
            timing->presentAtRelativeTimeSupported = full && config.relative;
            timing->presentStageQueries = full ? config.stages : 0;
        } else if (config.id2 &&
                   (node->sType == VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_PRESENT_ID_2_KHR ||
                    node->sType == VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_PRESENT_WAIT_2_KHR)) {
            *(VkBool32 *)(node + 1) = full;
        } else if (node->sType == VK_STRUCTURE_TYPE_SURFACE_PRESENT_MODE_COMPATIBILITY_KHR) {
            describe_compatibility(mode, (void *)node);
        }
    }
    return get_capabilities(gpu, info->surface, &capabilities->surfaceCapabilities);
}

static VkResult get_formats(VkPhysicalDevice gpu, VkSurfaceKHR surface, uint32_t *count,
                            VkSurfaceFormatKHR *out)
{
    return enumerate(&format, 1, sizeof(format), count, out);
}

static VkResult get_formats2(VkPhysicalDevice gpu, const VkPhysicalDeviceSurfaceInfo2KHR *info,
                             uint32_t *count, VkSurfaceFormat2KHR *out)
{
    return enumerate(&format, 1, sizeof(format), count, out ? &out->surfaceFormat : NULL);
}

static VkResult get_modes(VkPhysicalDevice gpu, VkSurfaceKHR surface, uint32_t *count,
                          VkPresentModeKHR *out)
{
    return enumerate(modes, mode_count(), sizeof(*modes), count, out);
}

const struct hook surface_hooks[] = {
    HOOK(CreateHeadlessSurfaceEXT, create_surface, CORE),
    HOOK(CreateXcbSurfaceKHR, create_surface, CORE),
    HOOK(CreateXlibSurfaceKHR, create_surface, CORE),
    HOOK(CreateWaylandSurfaceKHR, create_surface, CORE),
    HOOK(DestroySurfaceKHR, destroy_surface, CORE),
    HOOK(GetPhysicalDeviceXcbPresentationSupportKHR, get_window_system_support, CORE),
    HOOK(GetPhysicalDeviceXlibPresentationSupportKHR, get_window_system_support, CORE),
    HOOK(GetPhysicalDeviceWaylandPresentationSupportKHR, get_window_system_support, CORE),
    HOOK(GetPhysicalDeviceSurfaceSupportKHR, get_support, CORE),
    HOOK(GetPhysicalDeviceSurfaceCapabilitiesKHR, get_capabilities, CORE),
    HOOK(GetPhysicalDeviceSurfaceCapabilities2KHR, get_capabilities2, CORE),
    HOOK(GetPhysicalDeviceSurfaceFormatsKHR, get_formats, CORE),
    HOOK(GetPhysicalDeviceSurfaceFormats2KHR, get_formats2, CORE),
    HOOK(GetPhysicalDeviceSurfacePresentModesKHR, get_modes, CORE),
    {0},
};
