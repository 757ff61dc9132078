#include "hooks/swapchain.h"

#include "base/say.h"
#include "control/server.h"
#include "driver/words.h"
#include "gpu/gpu.h"
#include "hooks/image.h"
#include "hooks/mode.h"
#include "input/input.h"
#include "pacing/pacer.h"
#include "runtime/process.h"
#include "sources/linger.h"
#include "sources/select.h"
#include "stalls/ledger.h"
#include "system/monitor.h"

#include <alloca.h>
#include <stdlib.h>
#include <string.h>

/* One allocation, so that a swapchain has all of these or none. */
struct parts {
    struct ps_swapchain swapchain;
    struct ps_stall_cursor stalls;
    struct ps_pacer pacer;
};

struct creation {
    struct ps_swapchain_setup setup;
    struct ps_swapchain *old;
    uint64_t storage[64];
};

/* No other thread may touch a swapchain while it is replaced. It can be drained afterwards. */
static void begin_replacing(struct ps_swapchain *old)
{
    ps_source_leave(old, false);
    pthread_mutex_lock(&old->track->lock);
    old->track->is_being_replaced = true;
    old->retired = true;
    if (old->source && old->source->ops->retire)
        old->source->ops->retire(old->source);
    pthread_mutex_unlock(&old->track->lock);
}

static void end_replacing(struct ps_swapchain *old)
{
    pthread_mutex_lock(&old->track->lock);
    old->track->is_being_replaced = false;
    pthread_mutex_unlock(&old->track->lock);
}

static void close_track(struct ps_swapchain *swapchain)
{
    struct ps_track *track = swapchain->track;
    const struct ps_source_feed *feed = &track->source_feed;
    ps_source_leave(swapchain, true);
    pthread_mutex_lock(&track->lock);
    if (feed->retire)
        feed->retire(feed->source);
    if (feed->poll)
        feed->poll(feed->source, UINT64_MAX);
    if (feed->source) {
        swapchain->source->ops->destroy(swapchain->source);
        ps_clocks_maintain(&track->clocks, true);
    }
    track->source_feed = (struct ps_source_feed){0};
    pthread_mutex_unlock(&track->lock);

    ps_input_detach(swapchain);
    if (track->gpu_feed.gpu)
        ps_gpu_drop_swapchain(track->gpu_feed.gpu);
    ps_runtime_close(swapchain->setup.device->runtime, track);
}

void ps_swapchain_forget(void *record)
{
    struct ps_swapchain *swapchain = record;
    ps_copier_destroy(ps_image_stop(swapchain));
    if (!swapchain->setup.device->runtime->is_inherited)
        close_track(swapchain);
    free(swapchain);
}

static void describe(struct ps_swapchain *swapchain, const VkSwapchainCreateInfoKHR *app_info)
{
    const struct ps_device *device = swapchain->setup.device;
    struct ps_swapchain_facts *facts = &swapchain->track->stream.facts;
    facts->window_system = ps_window_system(swapchain->setup.surface);
    facts->gpu_reason = device->gpu_reason;
    memcpy(facts->gpu, device->gpu_name, PS_NAME_SIZE);
    memcpy(facts->driver, device->driver_name, PS_NAME_SIZE);
    facts->width = app_info->imageExtent.width;
    facts->height = app_info->imageExtent.height;
    facts->present_mode = ps_present_mode_of(swapchain->setup.mode);
    facts->app_present_mode = ps_present_mode_of(app_info->presentMode);
    device->vk.GetSwapchainImagesKHR(device->handle, swapchain->handle, &facts->image_count, NULL);
}

/* Returns NULL when out of memory. */
static struct ps_swapchain *add_record(struct ps_device *device, VkSwapchainKHR handle)
{
    struct parts *parts = ps_alloc_lines(sizeof(*parts));
    struct ps_track *track = parts ? ps_track_create(device->stalls != NULL) : NULL;
    if (track) {
        parts->swapchain = (struct ps_swapchain){
            .handle = handle, .track = track, .pacer = &parts->pacer, .stalls = &parts->stalls};
        if (ps_map_add(&device->swapchains, (uint64_t)handle, &parts->swapchain))
            return &parts->swapchain;
        ps_track_destroy(track);
    }
    ps_warn_out_of_memory();
    free(parts);
    return NULL;
}

