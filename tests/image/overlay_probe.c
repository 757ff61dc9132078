/*
 * Runs the layer's own copier and blender on the first GPU, with a plain image for a swapchain's.
 *
 * `overlay-probe FORMAT SPACE R G B` clears the image to that colour, lays a picture over it, and
 * prints three pixels in hex: background, white ink, background. Without arguments it prints the
 * GPU's time for a HUD of twelve rows at 4K.
 */
#include "check.h"
#include "hud/panel.h"
#include "image/copier.h"

#include <dlfcn.h>

#define LAPS 1001
#define CHECK_VK(call) CHECK_EQUAL(call, VK_SUCCESS)
#define CALL(name) ((PFN_vk##name)instance.vk.GetInstanceProcAddr(instance_handle, "vk" #name))

static VkInstance instance_handle;
static struct ps_instance instance;
static struct ps_device device;
static struct ps_blender blender;
static VkPhysicalDeviceProperties gpu;
static VkQueue queue;
static VkImage image;
static VkDeviceMemory image_memory;
static VkQueryPool stamps;
static VkCommandPool pool;

static VkResult give_image(VkDevice handle, VkSwapchainKHR swapchain, uint32_t *count,
                           VkImage *images)
{
    (void)handle, (void)swapchain;
    *count = 1;
    *images = image;
    return VK_SUCCESS;
}

static VkResult leave_as_it_is(VkDevice handle, void *object)
{
    (void)handle, (void)object;
    return VK_SUCCESS;
}

static VkResult begin_timed(VkCommandBuffer commands, const VkCommandBufferBeginInfo *info)
{
    VkResult result = CALL(BeginCommandBuffer)(commands, info);
    CALL(CmdResetQueryPool)(commands, stamps, 0, 2);
    device.vk.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stamps, 0);
    return result;
}

static VkResult end_timed(VkCommandBuffer commands)
{
    device.vk.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stamps, 1);
    return CALL(EndCommandBuffer)(commands);
}

static void open_gpu(void)
{
    const char *surface = VK_KHR_SURFACE_EXTENSION_NAME;
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .enabledExtensionCount = 1,
                                       .ppEnabledExtensionNames = &surface};
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
    CHECK(loader);
    *(void **)&instance.vk.GetInstanceProcAddr = dlsym(loader, "vkGetInstanceProcAddr");
    CHECK_VK(CALL(CreateInstance)(&info, NULL, &instance_handle));
    ps_load_instance_calls(&instance.vk, instance_handle, instance.vk.GetInstanceProcAddr);
    CHECK(CALL(EnumeratePhysicalDevices)(instance_handle, &(uint32_t){1}, &device.physical) >= 0);
    instance.vk.GetPhysicalDeviceProperties(device.physical, &gpu);
    device.instance = &instance;
    device.family_count = 1;
    instance.vk.GetPhysicalDeviceQueueFamilyProperties(device.physical, &device.family_count,
                                                       device.families);
}

static void create_device(void)
{
    static struct ps_queue first_family;
    const char *swapchain = VK_KHR_SWAPCHAIN_EXTENSION_NAME;
    const VkDeviceQueueCreateInfo queues = {
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, NULL, 0, 0, 1, &(float){1}};
    const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queues,
                                     .enabledExtensionCount = 1,
                                     .ppEnabledExtensionNames = &swapchain};
    const VkQueryPoolCreateInfo queries = {
        VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, NULL, 0, VK_QUERY_TYPE_TIMESTAMP, 2, 0};
    const VkCommandPoolCreateInfo commands = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};

    CHECK_VK(CALL(CreateDevice)(device.physical, &info, NULL, &device.handle));
    ps_load_device_calls(&device.vk, device.handle, CALL(GetDeviceProcAddr));
    device.vk.GetSwapchainImagesKHR = give_image;
    device.vk.BeginCommandBuffer = begin_timed;
    device.vk.EndCommandBuffer = end_timed;
    device.set_loader_data = leave_as_it_is;
    device.vk.GetDeviceQueue(device.handle, 0, 0, &queue);
    CHECK(ps_map_add(&device.queues, (uintptr_t)queue, &first_family));
    CHECK_VK(device.vk.CreateQueryPool(device.handle, &queries, NULL, &stamps));
    CHECK_VK(device.vk.CreateCommandPool(device.handle, &commands, NULL, &pool));
    ps_blender_init(&blender, &device);
    CHECK(ps_blender_claim(&blender));
    ps_blender_build(&blender);
    CHECK(atomic_load(&blender.is_ready));
}

