#include "doctor/app.h"

#include "base/support.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan_tables.h>

#define FRAMES 30
/* Where FIFO does not block, the frames would be over before the first report on them. */
#define LEAST_FRAME_US 10000

static const VkImageSubresourceRange whole_image = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

static struct findings *found;
static PFN_vkGetInstanceProcAddr find;
static VkInstance instance;

#define VK(name) ((PFN_vk##name)find(instance, enter("vk" #name)))
#define TRY(name, ...) require(VK(name)(__VA_ARGS__))

static const char *enter(const char *step)
{
    snprintf(found->step, sizeof(found->step), "%s", step);
    return step;
}

static _Noreturn void finish(enum ending ending, const char *why)
{
    snprintf(found->why, sizeof(found->why), "%s", why);
    found->ending = ending;
    _exit(EXIT_FINE);
}

static void require(VkResult result)
{
    if (result < 0 || result == VK_TIMEOUT)
        finish(FAILED, format_text("%s returned %s", found->step, vulkan_result_name(result)));
}

static int note_layer(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size, (void)data;
    if (strcmp(basename(library->dlpi_name), "libVkLayer_presentscope.so") != 0)
        return 0;
    return realpath(library->dlpi_name, found->layer) != NULL;
}

static void create_instance(const struct window_system *system)
{
    enter("loading libvulkan.so.1");
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
    const char *extensions[] = {VK_KHR_SURFACE_EXTENSION_NAME, system ? system->extension : NULL};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .enabledExtensionCount = system ? LENGTH(extensions) : 0,
                                 .ppEnabledExtensionNames = extensions};

    find = loader ? dlsym(loader, "vkGetInstanceProcAddr") : NULL;
    if (!find)
        finish(FAILED, "the Vulkan loader, libvulkan.so.1, is not installed");
    found->loader_version = VK_API_VERSION_1_0;
    if (VK(EnumerateInstanceVersion))
        TRY(EnumerateInstanceVersion, &found->loader_version);

    VkResult result = VK(CreateInstance)(&info, NULL, &instance);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        finish(FAILED, "no Vulkan driver is installed");
    if (result == VK_ERROR_EXTENSION_NOT_PRESENT)
        finish(UNSUPPORTED, "no driver supports this window system");
    require(result);
    dl_iterate_phdr(note_layer, NULL);
}

static uint32_t presenting_family(VkPhysicalDevice gpu, VkSurfaceKHR surface)
{
    VkQueueFamilyProperties families[16];
    uint32_t count = LENGTH(families);

    VK(GetPhysicalDeviceQueueFamilyProperties)(gpu, &count, families);
    for (uint32_t i = 0; i < count; i++) {
        VkBool32 presents;

        TRY(GetPhysicalDeviceSurfaceSupportKHR, gpu, i, surface, &presents);
        if (presents && (families[i].queueFlags & VK_QUEUE_GRAPHICS_BIT))
            return i;
    }
    finish(UNSUPPORTED, "this GPU cannot present here");
}

static VkDevice create_device(VkPhysicalDevice gpu, uint32_t family)
{
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = family, .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue, .enabledExtensionCount = 1,
                               .ppEnabledExtensionNames =
                                   &(const char *){VK_KHR_SWAPCHAIN_EXTENSION_NAME}};
    VkDevice device;

    TRY(CreateDevice, gpu, &info, NULL, &device);
    return device;
}

static VkSwapchainKHR create_swapchain(VkPhysicalDevice gpu, VkDevice device, VkSurfaceKHR surface,
                                       bool *can_clear)
{
    VkSurfaceCapabilitiesKHR limits;
    VkSurfaceFormatKHR format;
    VkSwapchainKHR swapchain;

    TRY(GetPhysicalDeviceSurfaceCapabilitiesKHR, gpu, surface, &limits);
    TRY(GetPhysicalDeviceSurfaceFormatsKHR, gpu, surface, &(uint32_t){1}, &format);
    VkImageUsageFlags clearing = limits.supportedUsageFlags & VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    VkSwapchainCreateInfoKHR info = {
        VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .surface = surface,
        .minImageCount = limits.minImageCount,
        .imageFormat = format.format,
        .imageColorSpace = format.colorSpace,
        .imageExtent = limits.currentExtent.width == UINT32_MAX
                           ? (VkExtent2D){WINDOW_SIZE, WINDOW_SIZE}
                           : limits.currentExtent,
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | clearing,
        .preTransform = limits.currentTransform,
        .compositeAlpha = limits.supportedCompositeAlpha & -limits.supportedCompositeAlpha,
        .presentMode = VK_PRESENT_MODE_FIFO_KHR,
    };
    TRY(CreateSwapchainKHR, device, &info, NULL, &swapchain);
    *can_clear = clearing;
    return swapchain;
}

