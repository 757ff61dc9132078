#include "hooks/device.h"

#include "base/hot.h"
#include "base/memory.h"
#include "base/say.h"
#include "driver/chain.h"
#include "hooks/device_plan.h"
#include "hooks/present.h"
#include "hooks/swapchain.h"
#include "runtime/process.h"
#include "sources/display_timing.h"
#include "sources/present_timing.h"

extern const struct ps_feature ps_xwayland_feature, ps_markers_feature, ps_input_feature,
    ps_gpu_feature, ps_stalls_feature, ps_gate_feature, ps_image_feature, ps_added_usage_feature,
    ps_pipelines_feature, ps_pacing_feature, ps_monitor_feature, ps_generation_feature;

static const struct ps_feature *const features[] = {
    &ps_xwayland_feature, /* first, since the other annotators go by its times */
    &ps_markers_feature,     &ps_input_feature, &ps_gpu_feature,
    &ps_stalls_feature,      &ps_gate_feature, /* after the stalls, so that its holds do not count
                                                  as the app's waits */
    &ps_image_feature,                         /* after input, whose presses the watcher reads */
    &ps_added_usage_feature,                   /* after the feature that adds it */
    &ps_pacing_feature,     /* after the copies are submitted, since it may sleep */
    &ps_monitor_feature,    /* after pacing has settled when the present begins */
    &ps_pipelines_feature,  /* likewise */
    &ps_generation_feature, /* last, since it restates the frame's times and stalls */
};

_Static_assert(PS_COUNT(features) < PS_MOST_FEATURES, "an empty addon follows the last");

static VkLayerDeviceCreateInfo *find_loader_info(const VkDeviceCreateInfo *info,
                                                 VkLayerFunction function)
{
    VkLayerDeviceCreateInfo *node = (VkLayerDeviceCreateInfo *)info->pNext;
    while (node && (node->sType != VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO ||
                    node->function != function))
        node = (VkLayerDeviceCreateInfo *)node->pNext;
    return node;
}

static void describe_queues(struct ps_device *device, const VkDeviceCreateInfo *info)
{
    const struct ps_instance_calls *vk = &device->instance->vk;
    device->family_count = PS_COUNT(device->families);
    vk->GetPhysicalDeviceQueueFamilyProperties(device->physical, &device->family_count,
                                               device->families);
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        struct ps_queue queue = {.family = info->pQueueCreateInfos[i].queueFamilyIndex};
        device->has_coarse_family |= ps_timestamp_bits(device, &queue) < 32;
    }
}

static void prepare_calibrator(struct ps_device *device)
{
    const struct ps_instance_calls *vk = &device->instance->vk;
    struct ps_calibrator *calibrator = &device->calibrator;
    bool khr = device->can.calibrate_khr;
    if (!khr && !device->can.calibrate_ext)
        return;

    PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsKHR list =
        khr ? vk->GetPhysicalDeviceCalibrateableTimeDomainsKHR
            : vk->GetPhysicalDeviceCalibrateableTimeDomainsEXT;
    calibrator->device = device->handle;
    calibrator->get_timestamps =
        khr ? device->vk.GetCalibratedTimestampsKHR : device->vk.GetCalibratedTimestampsEXT;
    if (!list || !calibrator->get_timestamps)
        return;
    uint32_t count = PS_COUNT(calibrator->domains);
    if (list(device->physical, &count, calibrator->domains) >= 0)
        calibrator->domain_count = count;
}

