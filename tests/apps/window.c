/* Surfaces and swapchains, and the ways in which apps replace them. */
#include "app.h"

#include <stdatomic.h>
#include <xcb/xcb.h>

#include <vulkan/vulkan_xcb.h>

#define WIDTH 64
#define BAD_WIDTH 13 /* which the simulated display refuses when given bad_width=13 */

static void create_surface(struct window *window)
{
    const struct instance *instance = window->player->device->instance;
    if (script.surface >= SURFACE_WAYLAND) {
        wayland_surface_create(window);
    } else if (script.surface == SURFACE_X11) {
        x11_surface_create(window);
    } else if (script.surface == SURFACE_XCB) {
        static int closed_connection[4096] = {XCB_CONN_ERROR};
        VkXcbSurfaceCreateInfoKHR info = {VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR,
                                          .connection = (void *)closed_connection,
                                          .window = window->number};
        PFN_vkCreateXcbSurfaceKHR create = (PFN_vkCreateXcbSurfaceKHR)instance->get_proc_addr(
            instance->handle, "vkCreateXcbSurfaceKHR");
        CHECK(create(instance->handle, &info, NULL, &window->surface));
    } else {
        VkHeadlessSurfaceCreateInfoEXT info = {VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
        CHECK(
            instance->vk.CreateHeadlessSurfaceEXT(instance->handle, &info, NULL, &window->surface));
    }
}

static void destroy_surface(struct window *window)
{
    const struct instance *instance = window->player->device->instance;
    instance->vk.DestroySurfaceKHR(instance->handle, window->surface, NULL);
    if (script.surface >= SURFACE_WAYLAND)
        wayland_surface_destroy(window);
}

struct swapchain_request {
    VkSwapchainCreateInfoKHR info;
    VkSwapchainPresentModesCreateInfoKHR list;
    VkPresentModeKHR modes[4];
    struct unknown_structure unknown;
};

static void list_compatible_modes(const struct window *window, struct swapchain_request *request)
{
    const struct instance *instance = window->player->device->instance;
    VkSurfacePresentModeKHR mode = {VK_STRUCTURE_TYPE_SURFACE_PRESENT_MODE_KHR,
                                    .presentMode = window->player->mode};
    VkPhysicalDeviceSurfaceInfo2KHR surface = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SURFACE_INFO_2_KHR,
                                               &mode, window->surface};
    VkSurfacePresentModeCompatibilityKHR compatible = {
        VK_STRUCTURE_TYPE_SURFACE_PRESENT_MODE_COMPATIBILITY_KHR, NULL, COUNT(request->modes),
        request->modes};
    VkSurfaceCapabilities2KHR capabilities = {VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_2_KHR,
                                              &compatible};
    instance->vk.GetPhysicalDeviceSurfaceCapabilities2KHR(instance->gpu, &surface, &capabilities);
    request->list.presentModeCount = compatible.presentModeCount;
    request->list.pPresentModes = request->modes;
    chain_add(&request->info, &request->list,
              VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_MODES_CREATE_INFO_KHR);
}

static VkResult create_swapchain(struct window *window, VkSwapchainKHR old, uint32_t width)
{
    const struct device *device = window->player->device;
    /* The height tells which of a log's swapchains is which of the display's. */
    static atomic_uint serial;
    window->stages = script.timing;
    if (script.swap_interval)
        adapt_to_surface(window);
    struct swapchain_request *request = pages_create();
    request->info = (VkSwapchainCreateInfoKHR){
        VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .flags = (window->stages ? VK_SWAPCHAIN_CREATE_PRESENT_TIMING_BIT_EXT : 0) |
                 (script.ids == 2 ? VK_SWAPCHAIN_CREATE_PRESENT_ID_2_BIT_KHR : 0) |
                 (script.ids == 2 && script.wait ? VK_SWAPCHAIN_CREATE_PRESENT_WAIT_2_BIT_KHR : 0),
        .surface = window->surface,
        .minImageCount = script.images,
        .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
        .imageExtent = {width, 1 + serial++ % 4096},
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
        .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
        .presentMode = window->player->mode,
        .oldSwapchain = old,
    };
    request->info.imageExtent.width += script.grow;
    request->info.imageExtent.height += script.grow;
    if (window->extent.width)
        request->info.imageExtent = window->extent;
    if (script.list_modes)
        list_compatible_modes(window, request);
    chain_add_unknown(&request->info, &request->unknown);
    pages_seal(request, true);
    VkResult result = script.shared
                          ? device->vk.CreateSharedSwapchainsKHR(device->handle, 1, &request->info,
                                                                 NULL, &window->swapchain)
                          : device->vk.CreateSwapchainKHR(device->handle, &request->info, NULL,
                                                          &window->swapchain);
    pages_destroy(request);
    report("{\"type\":\"swapchain\",\"window\":%u,\"result\":\"%s\"}", window->number,
           vulkan_result_name(result));
    if (result != VK_SUCCESS) {
        window->swapchain = VK_NULL_HANDLE;
        return result;
    }
    uint32_t count = 0;
    CHECK(device->vk.GetSwapchainImagesKHR(device->handle, window->swapchain, &count, NULL));
    CHECK(device->vk.GetSwapchainImagesKHR(device->handle, window->swapchain, &count,
                                           window->images));
    feedback_start(window);
    return VK_SUCCESS;
}