static void create_image(VkFormat format, VkExtent2D extent)
{
    const VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                    .imageType = VK_IMAGE_TYPE_2D,
                                    .format = format,
                                    .extent = {extent.width, extent.height, 1},
                                    .mipLevels = 1,
                                    .arrayLayers = 1,
                                    .samples = VK_SAMPLE_COUNT_1_BIT,
                                    .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
                                             VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                             VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties offer;
    CHECK_VK(device.vk.CreateImage(device.handle, &info, NULL, &image));
    CALL(GetImageMemoryRequirements)(device.handle, image, &needs);
    instance.vk.GetPhysicalDeviceMemoryProperties(device.physical, &offer);

    VkMemoryAllocateInfo amount = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size, 0};
    while (!(needs.memoryTypeBits >> amount.memoryTypeIndex & 1 &&
             offer.memoryTypes[amount.memoryTypeIndex].propertyFlags &
                 VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT))
        amount.memoryTypeIndex++;
    CHECK_VK(device.vk.AllocateMemory(device.handle, &amount, NULL, &image_memory));
    CHECK_VK(CALL(BindImageMemory)(device.handle, image, image_memory, 0));
}

static void clear_image(VkClearColorValue colour)
{
    const VkCommandBufferAllocateInfo one = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
                                             pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkImageMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                    .newLayout = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                                    .image = image,
                                    .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkCommandBuffer commands;
    const VkSubmitInfo batch = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                .commandBufferCount = 1,
                                .pCommandBuffers = &commands};

    CHECK_VK(device.vk.AllocateCommandBuffers(device.handle, &one, &commands));
    CHECK_VK(CALL(BeginCommandBuffer)(commands, &begin));
    device.vk.CmdPipelineBarrier(commands, all, all, 0, 0, NULL, 0, NULL, 1, &barrier);
    CALL(CmdClearColorImage)
    (commands, image, barrier.newLayout, &colour, 1, &barrier.subresourceRange);
    barrier.srcAccessMask = barrier.dstAccessMask;
    barrier.oldLayout = barrier.newLayout;
    barrier.newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR;
    device.vk.CmdPipelineBarrier(commands, all, all, 0, 0, NULL, 0, NULL, 1, &barrier);
    CHECK_VK(CALL(EndCommandBuffer)(commands));
    CHECK_VK(device.vk.QueueSubmit(queue, 1, &batch, VK_NULL_HANDLE));
}

/* Returns the GPU's time in microseconds. An empty batch stands in for the present. */
static double submit(struct ps_copier *copier, enum ps_copy_direction direction,
                     struct ps_copy copy)
{
    struct ps_copy copies[PS_COPY_DIRECTIONS] = {0};
    VkPresentInfoKHR present = {0};
    uint64_t ticks[2];

    copies[direction] = copy;
    CHECK(!ps_copier_submit(copier, queue, 0, copies, &present));
    ps_return_semaphores(&device, queue, &present, &(VkPresentInfoKHR){0});
    CHECK_VK(device.vk.QueueWaitIdle(queue));
    ps_copier_poll(copier);
    CHECK_VK(device.vk.GetQueryPoolResults(device.handle, stamps, 0, 2, sizeof(ticks), ticks,
                                           sizeof(*ticks), VK_QUERY_RESULT_64_BIT));
    return (double)(ticks[1] - ticks[0]) * gpu.limits.timestampPeriod / 1000;
}

struct overlay {
    struct ps_copier *copier;
    struct ps_veil veil;
    struct ps_copy copy;
};

static void begin_overlay(struct overlay *overlay, VkFormat name, VkColorSpaceKHR space,
                          const struct ps_canvas *canvas, VkRect2D area)
{
    const struct ps_pixel_format *format = ps_pixel_format_of(name);
    size_t size = (size_t)area.extent.width * area.extent.height * format->bytes;
    struct ps_palette palette;

    overlay->copier = ps_copier_create(&device, VK_NULL_HANDLE, &blender);
    overlay->copy = (struct ps_copy){ps_copier_add_buffer(overlay->copier, size, PS_TO_IMAGE), area,
                                     &overlay->veil};
    CHECK(overlay->copy.buffer);
    ps_palette_init(&palette, format, space);
    ps_background_veil_init(&overlay->veil, format, space);
    ps_canvas_export(canvas, area.extent, &palette, overlay->copy.buffer->pixels);
}