static void hook_presenting(struct ps_device *device)
{
    PS_HOOK(device, GetDeviceQueue, ps_GetDeviceQueue);
    PS_HOOK(device, GetDeviceQueue2, ps_GetDeviceQueue2);
    PS_HOOK(device, CreateSwapchainKHR, ps_CreateSwapchainKHR);
    PS_HOOK(device, CreateSharedSwapchainsKHR, ps_CreateSharedSwapchainsKHR);
    PS_HOOK(device, DestroySwapchainKHR, ps_DestroySwapchainKHR);
    PS_HOOK(device, AcquireNextImageKHR, ps_AcquireNextImageKHR);
    PS_HOOK(device, AcquireNextImage2KHR, ps_AcquireNextImage2KHR);
    PS_HOOK(device, QueuePresentKHR, ps_QueuePresentKHR);
    if (device->app.timing) {
        PS_HOOK(device, SetSwapchainPresentTimingQueueSizeEXT,
                ps_SetSwapchainPresentTimingQueueSizeEXT);
        PS_HOOK(device, GetPastPresentationTimingEXT, ps_GetPastPresentationTimingEXT);
    }
    if (device->app.display_timing)
        PS_HOOK(device, GetPastPresentationTimingGOOGLE, ps_GetPastPresentationTimingGOOGLE);
}

/* Beneath every feature's hook, so these go straight to the driver. */
#define DEFINE_WATCHED_SUBMIT(name, Batch)                                                         \
    PS_HOT static VkResult VKAPI_CALL watched_##name(VkQueue queue, uint32_t count,                \
                                                     const Batch *batches, VkFence fence)          \
    {                                                                                              \
        struct ps_device *device = ps_device_of(queue);                                            \
        return ps_check_for_loss(device, device->vk.name(queue, count, batches, fence));           \
    }
DEFINE_WATCHED_SUBMIT(QueueSubmit, VkSubmitInfo)
DEFINE_WATCHED_SUBMIT(QueueSubmit2, VkSubmitInfo2)
DEFINE_WATCHED_SUBMIT(QueueSubmit2KHR, VkSubmitInfo2)

/* An app that hears from a submit that its device is lost may exit with no further call. */
static void watch_submits(struct ps_device *device)
{
    PS_HOOK(device, QueueSubmit, watched_QueueSubmit);
    PS_HOOK(device, QueueSubmit2, watched_QueueSubmit2);
    PS_HOOK(device, QueueSubmit2KHR, watched_QueueSubmit2KHR);
}