void windows_init(struct player *player)
{
    const struct device *device = player->device;
    VkSemaphoreCreateInfo semaphore = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    for (unsigned i = 0; i < script.windows; i++) {
        struct window *window = &player->windows[i];
        window->player = player;
        window->number = player->number * (unsigned)script.windows + i + 1;
        for (size_t j = 0; j < IN_FLIGHT; j++)
            CHECK(
                device->vk.CreateSemaphore(device->handle, &semaphore, NULL, &window->acquired[j]));
        for (size_t j = 0; j < MAX_IMAGES; j++)
            CHECK(device->vk.CreateFence(device->handle, &fence, NULL, &window->present_fences[j]));
        create_surface(window);
        CHECK(create_swapchain(window, VK_NULL_HANDLE, WIDTH));
    }
}

static void await_present_fence(struct window *window, uint32_t image)
{
    const struct device *device = window->player->device;
    if (!window->fence_pending[image])
        return;
    CHECK(device->vk.WaitForFences(device->handle, 1, &window->present_fences[image], VK_TRUE,
                                   UINT64_MAX));
    CHECK(device->vk.ResetFences(device->handle, 1, &window->present_fences[image]));
    window->fence_pending[image] = false;
}

static void quiesce(struct window *window)
{
    if (!window->swapchain)
        return;
    feedback_stop(window);
    for (uint32_t image = 0; image < MAX_IMAGES; image++)
        await_present_fence(window, image);
    CHECK(window->player->device->vk.QueueWaitIdle(window->player->queue));
}

void window_recreate(struct window *window, int how)
{
    const struct device *device = window->player->device;
    VkSwapchainKHR old = window->swapchain;
    quiesce(window);
    x11_before_recreation();
    if (how == EVENT_RECREATE_BADLY && create_swapchain(window, old, BAD_WIDTH) == VK_SUCCESS)
        CHECK(VK_ERROR_UNKNOWN);
    if (how != EVENT_RECREATE) {
        device->vk.DestroySwapchainKHR(device->handle, old, NULL);
        old = VK_NULL_HANDLE;
    }
    if (how == EVENT_NEW_SURFACE || how == EVENT_RECONNECT) {
        destroy_surface(window);
        if (how == EVENT_RECONNECT)
            wayland_disconnect();
        create_surface(window);
    }
    window->state = create_swapchain(window, old, WIDTH + window->player->frame % 16);
    device->vk.DestroySwapchainKHR(device->handle, old, NULL);
}

void window_finish(struct window *window)
{
    const struct device *device = window->player->device;
    quiesce(window);
    device->vk.DestroySwapchainKHR(device->handle, window->swapchain, NULL);
    destroy_surface(window);
    for (size_t i = 0; i < IN_FLIGHT; i++)
        device->vk.DestroySemaphore(device->handle, window->acquired[i], NULL);
    for (size_t i = 0; i < MAX_IMAGES; i++)
        device->vk.DestroyFence(device->handle, window->present_fences[i], NULL);
}

/* Replaces whatever the last result demands, and fails only when the device is lost. */
VkResult window_acquire(struct window *window, VkSemaphore semaphore)
{
    const struct device *device = window->player->device;
    while (window->state != VK_ERROR_DEVICE_LOST) {
        if (window->state == VK_ERROR_SURFACE_LOST_KHR) {
            window_recreate(window, EVENT_NEW_SURFACE);
            continue;
        }
        if (window->state == VK_ERROR_OUT_OF_DATE_KHR || window->state == VK_SUBOPTIMAL_KHR) {
            window_recreate(window, EVENT_RECREATE);
            continue;
        }
        CHECK(window->state);
        VkAcquireNextImageInfoKHR info = {VK_STRUCTURE_TYPE_ACQUIRE_NEXT_IMAGE_INFO_KHR,
                                          .swapchain = window->swapchain, .timeout = UINT64_MAX,
                                          .semaphore = semaphore, .deviceMask = 1};
        window->state =
            script.acquire2
                ? device->vk.AcquireNextImage2KHR(device->handle, &info, &window->image)
                : device->vk.AcquireNextImageKHR(device->handle, window->swapchain, UINT64_MAX,
                                                 semaphore, VK_NULL_HANDLE, &window->image);
        if (window->state >= 0) {
            await_present_fence(window, window->image);
            break;
        }
    }
    return window->state;
}
