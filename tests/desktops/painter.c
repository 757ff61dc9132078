/*
 * painter [window=wayland|x11|display] [full] [mode=immediate|mailbox|fifo] [frames=N] [images=N]
 *         [cpu=MS] [jitter=MS] [stages=MASK]
 *
 * Fills frame N, counted from 0, with a colour that spells N + 1 in the high four bits of each
 * channel. At the end it prints when each present began. With `stages`, it asks
 * VK_EXT_present_timing for those that the surface has, and prints how many presents were timed.
 */
#include "painter.h"

#include "options.h"

#include <inttypes.h>

#define MOST_IMAGES 16
#define MOST_FRAMES 4095
/* A compositor may call a swapchain suboptimal for ever. */
#define MOST_VOLUNTARY_SWAPCHAINS 4
#define FRAMES_PER_READ 16
#define TIMING_SLOTS 64
#define MOST_STAGES 4

#define CALL(name) ((PFN_vk##name)vkGetDeviceProcAddr(device, "vk" #name))

static struct switches {
    double window, full, mode, frames, images, cpu, jitter, stages;
} switches = {.mode = VK_PRESENT_MODE_FIFO_KHR, .frames = 60, .images = 3};

// clang-format off
#define SWITCH(name, choices) {#name, offsetof(struct switches, name), choices}
// clang-format on
static const struct option options[] = {
    SWITCH(window, "wayland x11 display"),
    SWITCH(mode, "immediate mailbox fifo"), /* in the order of VkPresentModeKHR */
    SWITCH(full, NULL),
    SWITCH(frames, NULL),
    SWITCH(images, NULL),
    SWITCH(cpu, NULL),
    SWITCH(jitter, NULL),
    SWITCH(stages, NULL),
    {0},
};

static const struct {
    const char *extension;
    void (*open)(struct window *window);
} window_kinds[] = {
    {"VK_KHR_wayland_surface", open_wayland_window},
    {"VK_KHR_xcb_surface", open_x11_window},
    {"VK_KHR_display", open_whole_display},
};

static struct window window;
static VkDevice device;
static VkQueue queue;
static VkCommandPool pool;
static VkCommandBuffer commands;
static VkFence fence;
static VkSwapchainKHR swapchain;
static VkImage images[MOST_IMAGES];
static int swapchain_count;
static VkPresentTimingInfoEXT request = {VK_STRUCTURE_TYPE_PRESENT_TIMING_INFO_EXT};
static int timed_count;

static void open_window(void)
{
    const char *extensions[] = {"VK_KHR_surface", window_kinds[(int)switches.window].extension,
                                "VK_KHR_get_surface_capabilities2"};
    VkApplicationInfo app = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &app,
                                 .enabledExtensionCount = COUNT(extensions),
                                 .ppEnabledExtensionNames = extensions};
    VK(vkCreateInstance(&info, NULL, &window.instance));
    VK(vkEnumeratePhysicalDevices(window.instance, &(uint32_t){1}, &window.gpu));
    window.is_full = switches.full;
    window.size = window.is_full ? (VkExtent2D){320, 240} : (VkExtent2D){256, 192};
    window_kinds[(int)switches.window].open(&window);
}

static void create_device(void)
{
    VkDeviceQueueCreateInfo queues = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                      .pQueuePriorities = &(float){1}};
    const char *extensions[] = {"VK_KHR_swapchain", "VK_EXT_present_timing", "VK_KHR_present_id2",
                                "VK_KHR_calibrated_timestamps"};
    VkPhysicalDevicePresentId2FeaturesKHR ids = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_2_FEATURES_KHR, .presentId2 = VK_TRUE};
    VkPhysicalDevicePresentTimingFeaturesEXT timing = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_TIMING_FEATURES_EXT, &ids,
        .presentTiming = VK_TRUE};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               switches.stages ? &timing : NULL,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queues,
                               .enabledExtensionCount = switches.stages ? COUNT(extensions) : 1,
                               .ppEnabledExtensionNames = extensions};
    VK(vkCreateDevice(window.gpu, &info, NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);

    VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                         .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    VK(vkCreateCommandPool(device, &pool_info, NULL, &pool));
    VkCommandBufferAllocateInfo buffer = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                          .commandPool = pool, .commandBufferCount = 1};
    VK(vkAllocateCommandBuffers(device, &buffer, &commands));
    VkFenceCreateInfo fence_info = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VK(vkCreateFence(device, &fence_info, NULL, &fence));
}