static void attach_features(struct ps_device *device)
{
    device->first_settings = ps_settings_of(device->runtime);
    for (size_t i = 0; i < PS_COUNT(features); i++) {
        const struct ps_feature *feature = features[i];
        void *state = feature->attach(device);
        if (!state)
            continue;
        device->addons[device->addon_count++] = (struct ps_addon){
            .feature = feature,
            .state = state,
            .queue_offset = device->queue_words,
            .begin_call = feature->begin_call,
            .end_call = feature->end_call,
            .before_present = feature->before_present,
            .after_present = feature->after_present,
        };
        if (!feature->starts_asleep)
            ps_wake(device, feature);
        device->queue_words += (feature->queue_size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    }
}

static bool has_imageless_framebuffers(const VkDeviceCreateInfo *info)
{
    const VkPhysicalDeviceVulkan12Features *core =
        ps_chain_find(info, PS_FEATURES(VULKAN_1_2_FEATURES));
    const VkPhysicalDeviceImagelessFramebufferFeatures *alone =
        ps_chain_find(info, PS_FEATURES(IMAGELESS_FRAMEBUFFER_FEATURES));
    return (core && core->imagelessFramebuffer) || (alone && alone->imagelessFramebuffer);
}

static void prepare(struct ps_device *device, const VkDeviceCreateInfo *info)
{
    const VkLayerDeviceCreateInfo *callback = find_loader_info(info, VK_LOADER_DATA_CALLBACK);
    device->set_loader_data = callback ? callback->u.pfnSetDeviceLoaderData : NULL;
    device->has_imageless_framebuffers = has_imageless_framebuffers(info);
    describe_queues(device, info);
    prepare_calibrator(device);
    ps_say(PS_DEBUG, "new device: %s, with driver %s", device->gpu_name, device->driver_name);
    ps_hide_added_calls(device);
    hook_presenting(device);
    if (device->runtime->recorder.keep_ns)
        watch_submits(device);
    attach_features(device);
}

static bool create_with_additions(struct ps_device *device, PFN_vkCreateDevice create,
                                  const VkDeviceCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    struct ps_device_plan plan;
    bool created = false;
    if (ps_device_plan_init(&plan, device, info))
        created = create(device->physical, &plan.info, allocator, handle) == VK_SUCCESS;
    ps_device_plan_finish(&plan);

    device->can = plan.can;
    device->added = plan.added;
    if (!created && !plan.added.fault) {
        device->can = (struct ps_extensions){0};
        device->added =
            (struct ps_additions){.fault = "creating the device with the layer's additions failed"};
    }
    return created;
}

static void release(struct ps_device *device, const VkAllocationCallbacks *allocator)
{
    bool ours = device->runtime && !device->runtime->is_inherited;
    ps_map_finish(&device->swapchains, ps_swapchain_forget);
    for (unsigned i = 0; i < device->addon_count; i++) {
        const struct ps_addon *addon = &device->addons[i];
        if (ours && addon->feature->detach)
            addon->feature->detach(addon->state);
        if (addon->feature->free_device)
            addon->feature->free_device(addon->state);
    }
    if (ours)
        ps_runtime_rest_if_unused(device->runtime);

    device->vk.DestroyDevice(device->handle, allocator);
    ps_map_finish(&device->queues, free);
    free(device);
}

VkResult VKAPI_CALL ps_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                    const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    struct ps_instance *instance = ps_instance_of(physical);
    VkLayerDeviceCreateInfo *link = find_loader_info(info, VK_LAYER_LINK_INFO);
    if (!instance || !link)
        return VK_ERROR_INITIALIZATION_FAILED;
    const VkLayerDeviceLink *ours = link->u.pLayerInfo;
    PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)ours->pfnNextGetInstanceProcAddr(instance->handle, "vkCreateDevice");

    struct ps_device *device = ps_alloc_pages(sizeof(*device));
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    device->instance = instance;
    device->physical = physical;
    if (!instance->disabled)
        device->app = ps_app_extensions(info);
    if (device->app.swapchain)
        device->runtime = ps_process_runtime();
    device->has_allocator = allocator || instance->has_allocator;

    link->u.pLayerInfo = ours->pNext;
    bool created =
        device->runtime ? create_with_additions(device, create, info, allocator, handle) : false;
    link->u.pLayerInfo = ours->pNext;
    VkResult result = created ? VK_SUCCESS : create(physical, info, allocator, handle);
    if (result != VK_SUCCESS) {
        free(device);
        return result;
    }

    device->handle = *handle;
    ps_load_device_calls(&device->vk, *handle, ours->pfnNextGetDeviceProcAddr);
    device->hooked = device->vk;
    device->hooked.DestroyDevice = ps_DestroyDevice;
    if (!ps_map_add(&ps_devices, ps_dispatch_key(*handle), device)) {
        release(device, allocator);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    if (device->app.swapchain)
        prepare(device, info);
    return VK_SUCCESS;
}

void VKAPI_CALL ps_DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator)
{
    struct ps_device *device = handle ? ps_map_remove(&ps_devices, ps_dispatch_key(handle)) : NULL;
    if (device)
        release(device, allocator);
}

static void remember_queue(struct ps_device *device, VkQueue handle, uint32_t family)
{
    if (!handle || ps_queue_of(device, handle))
        return;
    struct ps_queue *queue =
        ps_alloc_lines(sizeof(*queue) + device->queue_words * sizeof(uint64_t));
    if (queue) {
        queue->family = family;
        if (ps_map_add(&device->queues, (uintptr_t)handle, queue))
            return;
    }
    ps_warn_out_of_memory();
    free(queue);
}

void VKAPI_CALL ps_GetDeviceQueue(VkDevice handle, uint32_t family, uint32_t index, VkQueue *queue)
{
    struct ps_device *device = ps_device_of(handle);
    device->vk.GetDeviceQueue(handle, family, index, queue);
    remember_queue(device, *queue, family);
}

void VKAPI_CALL ps_GetDeviceQueue2(VkDevice handle, const VkDeviceQueueInfo2 *info, VkQueue *queue)
{
    struct ps_device *device = ps_device_of(handle);
    device->vk.GetDeviceQueue2(handle, info, queue);
    remember_queue(device, *queue, info->queueFamilyIndex);
}
