/* Swapchains: their images, their life, and who may use them when. */
#include "display.h"

#include <signal.h>
#include <stdlib.h>

struct swapchain *swapchain_visit(VkSwapchainKHR handle)
{
    struct swapchain *swapchain = FROM_HANDLE(swapchain, handle);
    swapchain->visitors++;
    REQUIRE(!swapchain->destroyed, "a swapchain is used during or after its destruction");
    return swapchain;
}

void swapchain_leave(struct swapchain *swapchain)
{
    swapchain->visitors--;
}

struct swapchain *swapchain_claim(VkSwapchainKHR handle)
{
    struct swapchain *swapchain = FROM_HANDLE(swapchain, handle);
    REQUIRE(!atomic_exchange(&swapchain->claimed, true), "two threads use one swapchain at once");
    REQUIRE(!swapchain->destroyed, "a swapchain is used after its destruction");
    return swapchain;
}

void swapchain_release(struct swapchain *swapchain)
{
    swapchain->claimed = false;
}

VkResult swapchain_state_locked(const struct swapchain *swapchain)
{
    if (swapchain->device->lost)
        return VK_ERROR_DEVICE_LOST;
    return swapchain->surface->lost ? VK_ERROR_SURFACE_LOST_KHR : swapchain->state;
}

/* On a real GPU, notes when each presented image became ready. */
static void *watch_images(void *argument)
{
    struct swapchain *swapchain = argument;
    struct surface *surface = swapchain->surface;
    const struct device *device = swapchain->device;
    pthread_mutex_lock(&surface->lock);
    for (;;) {
        struct present *present = surface->queue;
        while (present && (present->swapchain != swapchain || present->time[QUEUE_END]))
            present = present->next_queued;
        if (!present && swapchain->closing)
            break;
        if (!present) {
            engine_wait_locked(surface, NEVER);
            continue;
        }
        VkFence fence = swapchain->images[present->image].ready;
        pthread_mutex_unlock(&surface->lock);
        device->next.WaitForFences(device->handle, 1, &fence, VK_TRUE, UINT64_MAX);
        device->next.ResetFences(device->handle, 1, &fence);
        pthread_mutex_lock(&surface->lock);
        present->time[QUEUE_END] = now_ns();
        pthread_cond_broadcast(&surface->changed);
    }
    pthread_mutex_unlock(&surface->lock);
    return NULL;
}

static bool has_watcher(void)
{
    return config.gpu == GPU_REAL && !config.bench;
}

static void start_watcher(struct swapchain *swapchain)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&swapchain->watcher, NULL, watch_images, swapchain) != 0)
        abort();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static uint32_t local_memory_type(const struct device *device, uint32_t allowed)
{
    uint32_t type = 0;
    while (!(allowed >> type & 1) ||
           !(device->memory.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT))
        type++;
    return type;
}

static void create_image(struct device *device, const VkSwapchainCreateInfoKHR *info,
                         struct image *image)
{
    VkImageCreateInfo image_info = {
        VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = info->imageFormat,
        .extent = {info->imageExtent.width, info->imageExtent.height, 1},
        .mipLevels = 1,
        .arrayLayers = 1,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = info->imageUsage,
    };
    VkFenceCreateInfo fence_info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    if (device->next.CreateImage(device->handle, &image_info, NULL, &image->handle) ||
        device->next.CreateFence(device->handle, &fence_info, NULL, &image->ready))
        abort();
    VkMemoryRequirements needs;
    device->next.GetImageMemoryRequirements(device->handle, image->handle, &needs);
    VkMemoryAllocateInfo memory = {
        VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
        .memoryTypeIndex = local_memory_type(device, needs.memoryTypeBits)};
    if (device->next.AllocateMemory(device->handle, &memory, NULL, &image->memory) ||
        device->next.BindImageMemory(device->handle, image->handle, image->memory, 0))
        abort();
}

static uint32_t check_modes(const struct device *device, const VkSwapchainCreateInfoKHR *info)
{
    REQUIRE(mode_offered(info->presentMode), "01281: the present mode is not offered");
    const VkSwapchainPresentModesCreateInfoKHR *list =
        chain_find(info, VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_MODES_CREATE_INFO_KHR);
    if (!list)
        return 0;
    REQUIRE(device->features.maintenance1, "10155: a list of modes needs swapchainMaintenance1");
    uint32_t listed = 0;
    for (uint32_t i = 0; i < list->presentModeCount; i++) {
        REQUIRE(mode_offered(list->pPresentModes[i]), "07762: a listed mode is not offered");
        REQUIRE(modes_compatible(list->pPresentModes[i], info->presentMode),
                "07763: a listed mode is not compatible");
        listed |= 1u << list->pPresentModes[i];
    }
    REQUIRE(listed >> info->presentMode & 1, "07764: the present mode is not in the list");
    return listed;
}