static void begin_timing(void)
{
    VkPresentTimingSurfaceCapabilitiesEXT timing = {
        VK_STRUCTURE_TYPE_PRESENT_TIMING_SURFACE_CAPABILITIES_EXT};
    VkSurfaceCapabilities2KHR offer = {VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_2_KHR, &timing};
    VkPhysicalDeviceSurfaceInfo2KHR surface = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SURFACE_INFO_2_KHR,
                                               .surface = window.surface};
    VK(vkGetPhysicalDeviceSurfaceCapabilities2KHR(window.gpu, &surface, &offer));
    NEED(timing.presentTimingSupported);
    request.presentStageQueries = timing.presentStageQueries & (uint32_t)switches.stages;

    VkTimeDomainKHR kind;
    VkSwapchainTimeDomainPropertiesEXT domains = {
        VK_STRUCTURE_TYPE_SWAPCHAIN_TIME_DOMAIN_PROPERTIES_EXT, .timeDomainCount = 1,
        .pTimeDomains = &kind, .pTimeDomainIds = &request.timeDomainId};
    VK(CALL(GetSwapchainTimeDomainPropertiesEXT)(device, swapchain, &domains, NULL));
    VK(CALL(SetSwapchainPresentTimingQueueSizeEXT)(device, swapchain, TIMING_SLOTS));
}

static void read_times(void)
{
    VkPresentStageTimeEXT times[TIMING_SLOTS][MOST_STAGES];
    VkPastPresentationTimingEXT records[TIMING_SLOTS];
    for (int i = 0; i < TIMING_SLOTS; i++)
        records[i] = (VkPastPresentationTimingEXT){VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_EXT,
                                                   .presentStageCount = MOST_STAGES,
                                                   .pPresentStages = times[i]};
    VkPastPresentationTimingInfoEXT info = {VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_INFO_EXT,
                                            .swapchain = swapchain};
    VkPastPresentationTimingPropertiesEXT past = {
        VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_PROPERTIES_EXT,
        .presentationTimingCount = TIMING_SLOTS, .pPresentationTimings = records};
    VK(CALL(GetPastPresentationTimingEXT)(device, &info, &past));
    timed_count += (int)past.presentationTimingCount;
}

static void replace_swapchain(void)
{
    VkSurfaceCapabilitiesKHR offer;
    VK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(window.gpu, window.surface, &offer));
    VkSwapchainCreateInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .flags = switches.stages ? VK_SWAPCHAIN_CREATE_PRESENT_TIMING_BIT_EXT |
                                       VK_SWAPCHAIN_CREATE_PRESENT_ID_2_BIT_KHR
                                 : 0,
        .surface = window.surface,
        .minImageCount =
            switches.images > offer.minImageCount ? (uint32_t)switches.images : offer.minImageCount,
        .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
        .imageExtent = offer.currentExtent.width == UINT32_MAX ? window.size : offer.currentExtent,
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
        .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
        .presentMode = (VkPresentModeKHR)switches.mode,
        .oldSwapchain = swapchain,
    };
    VK(vkCreateSwapchainKHR(device, &info, NULL, &swapchain));
    VK(vkDeviceWaitIdle(device));
    if (info.oldSwapchain)
        vkDestroySwapchainKHR(device, info.oldSwapchain, NULL);
    VK(vkGetSwapchainImagesKHR(device, swapchain, &(uint32_t){MOST_IMAGES}, images));
    swapchain_count++;
    if (switches.stages)
        begin_timing();
}

