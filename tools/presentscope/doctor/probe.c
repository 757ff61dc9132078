#include "doctor/probe.h"

#include "support.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vulkan/vk_enum_string_helper.h>

#define PATIENCE_S 30

/* The child's state. `shared` is the one thing that its parent sees. */
static struct probe *shared;
static PFN_vkGetInstanceProcAddr find;
static VkInstance instance;

#define VK(name) ((PFN_vk##name)find(instance, "vk" #name))
#define TRY(name, ...) require(VK(name)(__VA_ARGS__), "vk" #name)

static _Noreturn void give_up(const char *why)
{
    append(shared->failure, sizeof(shared->failure), "%s", why);
    _exit(EXIT_FINE);
}

static void require(VkResult result, const char *call)
{
    if (result < 0 || result == VK_TIMEOUT)
        give_up(format_text("%s returned %s", call, string_VkResult(result)));
}

static void create_instance(const struct window_system *system)
{
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
    const char *extensions[] = {VK_KHR_SURFACE_EXTENSION_NAME, system ? system->extension : NULL};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .enabledExtensionCount = system ? LENGTH(extensions) : 0,
                                 .ppEnabledExtensionNames = extensions};

    find = loader ? dlsym(loader, "vkGetInstanceProcAddr") : NULL;
    if (!find)
        give_up("the Vulkan loader, libvulkan.so.1, is not installed");
    shared->loader_version = VK_API_VERSION_1_0;
    if (VK(EnumerateInstanceVersion))
        TRY(EnumerateInstanceVersion, &shared->loader_version);

    VkResult result = VK(CreateInstance)(&info, NULL, &instance);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        give_up("no Vulkan driver is installed");
    if (result == VK_ERROR_EXTENSION_NOT_PRESENT)
        give_up("no driver supports this window system");
    require(result, "vkCreateInstance");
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
    give_up("this GPU cannot present here");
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

static VkSwapchainKHR create_swapchain(VkPhysicalDevice gpu, VkDevice device, VkSurfaceKHR surface)
{
    VkSurfaceCapabilitiesKHR limits;
    VkSurfaceFormatKHR format;
    VkSwapchainKHR swapchain;

    TRY(GetPhysicalDeviceSurfaceCapabilitiesKHR, gpu, surface, &limits);
    TRY(GetPhysicalDeviceSurfaceFormatsKHR, gpu, surface, &(uint32_t){1}, &format);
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
        .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
        .preTransform = limits.currentTransform,
        .compositeAlpha = limits.supportedCompositeAlpha & -limits.supportedCompositeAlpha,
        .presentMode = VK_PRESENT_MODE_FIFO_KHR,
    };
    TRY(CreateSwapchainKHR, device, &info, NULL, &swapchain);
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

static void make_presentable(VkDevice device, uint32_t family, VkQueue queue, VkImage image)
{
    VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                         .queueFamilyIndex = family};
    VkCommandBufferAllocateInfo buffer_info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                               .commandBufferCount = 1};
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkImageMemoryBarrier barrier = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
                                    .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .image = image,
                                    .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkCommandBuffer commands;
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                           .pCommandBuffers = &commands};

    TRY(CreateCommandPool, device, &pool_info, NULL, &buffer_info.commandPool);
    TRY(AllocateCommandBuffers, device, &buffer_info, &commands);
    TRY(BeginCommandBuffer, commands, &begin);
    VK(CmdPipelineBarrier)(commands, all, all, 0, 0, NULL, 0, NULL, 1, &barrier);
    TRY(EndCommandBuffer, commands);
    TRY(QueueSubmit, queue, 1, &submit, VK_NULL_HANDLE);
    TRY(QueueWaitIdle, queue);
    VK(DestroyCommandPool)(device, buffer_info.commandPool, NULL);
}

/* One present is enough for the layer to name its source; a second could block, being unseen. */
static void present_once(const struct window_system *system, VkPhysicalDevice gpu)
{
    VkSurfaceKHR surface;
    const char *failure = system->create_surface(find, instance, &surface);

    if (failure)
        give_up(failure);
    uint32_t family = presenting_family(gpu, surface);
    VkDevice device = create_device(gpu, family);
    VkSwapchainKHR swapchain = create_swapchain(gpu, device, surface);
    VkImage images[64];
    VkQueue queue;

    VK(GetDeviceQueue)(device, family, 0, &queue);
    TRY(GetSwapchainImagesKHR, device, swapchain, &(uint32_t){LENGTH(images)}, images);
    uint32_t index = acquire(device, swapchain);
    make_presentable(device, family, queue, images[index]);
    VkPresentInfoKHR info = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, .swapchainCount = 1,
                             .pSwapchains = &swapchain, .pImageIndices = &index};
    TRY(QueuePresentKHR, queue, &info);
    TRY(DeviceWaitIdle, device);
    VK(DestroySwapchainKHR)(device, swapchain, NULL);
    VK(DestroyDevice)(device, NULL);
    VK(DestroySurfaceKHR)(instance, surface, NULL);
}

static _Noreturn void run_child(const struct window_system *system, uint32_t gpu)
{
    VkPhysicalDevice gpus[MOST_GPUS];
    uint32_t count = MOST_GPUS;

    alarm(PATIENCE_S);
    create_instance(system);
    TRY(EnumeratePhysicalDevices, instance, &count, gpus);
    for (; shared->gpu_count < count; shared->gpu_count++) {
        VkPhysicalDeviceProperties properties;

        VK(GetPhysicalDeviceProperties)(gpus[shared->gpu_count], &properties);
        memcpy(shared->gpus[shared->gpu_count], properties.deviceName, sizeof(shared->gpus[0]));
    }
    if (gpu >= count)
        give_up("the driver lists no GPU");
    if (system)
        present_once(system, gpus[gpu]);
    VK(DestroyInstance)(instance, NULL);
    exit(EXIT_FINE);
}

void probe(struct probe *result, const struct window_system *system, uint32_t gpu)
{
    int status = 0;

    shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fflush(stdout);
    pid_t child = shared == MAP_FAILED ? -1 : fork();
    if (child < 0)
        fail("cannot start the test app: %s", strerror(errno));
    if (child == 0)
        run_child(system, gpu);
    waitpid(child, &status, 0);

    *result = *shared;
    munmap(shared, sizeof(*shared));
    if (WIFSIGNALED(status))
        append(result->failure, sizeof(result->failure), "the test app %s",
               WTERMSIG(status) == SIGALRM ? "hung" : "crashed");
}
