/*
 * A frame loop that gives presentscope its latency markers. main() is the part to read. The rest is
 * the least Vulkan that presents, on a surface without a window.
 */
#include <presentscope/markers.h>

#include <stdio.h>
#include <stdlib.h>

#define MUST(call) must((call), #call)

struct renderer {
    VkInstance instance;
    VkSurfaceKHR surface;
    VkDevice device;
    VkQueue queue;
    VkSwapchainKHR swapchain;
    VkImage images[8];
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkFence acquired;
    uint32_t image;
};

static void must(VkResult result, const char *call)
{
    if (result < 0) {
        fprintf(stderr, "%s returned %d\n", call, result);
        exit(EXIT_FAILURE);
    }
}

static void create_device(struct renderer *r)
{
    const char *surfaces[] = {"VK_KHR_surface", "VK_EXT_headless_surface"};
    const char *swapchains = "VK_KHR_swapchain";
    VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .enabledExtensionCount = 2,
                                     .ppEnabledExtensionNames = surfaces};
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                 .queueCreateInfoCount = 1,
                                 .pQueueCreateInfos = &queue,
                                 .enabledExtensionCount = 1,
                                 .ppEnabledExtensionNames = &swapchains};
    VkPhysicalDevice physical;

    MUST(vkCreateInstance(&instance, NULL, &r->instance));
    MUST(vkEnumeratePhysicalDevices(r->instance, &(uint32_t){1}, &physical));
    MUST(vkCreateDevice(physical, &device, NULL, &r->device));
    vkGetDeviceQueue(r->device, 0, 0, &r->queue);
}

static void open_renderer(struct renderer *r)
{
    create_device(r);
    VkHeadlessSurfaceCreateInfoEXT surface = {
        .sType = VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    MUST(((PFN_vkCreateHeadlessSurfaceEXT)vkGetInstanceProcAddr(
        r->instance, "vkCreateHeadlessSurfaceEXT"))(r->instance, &surface, NULL, &r->surface));

    VkSwapchainCreateInfoKHR swapchain = {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                          .surface = r->surface,
                                          .minImageCount = 4,
                                          .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
                                          .imageExtent = {64, 64},
                                          .imageArrayLayers = 1,
                                          .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                                          .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                                          .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                          .presentMode = VK_PRESENT_MODE_FIFO_KHR};
    MUST(vkCreateSwapchainKHR(r->device, &swapchain, NULL, &r->swapchain));
    MUST(vkGetSwapchainImagesKHR(r->device, r->swapchain, &(uint32_t){8}, r->images));

    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    MUST(vkCreateCommandPool(r->device, &pool, NULL, &r->pool));
    VkCommandBufferAllocateInfo commands = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = r->pool,
                                            .commandBufferCount = 1};
    MUST(vkAllocateCommandBuffers(r->device, &commands, &r->commands));
    VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    MUST(vkCreateFence(r->device, &fence, NULL, &r->acquired));
}

static void close_renderer(const struct renderer *r)
{
    vkDestroyFence(r->device, r->acquired, NULL);
    vkDestroyCommandPool(r->device, r->pool, NULL);
    vkDestroySwapchainKHR(r->device, r->swapchain, NULL);
    vkDestroyDevice(r->device, NULL);
    vkDestroySurfaceKHR(r->instance, r->surface, NULL);
    vkDestroyInstance(r->instance, NULL);
}

static void acquire(struct renderer *r)
{
    MUST(vkAcquireNextImageKHR(r->device, r->swapchain, UINT64_MAX, VK_NULL_HANDLE, r->acquired,
                               &r->image));
    MUST(vkWaitForFences(r->device, 1, &r->acquired, VK_TRUE, UINT64_MAX));
    MUST(vkResetFences(r->device, 1, &r->acquired));
}

static void record_and_submit(const struct renderer *r)
{
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkImageMemoryBarrier to_present = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                       .newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
                                       .image = r->images[r->image],
                                       .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                           .commandBufferCount = 1,
                           .pCommandBuffers = &r->commands};

    MUST(vkBeginCommandBuffer(r->commands, &begin));
    vkCmdPipelineBarrier(r->commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                         VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0, 0, NULL, 0, NULL, 1, &to_present);
    MUST(vkEndCommandBuffer(r->commands));
    MUST(vkQueueSubmit(r->queue, 1, &submit, VK_NULL_HANDLE));
}

static void present(const struct renderer *r)
{
    VkPresentInfoKHR info = {.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                             .swapchainCount = 1,
                             .pSwapchains = &r->swapchain,
                             .pImageIndices = &r->image};

    MUST(vkQueueWaitIdle(r->queue));
    MUST(vkQueuePresentKHR(r->queue, &info));
}

int main(void)
{
    struct renderer renderer;

    open_renderer(&renderer);
    struct presentscope scope = presentscope_connect(renderer.device, vkGetDeviceProcAddr);

    for (uint64_t frame = 0; frame < 60; frame++) {
        if (frame == 30)
            presentscope_mark(&scope, "level 2");

        presentscope_marker(&scope, PRESENTSCOPE_SIMULATION_BEGIN, frame);
        presentscope_marker(&scope, PRESENTSCOPE_INPUT_SAMPLE, frame);
        /* A game reads its input and moves its world here. */
        presentscope_marker(&scope, PRESENTSCOPE_SIMULATION_END, frame);

        acquire(&renderer);
        presentscope_marker(&scope, PRESENTSCOPE_SUBMIT_BEGIN, frame);
        record_and_submit(&renderer);
        presentscope_marker(&scope, PRESENTSCOPE_SUBMIT_END, frame);

        presentscope_marker(&scope, PRESENTSCOPE_PRESENT, frame);
        present(&renderer);
    }
    close_renderer(&renderer);
    return 0;
}
