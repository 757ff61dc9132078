#include "swapchain.h"

#include "base/config.h"
#include "base/time.h"
#include "gpu/gpu.h"
#include "pacing/mode.h"
#include "record/worker.h"
#include "sources/select.h"

#include <alloca.h>

#define PATIENCE_NS (2 * PS_SECOND)

static struct ps_swapchain spare_swapchain;
static struct ps_spare spare = {.object = &spare_swapchain, .size = sizeof(spare_swapchain)};

struct creation {
    struct ps_swapchain_setup setup;
    struct ps_swapchain *old;
    uint64_t storage[64];
};

bool ps_can_wait(const struct ps_swapchain_setup *setup, enum ps_id_version version)
{
    if (version == PS_ID_2)
        return setup->offer.wait2 && setup->flags & VK_SWAPCHAIN_CREATE_PRESENT_WAIT_2_BIT_KHR;
    return version == PS_ID_1 && setup->device->can.wait1;
}

VkResult ps_wait_for_present(const struct ps_swapchain *swapchain, enum ps_id_version version,
                             uint64_t id, int64_t timeout_ns)
{
    const struct ps_device *device = swapchain->setup.device;
    const VkPresentWait2InfoKHR info = {VK_STRUCTURE_TYPE_PRESENT_WAIT_2_INFO_KHR, NULL, id,
                                        (uint64_t)timeout_ns};
    int64_t begin_ns = ps_now();
    VkResult result =
        version == PS_ID_1
            ? device->vk.WaitForPresentKHR(device->handle, swapchain->handle, id, info.timeout)
            : device->vk.WaitForPresent2KHR(device->handle, swapchain->handle, &info);

    /* Mesa on X11 reports a timeout as a lost device. */
    bool timed_out =
        result == VK_ERROR_DEVICE_LOST && device->is_mesa && ps_now() - begin_ns >= timeout_ns;
    return timed_out ? VK_TIMEOUT : result;
}

void ps_swapchain_set_refresh(struct ps_swapchain *swapchain, struct ps_refresh refresh)
{
    if (refresh.duration_ns == swapchain->refresh.duration_ns &&
        refresh.mode == swapchain->refresh.mode)
        return;
    struct ps_event event = {.kind = PS_EVENT_REFRESH, .refresh = refresh};
    if (ps_track_push_change(swapchain->track, &event))
        swapchain->refresh = refresh;
}

static bool is_inherited(const struct ps_swapchain *swapchain)
{
    return swapchain->setup.device->generation != ps_worker_generation();
}

/* No other thread may touch a swapchain while it is replaced. It can be drained afterwards. */
static void set_parked(struct ps_swapchain *swapchain, bool parked)
{
    if (!swapchain || is_inherited(swapchain))
        return;
    pthread_mutex_lock(&swapchain->track->lock);
    swapchain->track->parked = parked;
    swapchain->retired = true;
    if (swapchain->source)
        ps_source_retire(swapchain->source);
    pthread_mutex_unlock(&swapchain->track->lock);
}

void ps_swapchain_forget(void *record)
{
    struct ps_swapchain *swapchain = record;
    struct ps_track *track = swapchain->track;
    if (!is_inherited(swapchain)) {
        pthread_mutex_lock(&track->lock);
        if (swapchain->source) {
            ps_source_retire(swapchain->source);
            ps_source_poll(swapchain->source, UINT64_MAX);
            swapchain->source->ops->destroy(swapchain->source);
            ps_clocks_maintain(&track->clocks, true);
        }
        track->source = NULL;
        pthread_mutex_unlock(&track->lock);
        if (track->gpu)
            ps_gpu_count_swapchain(track->gpu, -1);
        ps_worker_close(track);
    }
    ps_spare_free(&spare, swapchain);
}

static void describe(struct ps_swapchain *swapchain, const VkSwapchainCreateInfoKHR *app_info)
{
    const struct ps_device *device = swapchain->setup.device;
    struct ps_swapchain_facts *facts = &swapchain->track->facts;
    facts->window_system = ps_window_system(swapchain->setup.surface);
    facts->gpu_reason = device->gpu_reason;
    memcpy(facts->gpu, device->gpu_name, PS_NAME_SIZE);
    memcpy(facts->driver, device->driver_name, PS_NAME_SIZE);
    facts->width = app_info->imageExtent.width;
    facts->height = app_info->imageExtent.height;
    facts->present_mode = swapchain->setup.mode;
    facts->app_present_mode = app_info->presentMode;
    device->vk.GetSwapchainImagesKHR(device->handle, swapchain->handle, &facts->image_count, NULL);
}

static void remember(const struct ps_swapchain_setup *setup,
                     const VkSwapchainCreateInfoKHR *app_info, VkSwapchainKHR handle,
                     int64_t begin_ns)
{
    struct ps_device *device = setup->device;
    struct ps_swapchain *swapchain = ps_spare_alloc(&spare);
    struct ps_track *track = swapchain ? ps_track_create(device->stalls != NULL) : NULL;
    if (!track || !ps_map_add(&device->swapchains, (uint64_t)handle, swapchain)) {
        ps_warn_out_of_memory();
        if (track)
            ps_track_destroy(track);
        ps_spare_free(&spare, swapchain);
        return;
    }

    swapchain->handle = handle;
    swapchain->setup = *setup;
    swapchain->mode = setup->mode;
    swapchain->track = track;
    track->clocks.calibrator = &device->calibrator;
    track->clocks.swapchain = handle;
    describe(swapchain, app_info);
    ps_source_select(swapchain);
    ps_clocks_maintain(&track->clocks, true);
    swapchain->paced = ps_pacer_init(&swapchain->pacer);
    track->patience_ns = PATIENCE_NS + 8 * (int64_t)swapchain->pacer.grid.period_ns;
    if (device->gpu) {
        track->gpu = ps_gpu_retain(device->gpu);
        ps_gpu_count_swapchain(device->gpu, 1);
    }
    if (device->stalls)
        ps_stalls_collect(device->stalls, &swapchain->stalls, &(struct ps_stalls){0});
    track->facts.create_begin_ns = begin_ns;
    track->facts.create_end_ns = ps_now();
    ps_worker_adopt(track, &device->instance->names);
}

