#include "hooks/swapchain.h"

#include "base/say.h"
#include "control/server.h"
#include "core/visibility.h"
#include "driver/words.h"
#include "hooks/mode.h"
#include "runtime/process.h"
#include "sources/linger.h"
#include "sources/select.h"

#include <alloca.h>
#include <stdlib.h>
#include <string.h>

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
    if (swapchain->setup.device->runtime->is_inherited)
        return;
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

    const struct ps_device *device = swapchain->setup.device;
    for (unsigned i = 0; i < device->addon_count; i++) {
        if (swapchain->states[i] && device->addons[i].feature->detach_swapchain)
            device->addons[i].feature->detach_swapchain(swapchain->states[i]);
    }
    ps_runtime_close(device->runtime, track);
}

static void free_record(struct ps_swapchain *swapchain)
{
    const struct ps_device *device = swapchain->setup.device;
    for (unsigned i = 0; i < device->addon_count; i++) {
        if (swapchain->states[i] && device->addons[i].feature->free_swapchain)
            device->addons[i].feature->free_swapchain(swapchain->states[i]);
    }
    free(swapchain);
}

void ps_swapchain_forget(void *record)
{
    close_track(record);
    free_record(record);
}

static void describe(struct ps_swapchain *swapchain, const VkSwapchainCreateInfoKHR *app_info)
{
    const struct ps_device *device = swapchain->setup.device;
    struct ps_swapchain_facts *facts = &swapchain->track->stream.facts;
    facts->window_system = ps_window_system(swapchain->setup.surface);
    memcpy(facts->gpu, device->gpu_name, PS_NAME_SIZE);
    memcpy(facts->driver, device->driver_name, PS_NAME_SIZE);
    facts->width = app_info->imageExtent.width;
    facts->height = app_info->imageExtent.height;
    facts->layers = device->instance->neighbours.names;
    facts->generates_unseen = device->quirks.generates_beneath;
    facts->present_mode = facts->app_present_mode = PS_MODE_UNKNOWN;
    if (!swapchain->setup.mode_is_hidden) {
        facts->present_mode = ps_present_mode_of(swapchain->setup.mode);
        facts->app_present_mode = ps_present_mode_of(app_info->presentMode);
    }
    device->vk.GetSwapchainImagesKHR(device->handle, swapchain->handle, &facts->image_count, NULL);
}

/* Returns NULL when out of memory. */
static struct ps_swapchain *add_record(struct ps_device *device, VkSwapchainKHR handle)
{
    struct ps_swapchain *swapchain = ps_alloc_lines(sizeof(*swapchain));
    struct ps_track *track = swapchain ? ps_track_create() : NULL;
    if (track) {
        swapchain->handle = handle;
        swapchain->track = track;
        if (ps_map_add(&device->swapchains, (uint64_t)handle, swapchain))
            return swapchain;
        ps_track_destroy(track);
    }
    ps_warn_out_of_memory();
    free(swapchain);
    return NULL;
}

static void note_futile_settings(struct ps_swapchain *swapchain)
{
    const struct ps_settings *settings = swapchain->setup.settings;
    int source = ps_choice(settings, PS_SETTING_SOURCE);
    ps_swapchain_no_effect(swapchain, PS_SETTING_PRESENT_MODE, swapchain->setup.mode_fault);
    if (source != PS_SOURCE_AUTO && source != PS_SOURCE_NONE && !swapchain->source)
        ps_swapchain_no_effect(swapchain, PS_SETTING_SOURCE, "that source cannot time this window");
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
    note_futile_settings(swapchain);
    for (unsigned i = 0; i < device->addon_count; i++) {
        const struct ps_addon *addon = &device->addons[i];
        if (addon->feature->attach_swapchain)
            swapchain->states[i] =
                addon->feature->attach_swapchain(addon->state, swapchain, app_info);
    }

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
    setup->fault = device->added.fault;

    struct ps_chain chain = ps_chain_begin(info, creation->storage, sizeof(creation->storage));
    setup->mode_is_ours = ps_mode_override_swapchain(device, &chain, &setup->mode_fault);
    setup->mode = info->presentMode;
    setup->mode_is_hidden = ps_mode_hider(device) != NULL;
    setup->flags |= ps_source_flags(setup);
    setup->usage = info->imageUsage;
    for (unsigned i = 0; i < device->addon_count; i++) {
        if (device->addons[i].feature->plan_swapchain)
            device->addons[i].feature->plan_swapchain(setup, info);
    }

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
    ps_set_in_call(true);
    VkResult result = create(ps_device_of(device), false, 1, info, allocator, handle);
    ps_set_in_call(false);
    return result;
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
    ps_set_in_call(true);
    if (swapchain)
        close_track(swapchain);
    record->vk.DestroySwapchainKHR(device, handle, allocator);
    ps_set_in_call(false);
    if (swapchain)
        free_record(swapchain);
}