static void await_fence(void)
{
    VK(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX));
    VK(vkResetFences(device, 1, &fence));
}

static uint32_t acquire(void)
{
    uint32_t index;
    VkResult result;
    while ((result = vkAcquireNextImageKHR(device, swapchain, 20 * NS_PER_S, VK_NULL_HANDLE, fence,
                                           &index)) == VK_ERROR_OUT_OF_DATE_KHR)
        replace_swapchain();
    NEED(result == VK_SUCCESS || result == VK_SUBOPTIMAL_KHR);
    await_fence();
    return index;
}

static void change_layout(VkImage image, VkImageLayout from, VkImageLayout to)
{
    VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .oldLayout = from,
        .newLayout = to,
        .image = image,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1},
    };
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
}

/* The low bits are in the middle of their range, so that a compositor's rounding does no harm. */
static void paint(VkImage image, int number)
{
    VkClearColorValue colour = {.float32[3] = 1};
    for (int channel = 0; channel < 3; channel++)
        colour.float32[channel] = (float)((number >> (8 - 4 * channel) & 15) * 16 + 8) / 255;

    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VK(vkBeginCommandBuffer(commands, &begin));
    change_layout(image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    vkCmdClearColorImage(commands, image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, &colour, 1,
                         &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1});
    change_layout(image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    VK(vkEndCommandBuffer(commands));
    VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                          .pCommandBuffers = &commands};
    VK(vkQueueSubmit(queue, 1, &batch, fence));
    await_fence();
}

static void present(uint32_t index, uint64_t number)
{
    VkPresentId2KHR id = {VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR, NULL, 1, &number};
    VkPresentTimingsInfoEXT timing = {VK_STRUCTURE_TYPE_PRESENT_TIMINGS_INFO_EXT, &id, 1, &request};
    VkPresentInfoKHR info = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, switches.stages ? &timing : NULL,
                             .swapchainCount = 1, .pSwapchains = &swapchain,
                             .pImageIndices = &index};
    VkResult result = vkQueuePresentKHR(queue, &info);
    if (switches.stages && number % FRAMES_PER_READ == 0)
        read_times();
    if (result == VK_ERROR_OUT_OF_DATE_KHR ||
        (result == VK_SUBOPTIMAL_KHR && swapchain_count < MOST_VOLUNTARY_SWAPCHAINS))
        replace_swapchain();
    else
        VK(result);
}

int main(int argc, char **argv)
{
    static int64_t presented_ns[MOST_FRAMES];
    uint64_t seed = 1;
    for (int i = 1; i < argc; i++)
        option_parse(argv[i], options, &switches, "", NULL);
    NEED(switches.frames <= MOST_FRAMES);
    open_window();
    create_device();
    replace_swapchain();

    for (int frame = 0; frame < switches.frames; frame++) {
        handle_events(&window);
        uint32_t index = acquire();
        sleep_until(now_ns() + from_ms(switches.cpu + switches.jitter * random_unit(&seed)));
        paint(images[index], frame + 1);
        presented_ns[frame] = now_ns();
        present(index, (uint64_t)frame + 1);
    }
    /* The last frames reach the screen before the window closes, with or without the layer. */
    sleep_until(now_ns() + from_ms(100));

    VK(vkDeviceWaitIdle(device));
    vkDestroySwapchainKHR(device, swapchain, NULL);
    vkDestroySurfaceKHR(window.instance, window.surface, NULL);
    vkDestroyFence(device, fence, NULL);
    vkDestroyCommandPool(device, pool, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(window.instance, NULL);
    for (int frame = 0; frame < switches.frames; frame++)
        printf("present %" PRId64 "\n", presented_ns[frame]);
    printf("timed %d\n", timed_count);
}