static void check_flags(const struct device *device, const VkSwapchainCreateInfoKHR *info)
{
    const struct features *features = &device->features;
    bool full = !surface_is_plain(FROM_HANDLE(surface, info->surface));
    if (info->flags & VK_SWAPCHAIN_CREATE_PRESENT_TIMING_BIT_EXT)
        REQUIRE(full && (features->timing || features->absolute || features->relative),
                "12232, 12448: the timing flag needs its feature and the surface's support");
    REQUIRE(!config.no_dot_clock || !(info->flags & VK_SWAPCHAIN_CREATE_PRESENT_TIMING_BIT_EXT ||
                                      device->enabled[GOOGLE]),
            "Mesa divides by the dot clock of the X server's mode, which is zero");
    if (info->flags & VK_SWAPCHAIN_CREATE_PRESENT_ID_2_BIT_KHR)
        REQUIRE(full && device->enabled[ID2], "12448: the id2 flag is not supported");
    if (info->flags & VK_SWAPCHAIN_CREATE_PRESENT_WAIT_2_BIT_KHR)
        REQUIRE(full && device->enabled[WAIT2], "12448: the wait2 flag is not supported");
    REQUIRE(info->minImageCount >= 2 && info->minImageCount <= MAX_IMAGES,
            "01272, 02839: the image count");
}

/* The old swapchain retires even if the new one is then refused. */
static VkResult take_surface(struct swapchain *swapchain, const VkSwapchainCreateInfoKHR *info)
{
    struct surface *surface = swapchain->surface;
    struct swapchain *old = info->oldSwapchain ? swapchain_claim(info->oldSwapchain) : NULL;
    pthread_mutex_lock(&surface->lock);
    if (old) {
        REQUIRE(old == surface->current, "01933: oldSwapchain is retired or of another surface");
        old->retiring = old->retired = true;
        surface->current = NULL;
        pthread_cond_broadcast(&surface->changed);
    }
    int64_t duration = surface->next_creation;
    surface->next_creation = 0;

    VkResult result = swapchain_state_locked(swapchain);
    if (surface->current)
        result = VK_ERROR_NATIVE_WINDOW_IN_USE_KHR;
    else if (info->imageExtent.width == config.bad_width)
        result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    else if (config.reject == REJECT_SWAPCHAIN && info->flags)
        result = VK_ERROR_INITIALIZATION_FAILED;
    if (result == VK_SUCCESS) {
        surface->current = swapchain;
        surface->swapchain_count++;
        swapchain->first_period_changes = surface->refresh_changes;
    }
    pthread_mutex_unlock(&surface->lock);
    if (duration)
        sleep_until(now_ns() + duration);
    if (old) {
        old->retiring = false;
        swapchain_release(old);
    }
    return result;
}

static VkResult create_swapchain(VkDevice handle, const VkSwapchainCreateInfoKHR *info,
                                 const VkAllocationCallbacks *allocator, VkSwapchainKHR *out)
{
    static atomic_uint swapchains;
    struct device *device = object_of(handle);
    chain_check(info);
    check_flags(device, info);
    struct swapchain *swapchain = allocate(sizeof(*swapchain));
    swapchain->device = device;
    swapchain->surface = FROM_HANDLE(surface, info->surface);
    swapchain->height = info->imageExtent.height;
    swapchain->flags = info->flags;
    swapchain->mode = info->presentMode;
    swapchain->listed_modes = check_modes(device, info);
    swapchain->image_count = info->minImageCount;
    VkResult result = take_surface(swapchain, info);
    if (result != VK_SUCCESS) {
        free(swapchain);
        return result;
    }

    swapchain->number = ++swapchains;
    for (uint32_t i = 0; i < swapchain->image_count; i++)
        create_image(device, info, &swapchain->images[i]);
    if (config.bench)
        swapchain->bench = bench_create();
    if (has_watcher())
        start_watcher(swapchain);
    swapchain->next = atomic_exchange(&device->swapchains, swapchain);
    *out = (VkSwapchainKHR)(uintptr_t)swapchain;
    return VK_SUCCESS;
}

static void destroy_swapchain(VkDevice handle, VkSwapchainKHR target,
                              const VkAllocationCallbacks *allocator)
{
    if (!target)
        return;
    struct swapchain *swapchain = swapchain_claim(target);
    struct surface *surface = swapchain->surface;
    const struct device *device = swapchain->device;
    swapchain->destroyed = true;
    REQUIRE(swapchain->visitors == 0, "a swapchain is destroyed while another thread uses it");

    pthread_mutex_lock(&surface->lock);
    truth_destroyed(swapchain);
    swapchain->closing = true;
    pthread_cond_broadcast(&surface->changed);
    pthread_mutex_unlock(&surface->lock);
    if (has_watcher())
        pthread_join(swapchain->watcher, NULL);

    pthread_mutex_lock(&surface->lock);
    engine_close_locked(swapchain);
    if (surface->current == swapchain)
        surface->current = NULL;
    surface->swapchain_count--;
    pthread_mutex_unlock(&surface->lock);

    for (uint32_t i = 0; i < swapchain->image_count; i++) {
        device->next.DestroyImage(handle, swapchain->images[i].handle, NULL);
        device->next.FreeMemory(handle, swapchain->images[i].memory, NULL);
        device->next.DestroyFence(handle, swapchain->images[i].ready, NULL);
    }
    free(swapchain->bench);
    swapchain_release(swapchain);
}