static void note_futile_settings(struct ps_swapchain *swapchain)
{
    const struct ps_settings *settings = swapchain->setup.settings;
    int source = ps_choice(settings, PS_SETTING_SOURCE);
    ps_swapchain_no_effect(swapchain, PS_SETTING_PRESENT_MODE, swapchain->setup.mode_fault);
    if (source != PS_SOURCE_AUTO && source != PS_SOURCE_NONE && !swapchain->source)
        ps_swapchain_no_effect(swapchain, PS_SETTING_SOURCE, "that source cannot time this window");
    if (ps_choice(settings, PS_SETTING_PACING) && settings->value[PS_SETTING_FPS] == 0)
        ps_swapchain_no_effect(swapchain, PS_SETTING_PACING, "no frame rate is set");
}

static void remember(const struct ps_swapchain_setup *setup,
                     const VkSwapchainCreateInfoKHR *app_info, VkSwapchainKHR handle,
                     int64_t begin_ns)
{
    struct ps_device *device = setup->device;
    struct ps_swapchain *swapchain = add_record(device, handle);
    if (!swapchain)
        return;

    struct ps_track *track = swapchain->track;
    swapchain->setup = *setup;
    swapchain->mode = setup->mode;
    track->clocks.reader = ps_calibrator_reader(&device->calibrator, handle);
    describe(swapchain, app_info);
    ps_source_select(swapchain);
    ps_clocks_maintain(&track->clocks, true);
    ps_pacer_init(swapchain);
    ps_input_attach(swapchain);
    note_futile_settings(swapchain);
    if (device->gpu)
        track->gpu_feed = ps_gpu_add_swapchain(device->gpu);
    if (device->stalls)
        ps_stalls_collect(device->stalls, swapchain->stalls, &(struct ps_stalls){0});
    ps_image_start(swapchain, app_info); /* its annotator comes last */

    if (device->monitor)
        ps_monitor_start(device->monitor, device->pci);

    struct ps_app_names names;
    ps_app_names_init(&names, device->instance->app_title, device->instance->engine);
    ps_process_handle_exit();
    ps_linger_handle_exit();
    track->stream.facts.create_begin_ns = begin_ns;
    track->stream.facts.create_end_ns = ps_now();
    ps_runtime_adopt(device->runtime, track, &names);
    ps_control_serve(device->runtime);
}

/* Returns whether the request differs from the app's. */
static bool plan(struct creation *creation, struct ps_device *device,
                 VkSwapchainCreateInfoKHR *info)
{
    struct ps_swapchain_setup *setup = &creation->setup;
    setup->device = device;
    setup->settings = ps_settings_of(device->runtime);
    setup->surface = ps_map_find(&device->instance->surfaces, (uint64_t)info->surface);
    setup->offer = ps_surface_query(device, info->surface);
    setup->flags = info->flags;
    setup->fault = device->can.fault;

    struct ps_chain chain = ps_chain_begin(info, creation->storage, sizeof(creation->storage));
    setup->mode_is_ours = ps_mode_override_swapchain(device, &chain, &setup->mode_fault);
    setup->mode = info->presentMode;
    setup->flags |= ps_source_flags(setup);
    setup->usage = ps_image_usage(setup, info);

    bool changed =
        setup->mode_is_ours || setup->flags != info->flags || setup->usage != info->imageUsage;
    info->imageUsage = setup->usage;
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
    if (device->runtime->is_inherited)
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
        if (creations[i].old)
            begin_replacing(creations[i].old);
    }

    VkResult result = call_driver(device, shared, count, infos, allocator, handles);
    if (changed && may_be_our_fault(result)) {
        for (uint32_t i = 0; i < count; i++) {
            struct ps_swapchain_setup *setup = &creations[i].setup;
            setup->fault = "creating the swapchain with the layer's additions failed";
            setup->flags = originals[i].flags;
            setup->usage = originals[i].imageUsage;
            setup->mode = originals[i].presentMode;
            setup->mode_fault = setup->mode_is_ours ? setup->fault : setup->mode_fault;
            setup->mode_is_ours = false;
            originals[i].oldSwapchain = VK_NULL_HANDLE; /* the failed call has retired it */
        }
        result = call_driver(device, shared, count, originals, allocator, handles);
    }

    for (uint32_t i = 0; i < count; i++) {
        if (creations[i].old)
            end_replacing(creations[i].old);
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
    struct ps_copier *copier = swapchain ? ps_image_stop(swapchain) : NULL;
    if (swapchain)
        ps_swapchain_forget(swapchain);
    record->vk.DestroySwapchainKHR(device, handle, allocator);
    ps_copier_destroy(copier);
}
