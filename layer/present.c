#include "present.h"

#include "base/hot.h"
#include "base/time.h"
#include "gpu/gpu.h"
#include "present_chain.h"
#include "record/capture.h"
#include "record/worker.h"
#include "sources/source.h"

#include <alloca.h>

static void note_acquire(struct ps_device *device, VkSwapchainKHR handle, VkResult result,
                         const uint32_t *image, int64_t begin_ns)
{
    int64_t end_ns = ps_now();
    struct ps_swapchain *swapchain = ps_swapchain_of(device, handle);
    if (!swapchain || (result != VK_SUCCESS && result != VK_SUBOPTIMAL_KHR) ||
        *image >= PS_MOST_IMAGES)
        return;
    swapchain->acquires[*image] = (struct ps_span){begin_ns, end_ns};
    if (PS_RARELY(device->gpu && !swapchain->has_acquired))
        ps_gpu_start_frames(device->gpu, &swapchain->gpu);
    swapchain->has_acquired = true;
}

PS_HOT VkResult VKAPI_CALL ps_AcquireNextImageKHR(VkDevice device, VkSwapchainKHR swapchain,
                                                  uint64_t timeout, VkSemaphore semaphore,
                                                  VkFence fence, uint32_t *image)
{
    struct ps_device *record = ps_device_of(device);
    int64_t begin_ns = ps_now();
    VkResult result =
        record->vk.AcquireNextImageKHR(device, swapchain, timeout, semaphore, fence, image);
    note_acquire(record, swapchain, result, image, begin_ns);
    return result;
}

PS_HOT VkResult VKAPI_CALL ps_AcquireNextImage2KHR(VkDevice device,
                                                   const VkAcquireNextImageInfoKHR *info,
                                                   uint32_t *image)
{
    struct ps_device *record = ps_device_of(device);
    int64_t begin_ns = ps_now();
    VkResult result = record->vk.AcquireNextImage2KHR(device, info, image);
    note_acquire(record, info->swapchain, result, image, begin_ns);
    return result;
}

static void count_as_captured(struct ps_present *present)
{
    struct ps_swapchain *swapchain = present->swapchain;
    struct ps_track *track = swapchain->track;
    if (PS_RARELY(swapchain->captured == 0 && swapchain->setup.surface))
        track->facts.replaces =
            atomic_exchange(&swapchain->setup.surface->last_logged, track->facts.number);
    present->sequence = ++swapchain->captured;
    atomic_store_explicit(&track->captured, swapchain->captured, memory_order_release);
}

static void open_frame(struct ps_present *present, uint32_t image, int64_t begin_ns, bool captured)
{
    struct ps_swapchain *swapchain = present->swapchain;
    present->frame.number = swapchain->presents++;
    present->frame.present.begin_ns = begin_ns;
    if (image < PS_MOST_IMAGES) {
        present->frame.acquire = swapchain->acquires[image];
        swapchain->acquires[image] = (struct ps_span){0};
    }
    if (captured)
        count_as_captured(present);
    /* Pacing steers by what the display reports, so it needs that outside the capture too. */
    if (captured || swapchain->paced)
        present->ticket = ps_track_take_ticket(swapchain->track);
}

static void prepare_frame(struct ps_present *present, const VkPresentInfoKHR *info)
{
    struct ps_swapchain *swapchain = present->swapchain;
    struct ps_device *device = swapchain->setup.device;
    present->frame.mode = swapchain->mode;
    if (PS_RARELY(device->gpu))
        present->frame.gpu =
            ps_gpu_end_frame(device->gpu, &swapchain->gpu, ps_queue_of(device, present->queue),
                             info, present->sequence != 0);
    if (PS_RARELY(swapchain->paced))
        ps_pacer_plan(present);
    if (swapchain->source)
        swapchain->source->ops->before_present(swapchain->source, present);
}

static void close_frame(struct ps_present *present)
{
    struct ps_swapchain *swapchain = present->swapchain;
    struct ps_stall_ledger *ledger = swapchain->setup.device->stalls;
    struct ps_stalls stalls;
    if (PS_RARELY(ledger))
        ps_stalls_collect(ledger, &swapchain->stalls, &stalls);
    if (present->ticket)
        ps_track_push_frame(swapchain->track, present->sequence, &present->frame, &stalls);
    /* The first present past the capture wakes the worker too, for it to end the log. */
    if (present->ticket || swapchain->had_ticket)
        ps_worker_nudge();
    swapchain->had_ticket = present->ticket != 0;
}