static void end_overlay(struct overlay *overlay)
{
    ps_copier_destroy(overlay->copier);
    device.vk.DestroyImage(device.handle, image, NULL);
    device.vk.FreeMemory(device.handle, image_memory, NULL);
}

static void print_pixels(VkFormat name, VkColorSpaceKHR space, VkClearColorValue scene)
{
    uint8_t shades[3] = {PS_BACKGROUND, PS_SOLID(PS_INK_WHITE), PS_BACKGROUND};
    const VkRect2D area = {{1, 1}, {3, 1}};
    size_t bytes = ps_pixel_format_of(name)->bytes;
    struct overlay overlay;

    create_image(name, (VkExtent2D){8, 8});
    clear_image(scene);
    begin_overlay(&overlay, name, space, &(struct ps_canvas){shades, 3, 1}, area);
    submit(overlay.copier, PS_TO_IMAGE, overlay.copy);

    const struct ps_image_buffer *seen =
        ps_copier_add_buffer(overlay.copier, 3 * bytes, PS_FROM_IMAGE);
    CHECK(seen);
    submit(overlay.copier, PS_FROM_IMAGE, (struct ps_copy){seen, area, NULL});
    for (size_t i = 0; i < 3 * bytes; i++)
        printf("%02x%s", ((const uint8_t *)seen->pixels)[i], (i + 1) % bytes ? "" : "\n");
    end_overlay(&overlay);
}

static void print_times(const char *title, VkFormat name, VkColorSpaceKHR space)
{
    static struct ps_settings settings;
    static struct ps_view view = {.rate = "120.0", .rate_label = "fps displayed", .row_count = 10};
    const VkExtent2D screen = {3840, 2160};
    struct ps_panel panel = ps_panel_for(screen, &settings, view.row_count);
    struct ps_canvas canvas = {malloc((size_t)panel.largest.width * panel.largest.height),
                               (int)panel.largest.width, (int)panel.largest.height};
    struct overlay overlay;
    double laps[LAPS];

    view.graph.title = "Time on screen";
    for (int i = 0; i < view.row_count; i++)
        view.rows[i] = (struct ps_row){"Present to screen", "25.0 ms", PS_INK_WHITE};
    create_image(name, screen);
    clear_image((VkClearColorValue){{0.2f, 0.4f, 0.6f, 1}});
    begin_overlay(&overlay, name, space, &canvas, ps_panel_draw(&panel, &view, &canvas));
    for (int pass = 0; pass < 2; pass++, overlay.copy.veil = NULL) {
        for (int i = 0; i < LAPS; i++)
            laps[i] = submit(overlay.copier, PS_TO_IMAGE, overlay.copy);
        struct distribution times = distribution_of(laps, LAPS);
        printf("%s, %u by %u, %s: median %.1f µs, p99 %.1f µs\n", title,
               overlay.copy.area.extent.width, overlay.copy.area.extent.height,
               overlay.copy.veil ? "see-through" : "opaque", times.p50, times.p99);
    }
    end_overlay(&overlay);
    free(canvas.shades);
}

int main(int count, char **words)
{
    open_gpu();
    create_device();
    if (count == 6) {
        print_pixels(strtol(words[1], NULL, 0), strtol(words[2], NULL, 0),
                     (VkClearColorValue){{strtof(words[3], NULL), strtof(words[4], NULL),
                                          strtof(words[5], NULL), 1}});
    } else {
        puts(gpu.deviceName);
        print_times("8-bit", VK_FORMAT_B8G8R8A8_SRGB, VK_COLOR_SPACE_SRGB_NONLINEAR_KHR);
        print_times("HDR10", VK_FORMAT_A2B10G10R10_UNORM_PACK32, VK_COLOR_SPACE_HDR10_ST2084_EXT);
        print_times("scRGB", VK_FORMAT_R16G16B16A16_SFLOAT,
                    VK_COLOR_SPACE_EXTENDED_SRGB_LINEAR_EXT);
    }
    ps_blender_finish(&blender);
    device.vk.DestroyCommandPool(device.handle, pool, NULL);
    device.vk.DestroyQueryPool(device.handle, stamps, NULL);
    device.vk.DestroyDevice(device.handle, NULL);
    instance.vk.DestroyInstance(instance_handle, NULL);
}
