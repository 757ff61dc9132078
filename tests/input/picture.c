/* Draws a grid of grey tiles, whose middle turns bright and dark. Clears need no shader. */
#include "answering.h"

#define TILES 16
#define MOST_IMAGES 8
#define USAGE VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT

static VkInstance instance;
static VkPhysicalDevice physical;
static VkSurfaceKHR surface;
static VkDevice device;
static VkQueue queue;
static VkRenderPass pass;
static VkCommandPool pool;
static VkCommandBuffer commands;
static VkFence done;
static VkSemaphore acquired, drawn[MOST_IMAGES];
static VkImageView views[MOST_IMAGES];
static VkFramebuffer framebuffers[MOST_IMAGES];
static uint32_t image_count;
VkSwapchainKHR swapchain;

static VkFormat format(void)
{
    return switches.format ? VK_FORMAT_B8G8R8A8_SRGB : VK_FORMAT_B8G8R8A8_UNORM;
}

static void create_device(const struct window_system *system)
{
    const char *surfaces[] = {"VK_KHR_surface", system->extension};
    VkApplicationInfo app = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
    MUST(vkCreateInstance(&(VkInstanceCreateInfo){VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                                  .pApplicationInfo = &app,
                                                  .enabledExtensionCount = COUNT(surfaces),
                                                  .ppEnabledExtensionNames = surfaces},
                          NULL, &instance));
    MUST(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));
    surface = system->open(instance);

    const char *const *more = marker_extensions[(int)switches.markers];
    const char *extensions[] = {"VK_KHR_swapchain", more[0], more[1]};
    VkDeviceQueueCreateInfo queues = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                      .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queues,
                               .enabledExtensionCount = 1 + !!more[0] + !!more[1],
                               .ppEnabledExtensionNames = extensions};
    VkPhysicalDeviceVulkan12Features features = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .imagelessFramebuffer = VK_TRUE};
    info.pNext = switches.usage == USAGE_IMAGELESS ? &features : NULL;
    MUST(vkCreateDevice(physical, &info, NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);
}

static void create_pass(void)
{
    VkAttachmentDescription attachment = {.format = format(),
                                          .samples = VK_SAMPLE_COUNT_1_BIT,
                                          .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                          .finalLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR};
    VkAttachmentReference colour = {0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    VkSubpassDescription subpass = {.colorAttachmentCount = 1, .pColorAttachments = &colour};
    VkSubpassDependency after_acquire = {
        .srcSubpass = VK_SUBPASS_EXTERNAL,
        .srcStageMask = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
        .dstStageMask = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
        .dstAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT};
    MUST(vkCreateRenderPass(device,
                            &(VkRenderPassCreateInfo){VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                                      NULL, 0, 1, &attachment, 1, &subpass, 1,
                                                      &after_acquire},
                            NULL, &pass));
}

static void destroy_framebuffers(void)
{
    MUST(vkDeviceWaitIdle(device));
    for (uint32_t i = 0; i < image_count; i++) {
        vkDestroyFramebuffer(device, framebuffers[i], NULL);
        vkDestroyImageView(device, views[i], NULL);
    }
}

static void create_alias(uint32_t size)
{
    VkImageSwapchainCreateInfoKHR link = {VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR,
                                          .swapchain = swapchain};
    VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              &link,
                              0,
                              VK_IMAGE_TYPE_2D,
                              format(),
                              {size, size, 1},
                              1,
                              1,
                              VK_SAMPLE_COUNT_1_BIT,
                              VK_IMAGE_TILING_OPTIMAL,
                              USAGE};
    VkImage image;
    MUST(vkCreateImage(device, &info, NULL, &image));
    vkDestroyImage(device, image, NULL);
}

void picture_replace_swapchain(bool is_apart)
{
    destroy_framebuffers();
    if (is_apart) {
        vkDestroySwapchainKHR(device, swapchain, NULL);
        swapchain = VK_NULL_HANDLE;
    }
    uint32_t size = (uint32_t)switches.size;
    VkSurfaceCapabilitiesKHR limits;
    MUST(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(physical, surface, &limits));
    VkSwapchainCreateInfoKHR info = {VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                     .surface = surface,
                                     .minImageCount = limits.minImageCount,
                                     .imageFormat = format(),
                                     .imageExtent = {size, size},
                                     .imageArrayLayers = 1,
                                     .imageUsage = USAGE,
                                     .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                                     .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                     .presentMode = (VkPresentModeKHR)switches.mode,
                                     .oldSwapchain = swapchain};
    /* VkImageUsageFlags2CreateInfoKHR, beside which `imageUsage` may be anything. */
    struct {
        VkBaseInStructure base;
        uint64_t usage;
    } flags2 = {{(VkStructureType)1000668002}, USAGE};
    if (switches.usage == USAGE_FLAGS_2) {
        info.pNext = &flags2;
        info.imageUsage |= VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    }
    MUST(vkCreateSwapchainKHR(device, &info, NULL, &swapchain));
    vkDestroySwapchainKHR(device, info.oldSwapchain, NULL);
    if (switches.usage == USAGE_ALIAS)
        create_alias(size);

    VkImage images[MOST_IMAGES];
    MUST(vkGetSwapchainImagesKHR(device, swapchain, &image_count, NULL));
    must(image_count <= MOST_IMAGES, "a swapchain of few images");
    MUST(vkGetSwapchainImagesKHR(device, swapchain, &image_count, images));
    for (uint32_t i = 0; i < image_count; i++) {
        VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = images[i],
                                      .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = format(),
                                      .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
        MUST(vkCreateImageView(device, &view, NULL, &views[i]));
        VkFramebufferCreateInfo framebuffer = {
            VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, NULL, 0, pass, 1, &views[i], size, size, 1};
        VkFramebufferAttachmentImageInfo kind = {
            VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENT_IMAGE_INFO,
            NULL,
            0,
            USAGE,
            size,
            size,
            1,
            1,
            &view.format};
        VkFramebufferAttachmentsCreateInfo kinds = {
            VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENTS_CREATE_INFO, NULL, 1, &kind};
        if (switches.usage == USAGE_IMAGELESS) {
            framebuffer.pNext = &kinds;
            framebuffer.flags = VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT;
        }
        MUST(vkCreateFramebuffer(device, &framebuffer, NULL, &framebuffers[i]));
    }
}