/* The order in which the specification lets one swapchain's result stand for the call. */
static int severity(VkResult result)
{
    switch (result) {
    case VK_SUCCESS:
        return 0;
    case VK_SUBOPTIMAL_KHR:
        return 1;
    case VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT:
        return 2;
    case VK_ERROR_FULL_SCREEN_EXCLUSIVE_MODE_LOST_EXT:
        return 3;
    case VK_ERROR_OUT_OF_DATE_KHR:
        return 4;
    case VK_ERROR_SURFACE_LOST_KHR:
        return 5;
    default:
        return 6;
    }
}

static bool is_full_through_us(const struct ps_present *present)
{
    return present->frame.result == VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT && present->edited &&
           !(present->app_timing && present->app_timing->presentStageQueries);
}

/* Hands each present its result, and returns the call's. */
static VkResult settle(struct ps_present_call *call, uint32_t count, VkResult result)
{
    VkResult *results = call->info.pResults, worst = VK_SUCCESS;
    /* A call that fails as a whole need not fill in the array. */
    bool itemised = count > 1 && severity(result) < severity(VK_ERROR_DEVICE_LOST);
    bool repeated = false;

    for (uint32_t i = 0; i < count; i++) {
        struct ps_present *present = &call->presents[i];
        struct ps_source *source = present->swapchain ? present->swapchain->source : NULL;
        present->frame.result = itemised ? results[i] : result;
        if (source)
            source->ops->after_present(source, present);
        if (PS_RARELY(is_full_through_us(present))) {
            present->frame.result = ps_present_again(call, i);
            present->frame.target_ns = 0;
            repeated = true;
            if (results)
                results[i] = present->frame.result;
        }
        if (severity(present->frame.result) > severity(worst))
            worst = present->frame.result;
    }
    return repeated ? worst : result;
}

static PS_INLINE VkResult present_all(VkQueue queue, const VkPresentInfoKHR *app_info,
                                      uint32_t count)
{
    int64_t begin_ns = ps_now();
    struct ps_device *device = ps_device_of(queue);
    if (PS_RARELY(count == 0 || device->generation != ps_worker_generation()))
        return device->vk.QueuePresentKHR(queue, app_info);

    struct ps_present_call call;
    struct ps_present *presents = call.presents = alloca(count * sizeof(*presents));
    call.timings = alloca(count * sizeof(*call.timings));
    call.googles = alloca(count * sizeof(*call.googles));
    call.ids = alloca(count * sizeof(*call.ids));
    call.modes = alloca(count * sizeof(*call.modes));
    call.info = *app_info;
    if (count > 1 && !app_info->pResults)
        call.info.pResults = memset(alloca(count * sizeof(VkResult)), 0, count * sizeof(VkResult));

    bool captured = ps_capture_includes(begin_ns);
    for (uint32_t i = 0; i < count; i++) {
        presents[i] = (struct ps_present){
            .swapchain = ps_swapchain_of(device, app_info->pSwapchains[i]), .queue = queue};
        if (presents[i].swapchain)
            open_frame(&presents[i], app_info->pImageIndices[i], begin_ns, captured);
    }
    ps_present_call_read(&call, app_info);
    for (uint32_t i = 0; i < count; i++) {
        if (presents[i].swapchain)
            prepare_frame(&presents[i], app_info);
    }
    ps_present_call_link(&call);

    VkResult result = device->vk.QueuePresentKHR(queue, &call.info);
    int64_t end_ns = ps_now();
    result = settle(&call, count, result);

    bool paced = false;
    for (uint32_t i = 0; i < count; i++) {
        presents[i].frame.present.end_ns = end_ns;
        if (presents[i].swapchain) {
            close_frame(&presents[i]);
            paced |= presents[i].swapchain->paced;
        }
    }
    if (PS_RARELY(paced))
        ps_pacer_hold(presents, count);
    return result;
}

PS_ASIDE static VkResult present_several(VkQueue queue, const VkPresentInfoKHR *info)
{
    return present_all(queue, info, info->swapchainCount);
}

PS_HOT VkResult VKAPI_CALL ps_QueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *info)
{
    /* With the count known, the compiler leaves out this file's loops. */
    return PS_RARELY(info->swapchainCount != 1) ? present_several(queue, info)
                                                : present_all(queue, info, 1);
}