/* Returns whether the request differs from the app's. */
static bool plan(struct creation *creation, struct ps_device *device,
                 VkSwapchainCreateInfoKHR *info)
{
    struct ps_swapchain_setup *setup = &creation->setup;
    setup->device = device;
    setup->surface = ps_map_find(&device->instance->surfaces, (uint64_t)info->surface);
    setup->offer = ps_surface_query(device, info->surface);
    setup->flags = info->flags;
    setup->fault = device->can.fault;

    struct ps_chain chain = ps_chain_begin(info, creation->storage, sizeof(creation->storage));
    setup->mode_is_ours = ps_mode_override_swapchain(device, &chain);
    setup->mode = info->presentMode;
    setup->flags |= ps_source_flags(setup);

    bool changed = setup->mode_is_ours || setup->flags != info->flags;
    info->flags = setup->flags;
    return changed;
}

static bool may_be_our_fault(VkResult result)
{
    return result < 0 && result != VK_ERROR_DEVICE_LOST && result != VK_ERROR_SURFACE_LOST_KHR &&
           result != VK_ERROR_NATIVE_WINDOW_IN_USE_KHR && result != VK_ERROR_OUT_OF_DATE_KHR;
}

static VkResult call_driver(const struct ps_device *device, bool shared, uint32_t count,
                            const VkSwapchainCreateInfoKHR *infos,
                            const VkAllocationCallbacks *allocator, VkSwapchainKHR *handles)
{
    return shared ? device->vk.CreateSharedSwapchainsKHR(device->handle, count, infos, allocator,
                                                         handles)
                  : device->vk.CreateSwapchainKHR(device->handle, infos, allocator, handles);
}

static VkResult create(struct ps_device *device, bool shared, uint32_t count,
                       const VkSwapchainCreateInfoKHR *app_infos,
                       const VkAllocationCallbacks *allocator, VkSwapchainKHR *handles)
{
    if (device->generation != ps_worker_generation())
        return call_driver(device, shared, count, app_infos, allocator, handles);

    int64_t begin_ns = ps_now();
    struct creation *creations = alloca(count * sizeof(*creations));
    VkSwapchainCreateInfoKHR *infos = alloca(2 * count * sizeof(*infos));
    /* The app may keep `oldSwapchain` and the new handle in one place. */
    VkSwapchainCreateInfoKHR *originals = memcpy(infos + count, app_infos, count * sizeof(*infos));
    bool changed = false;
    for (uint32_t i = 0; i < count; i++) {
        infos[i] = originals[i];
        creations[i].setup.has_allocator = allocator || device->has_allocator;
        creations[i].old = ps_swapchain_of(device, infos[i].oldSwapchain);
        changed |= plan(&creations[i], device, &infos[i]);
        set_parked(creations[i].old, true);
    }

    VkResult result = call_driver(device, shared, count, infos, allocator, handles);
    if (changed && may_be_our_fault(result)) {
        for (uint32_t i = 0; i < count; i++) {
            struct ps_swapchain_setup *setup = &creations[i].setup;
            setup->fault = "creating the swapchain with the layer's additions failed";
            setup->flags = originals[i].flags;
            setup->mode = originals[i].presentMode;
            setup->mode_is_ours = false;
            originals[i].oldSwapchain = VK_NULL_HANDLE; /* the failed call has retired it */
        }
        result = call_driver(device, shared, count, originals, allocator, handles);
    }

    for (uint32_t i = 0; i < count; i++) {
        set_parked(creations[i].old, false);
        if (result == VK_SUCCESS)
            remember(&creations[i].setup, &originals[i], handles[i], begin_ns);
    }
    return result;
}

VkResult VKAPI_CALL ps_CreateSwapchainKHR(VkDevice device, const VkSwapchainCreateInfoKHR *info,
                                          const VkAllocationCallbacks *allocator,
                                          VkSwapchainKHR *handle)
{
    return create(ps_device_of(device), false, 1, info, allocator, handle);
}

VkResult VKAPI_CALL ps_CreateSharedSwapchainsKHR(VkDevice device, uint32_t count,
                                                 const VkSwapchainCreateInfoKHR *infos,
                                                 const VkAllocationCallbacks *allocator,
                                                 VkSwapchainKHR *handles)
{
    return create(ps_device_of(device), true, count, infos, allocator, handles);
}

void VKAPI_CALL ps_DestroySwapchainKHR(VkDevice device, VkSwapchainKHR handle,
                                       const VkAllocationCallbacks *allocator)
{
    struct ps_device *record = ps_device_of(device);
    struct ps_swapchain *swapchain = ps_map_remove(&record->swapchains, (uint64_t)handle);
    if (swapchain)
        ps_swapchain_forget(swapchain);
    record->vk.DestroySwapchainKHR(device, handle, allocator);
}