void picture_open(const struct window_system *system)
{
    create_device(system);
    create_pass();
    VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                         VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    MUST(vkCreateCommandPool(device, &pool_info, NULL, &pool));
    VkCommandBufferAllocateInfo allocation = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = pool, .commandBufferCount = 1};
    MUST(vkAllocateCommandBuffers(device, &allocation, &commands));
    MUST(vkCreateFence(device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL,
                       &done));
    VkSemaphoreCreateInfo semaphore = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    MUST(vkCreateSemaphore(device, &semaphore, NULL, &acquired));
    for (int i = 0; i < MOST_IMAGES; i++)
        MUST(vkCreateSemaphore(device, &semaphore, NULL, &drawn[i]));
    picture_replace_swapchain(false);
    markers_connect(device);
}

void picture_close(void)
{
    destroy_framebuffers();
    vkDestroySwapchainKHR(device, swapchain, NULL);
    for (int i = 0; i < MOST_IMAGES; i++)
        vkDestroySemaphore(device, drawn[i], NULL);
    vkDestroySemaphore(device, acquired, NULL);
    vkDestroyFence(device, done, NULL);
    vkDestroyCommandPool(device, pool, NULL);
    vkDestroyRenderPass(device, pass, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroySurfaceKHR(instance, surface, NULL);
    vkDestroyInstance(instance, NULL);
}

/* In tiles. */
static void fill(uint32_t x, uint32_t y, uint32_t side, double grey)
{
    uint32_t tile = (uint32_t)switches.size / TILES;
    float level = (float)grey;
    VkClearAttachment colour = {VK_IMAGE_ASPECT_COLOR_BIT, 0, {{{level, level, level, 1}}}};
    VkClearRect area = {
        {{(int32_t)(x * tile), (int32_t)(y * tile)}, {side * tile, side * tile}}, 0, 1};
    vkCmdClearAttachments(commands, 1, &colour, 1, &area);
}

static void draw(uint32_t image, bool is_lit)
{
    static uint64_t random;
    uint32_t size = (uint32_t)switches.size;
    VkRenderPassBeginInfo begin = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                   .renderPass = pass,
                                   .framebuffer = framebuffers[image],
                                   .renderArea.extent = {size, size},
                                   .clearValueCount = 1,
                                   .pClearValues = &(VkClearValue){{{0.2F, 0.2F, 0.2F, 1}}}};
    VkRenderPassAttachmentBeginInfo attachment = {
        VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO, NULL, 1, &views[image]};
    begin.pNext = switches.usage == USAGE_IMAGELESS ? &attachment : NULL;
    vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    if (is_lit)
        fill(TILES / 4, TILES / 4, TILES / 2, 0.9);
    /* The noise is 2% of white. The motion is as strong as an answer, and comes at any time. */
    for (uint32_t y = TILES / 4; switches.scene == SCENE_NOISY && y < TILES * 3 / 4; y += 2) {
        for (uint32_t x = TILES / 4; x < TILES * 3 / 4; x += 2)
            fill(x, y, 2, (is_lit ? 0.9 : 0.2) + 0.02 * random_unit(&random));
    }
    for (int i = 0; switches.scene == SCENE_MOVING && i < 4; i++)
        fill((uint32_t)(random_unit(&random) * (TILES - 4)),
             (uint32_t)(random_unit(&random) * (TILES - 4)), 4, random_unit(&random));
    vkCmdEndRenderPass(commands);
}

void picture_show(uint64_t frame, bool is_lit)
{
    uint32_t image;
    MUST(vkAcquireNextImageKHR(device, swapchain, UINT64_MAX, acquired, VK_NULL_HANDLE, &image));
    markers_submit(frame, false);
    MUST(vkBeginCommandBuffer(
        commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
    draw(image, is_lit);
    MUST(vkEndCommandBuffer(commands));
    VkPipelineStageFlags stage = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
    VkSubmitInfo submit = {
        VK_STRUCTURE_TYPE_SUBMIT_INFO, NULL, 1, &acquired, &stage, 1, &commands, 1, &drawn[image]};
    MUST(vkQueueSubmit(queue, 1, &submit, done));
    markers_submit(frame, true);

    VkPresentInfoKHR present = {
        VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, NULL, 1, &drawn[image], 1, &swapchain, &image};
    markers_announce(frame, &present);
    MUST(vkQueuePresentKHR(queue, &present));
    MUST(vkWaitForFences(device, 1, &done, VK_TRUE, UINT64_MAX));
    MUST(vkResetFences(device, 1, &done));
}