static uint32_t acquire(VkDevice device, VkSwapchainKHR swapchain)
{
    VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence;
    uint32_t index;

    TRY(CreateFence, device, &info, NULL, &fence);
    TRY(AcquireNextImageKHR, device, swapchain, UINT64_MAX, VK_NULL_HANDLE, fence, &index);
    TRY(WaitForFences, device, 1, &fence, VK_TRUE, UINT64_MAX);
    VK(DestroyFence)(device, fence, NULL);
    return index;
}

static void change_layout(VkCommandBuffer commands, VkImage image, VkImageLayout from,
                          VkImageLayout to)
{
    VkImageMemoryBarrier barrier = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                    .dstAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                    .oldLayout = from,
                                    .newLayout = to,
                                    .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .image = image,
                                    .subresourceRange = whole_image};
    VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;

    VK(CmdPipelineBarrier)(commands, all, all, 0, 0, NULL, 0, NULL, 1, &barrier);
}

static void draw(VkDevice device, uint32_t family, VkQueue queue, VkImage image, bool can_clear)
{
    VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                         .queueFamilyIndex = family};
    VkCommandBufferAllocateInfo buffer_info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                               .commandBufferCount = 1};
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkClearColorValue grey = {{0.2f, 0.2f, 0.2f, 1}};
    VkCommandBuffer commands;
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                           .pCommandBuffers = &commands};

    TRY(CreateCommandPool, device, &pool_info, NULL, &buffer_info.commandPool);
    TRY(AllocateCommandBuffers, device, &buffer_info, &commands);
    TRY(BeginCommandBuffer, commands, &begin);
    change_layout(commands, image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    if (can_clear)
        VK(CmdClearColorImage)(commands, image, VK_IMAGE_LAYOUT_GENERAL, &grey, 1, &whole_image);
    change_layout(commands, image, VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    TRY(EndCommandBuffer, commands);
    TRY(QueueSubmit, queue, 1, &submit, VK_NULL_HANDLE);
    TRY(QueueWaitIdle, queue);
    VK(DestroyCommandPool)(device, buffer_info.commandPool, NULL);
}

static void present(const struct window_system *system, VkPhysicalDevice gpu)
{
    VkSurfaceKHR surface;
    VkImage images[64];
    VkQueue queue;
    bool can_clear;

    enter("opening a window");
    require(system->create_surface(find, instance, &surface));
    uint32_t family = presenting_family(gpu, surface);
    VkDevice device = create_device(gpu, family);
    VkSwapchainKHR swapchain = create_swapchain(gpu, device, surface, &can_clear);

    VK(GetDeviceQueue)(device, family, 0, &queue);
    TRY(GetSwapchainImagesKHR, device, swapchain, &(uint32_t){LENGTH(images)}, images);
    for (int frame = 0; frame < FRAMES; frame++) {
        uint32_t index = acquire(device, swapchain);
        VkPresentInfoKHR info = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, .swapchainCount = 1,
                                 .pSwapchains = &swapchain, .pImageIndices = &index};

        if (system->handle_events)
            system->handle_events();
        draw(device, family, queue, images[index], can_clear);
        TRY(QueuePresentKHR, queue, &info);
        usleep(LEAST_FRAME_US);
    }
    TRY(DeviceWaitIdle, device);
    VK(DestroySwapchainKHR)(device, swapchain, NULL);
    VK(DestroyDevice)(device, NULL);
    VK(DestroySurfaceKHR)(instance, surface, NULL);
}

static uint32_t index_of_gpu(struct task task)
{
    for (uint32_t i = 0; i < found->gpu_count; i++) {
        if (strcmp(found->gpus[i], task.gpu) == 0 && task.namesakes-- == 0)
            return i;
    }
    finish(UNSUPPORTED, "this GPU is not listed for this window system");
}

static void use_vulkan(struct task task)
{
    VkPhysicalDevice gpus[MOST_GPUS];
    uint32_t count = MOST_GPUS;

    create_instance(task.system);
    TRY(EnumeratePhysicalDevices, instance, &count, gpus);
    for (; found->gpu_count < count; found->gpu_count++) {
        VkPhysicalDeviceProperties properties;

        VK(GetPhysicalDeviceProperties)(gpus[found->gpu_count], &properties);
        memcpy(found->gpus[found->gpu_count], properties.deviceName, sizeof(found->gpus[0]));
    }
    if (count == 0)
        finish(FAILED, "the driver lists no GPU");
    if (task.errand == PRESENT)
        present(task.system, gpus[index_of_gpu(task)]);
    VK(DestroyInstance)(instance, NULL);
}

void run_app(struct task task, struct findings *findings)
{
    found = findings;
    if (task.without_layer)
        setenv("PRESENTSCOPE_DISABLE", "1", 1);
    enter("connecting");
    const char *refusal = task.system ? task.system->connect() : NULL;
    if (refusal)
        finish(FAILED, refusal);
    if (task.errand != CONNECT)
        use_vulkan(task);
    enter("exit");
    found->ending = DONE;
    exit(EXIT_FINE); /* the layer ends its log at exit */
}