static VkResult create_shared(VkDevice handle, uint32_t count,
                              const VkSwapchainCreateInfoKHR *infos,
                              const VkAllocationCallbacks *allocator, VkSwapchainKHR *out)
{
    for (uint32_t i = 0; i < count; i++) {
        VkResult result = create_swapchain(handle, &infos[i], allocator, &out[i]);
        if (result != VK_SUCCESS) {
            while (i > 0)
                destroy_swapchain(handle, out[--i], allocator);
            return result;
        }
    }
    return VK_SUCCESS;
}

static VkResult get_images(VkDevice handle, VkSwapchainKHR target, uint32_t *count, VkImage *out)
{
    struct swapchain *swapchain = swapchain_visit(target);
    VkImage images[MAX_IMAGES];
    for (uint32_t i = 0; i < swapchain->image_count; i++)
        images[i] = swapchain->images[i].handle;
    swapchain_leave(swapchain);
    return enumerate(images, swapchain->image_count, sizeof(*images), count, out);
}

static VkResult take_image_locked(struct swapchain *swapchain, int64_t deadline, uint32_t *index)
{
    for (;;) {
        int64_t now = now_ns(), wake = engine_advance_locked(swapchain, now);
        VkResult state = swapchain_state_locked(swapchain);
        if (state < 0)
            return state;
        struct image *oldest = swapchain->images;
        for (uint32_t i = 1; i < swapchain->image_count; i++)
            if (swapchain->images[i].free_at < oldest->free_at)
                oldest = &swapchain->images[i];
        if (oldest->free_at <= now) {
            oldest->free_at = NEVER;
            oldest->acquired = true;
            *index = oldest - swapchain->images;
            return state;
        }
        if (deadline <= now)
            return VK_TIMEOUT;
        wake = oldest->free_at < wake ? oldest->free_at : wake;
        engine_wait_locked(swapchain->surface, deadline < wake ? deadline : wake);
    }
}

static VkResult acquire(VkDevice handle, VkSwapchainKHR target, uint64_t timeout,
                        VkSemaphore semaphore, VkFence fence, uint32_t *index)
{
    struct swapchain *swapchain = swapchain_claim(target);
    REQUIRE(!swapchain->retired, "01285: acquire on a retired swapchain");
    REQUIRE(semaphore || fence, "01780: acquire with neither semaphore nor fence");
    pthread_mutex_lock(&swapchain->surface->lock);
    VkResult result = take_image_locked(swapchain, deadline_after(timeout), index);
    pthread_mutex_unlock(&swapchain->surface->lock);
    if (result == VK_SUCCESS || result == VK_SUBOPTIMAL_KHR)
        queue_signal(swapchain->device, semaphore, fence);
    swapchain_release(swapchain);
    return result == VK_TIMEOUT && timeout == 0 ? VK_NOT_READY : result;
}

static VkResult acquire2(VkDevice handle, const VkAcquireNextImageInfoKHR *info, uint32_t *index)
{
    return acquire(handle, info->swapchain, info->timeout, info->semaphore, info->fence, index);
}

static VkResult release_images(VkDevice handle, const VkReleaseSwapchainImagesInfoKHR *info)
{
    struct swapchain *swapchain = swapchain_claim(info->swapchain);
    pthread_mutex_lock(&swapchain->surface->lock);
    for (uint32_t i = 0; i < info->imageIndexCount; i++) {
        struct image *image = &swapchain->images[info->pImageIndices[i]];
        REQUIRE(image->acquired, "07785: the released image is not acquired");
        image->acquired = false;
        image->free_at = 0;
    }
    pthread_mutex_unlock(&swapchain->surface->lock);
    swapchain_release(swapchain);
    return VK_SUCCESS;
}

const struct hook swapchain_hooks[] = {
    HOOK(CreateSwapchainKHR, create_swapchain, SWAPCHAIN),
    HOOK(CreateSharedSwapchainsKHR, create_shared, DISPLAY_SWAPCHAIN),
    HOOK(DestroySwapchainKHR, destroy_swapchain, SWAPCHAIN),
    HOOK(GetSwapchainImagesKHR, get_images, SWAPCHAIN),
    HOOK(AcquireNextImageKHR, acquire, SWAPCHAIN),
    HOOK(AcquireNextImage2KHR, acquire2, SWAPCHAIN),
    HOOK(ReleaseSwapchainImagesKHR, release_images, MAINTENANCE1_KHR),
    HOOK(ReleaseSwapchainImagesEXT, release_images, MAINTENANCE1_EXT),
    {0},
};
