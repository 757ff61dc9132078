#include "hooks/present.h"

#include "base/hot.h"
#include "core/visibility.h"
#include "driver/words.h"
#include "hooks/present_chain.h"
#include "sources/source.h"

#include <alloca.h>
#include <string.h>
#include <vulkan_tables.h>

/* About how many cache lines of each a frame touches, from its start. See base/hot.h. */
#define RUNTIME_LINES 8
#define SOURCE_LINES 10
#define SWAPCHAIN_LINES PS_LINES(offsetof(struct ps_swapchain, acquires[4]))
#define TRACK_LINES PS_LINES(offsetof(struct ps_track, tail))

/* A set of addons has a bit for each index. */
#define EACH_ADDON(i, set)                                                                         \
    for (unsigned rest = (set), i; rest && (i = (unsigned)__builtin_ctz(rest), true);              \
         rest &= rest - 1)

static PS_INLINE void fetch_ahead(const struct ps_swapchain *swapchain)
{
    PS_PREFETCH(swapchain, SWAPCHAIN_LINES);
    PS_PREFETCH(swapchain->track, TRACK_LINES);
    if (swapchain->source)
        PS_PREFETCH(swapchain->source, SOURCE_LINES);
}

static PS_INLINE int64_t begin_acquire(struct ps_device *device, VkSwapchainKHR handle)
{
    PS_PREFETCH(&device->vk.AcquireNextImageKHR, 1);
    int64_t begin_ns = ps_now();
    PS_PREFETCH(ps_swapchain_of(device, handle), SWAPCHAIN_LINES);
    ps_set_in_call(true);
    return begin_ns;
}

PS_ASIDE static void note_first_acquire(struct ps_swapchain *swapchain)
{
    const struct ps_device *device = swapchain->setup.device;
    for (unsigned i = 0; i < device->addon_count; i++) {
        if (swapchain->states[i] && device->addons[i].feature->first_acquire)
            device->addons[i].feature->first_acquire(swapchain->states[i]);
    }
    swapchain->has_acquired = true;
}

static void note_acquire(struct ps_device *device, VkSwapchainKHR handle, VkResult result,
                         const uint32_t *image, int64_t begin_ns)
{
    int64_t end_ns = ps_now();
    ps_set_in_call(false);
    struct ps_swapchain *swapchain = ps_swapchain_of(device, handle);
    if (PS_RARELY(swapchain && (result < 0 || result == VK_SUBOPTIMAL_KHR))) {
        swapchain->is_outdated = true;
        ps_check_for_loss(device, result);
    }
    if (!swapchain || (result != VK_SUCCESS && result != VK_SUBOPTIMAL_KHR) ||
        *image >= PS_MOST_IMAGES)
        return;
    swapchain->acquires[*image] = (struct ps_span){begin_ns, end_ns};
    if (PS_RARELY(!swapchain->has_acquired))
        note_first_acquire(swapchain);
}

PS_HOT VkResult VKAPI_CALL ps_AcquireNextImageKHR(VkDevice device, VkSwapchainKHR swapchain,
                                                  uint64_t timeout, VkSemaphore semaphore,
                                                  VkFence fence, uint32_t *image)
{
    struct ps_device *record = ps_device_of(device);
    int64_t begin_ns = begin_acquire(record, swapchain);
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
    int64_t begin_ns = begin_acquire(record, info->swapchain);
    VkResult result = record->vk.AcquireNextImage2KHR(device, info, image);
    note_acquire(record, info->swapchain, result, image, begin_ns);
    return result;
}

/* Lets the window's next swapchain name this one as the one that it replaces. */
PS_ASIDE static void enter_capture(struct ps_swapchain *swapchain, uint32_t capture)
{
    struct ps_swapchain_facts *facts = &swapchain->track->stream.facts;
    swapchain->capture = capture;
    if (!swapchain->setup.surface)
        return;
    uint64_t before =
        atomic_exchange(&swapchain->setup.surface->last_presented, PS_PAIR(capture, facts->number));
    if (swapchain->presents == 0) {
        facts->replaces = PS_PAIR_LOW(before);
        facts->replaced_in_capture = PS_PAIR_HIGH(before);
    }
}

static void open_frame(struct ps_present *present, uint32_t capture)
{
    uint32_t image = present->image;
    struct ps_swapchain *swapchain = present->swapchain;
    if (PS_RARELY(swapchain->presents == 0 || swapchain->capture != capture))
        enter_capture(swapchain, capture);
    present->frame.number = swapchain->presents++;
    present->frame.capture = capture;
    present->frame.present.begin_ns = present->call->begin_ns;
    if (image < PS_MOST_IMAGES) {
        present->frame.acquire = swapchain->acquires[image];
        swapchain->acquires[image] = (struct ps_span){0};
    }
    if (capture || present->call->wants_tickets ||
        ps_measures_always(swapchain->setup.device->runtime, present->settings))
        present->ticket = ps_track_take_ticket(swapchain->track, capture);
}

PS_ASIDE static void wake_all(struct ps_device *device)
{
    unsigned all = (1u << device->addon_count) - 1;
    if (atomic_load(&device->awake) != all)
        atomic_store(&device->awake, all);
}

/* Returns the set of addons that take part in the call. */
static unsigned begin_call(struct ps_present_call *call, unsigned awake)
{
    unsigned party = awake;
    EACH_ADDON (i, awake) {
        const struct ps_addon *addon = &call->device->addons[i];
        if (addon->begin_call && !addon->begin_call(addon->state, call))
            party &= ~(1u << i);
    }
    return party;
}

static void end_call(struct ps_present_call *call, unsigned party)
{
    EACH_ADDON (i, party) {
        const struct ps_addon *addon = &call->device->addons[i];
        if (addon->end_call)
            addon->end_call(addon->state, call);
    }
}

static void prepare_frame(struct ps_present *present, unsigned party)
{
    struct ps_swapchain *swapchain = present->swapchain;
    present->frame.mode =
        swapchain->setup.mode_is_hidden ? PS_MODE_UNKNOWN : ps_present_mode_of(swapchain->mode);
    EACH_ADDON (i, party) {
        const struct ps_addon *addon = &present->call->device->addons[i];
        void *state = swapchain->states[i];
        if (state && addon->before_present)
            addon->before_present(state, present);
    }
    if (swapchain->source)
        swapchain->source->before_present(swapchain->source, present);
}

PS_ASIDE static void note_result(struct ps_frame *frame, VkResult result)
{
    frame->result = vulkan_result_name(result);
    frame->submission = result == VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT ? PS_SUBMISSION_REFUSED
                        : result < 0                                     ? PS_SUBMISSION_FAILED
                                                                         : PS_SUBMITTED;
}

static void close_frame(struct ps_present *present, unsigned party)
{
    struct ps_swapchain *swapchain = present->swapchain;
    struct ps_device *device = swapchain->setup.device;
    if (PS_RARELY(present->result != VK_SUCCESS))
        note_result(&present->frame, ps_check_for_loss(device, present->result));
    EACH_ADDON (i, party) {
        const struct ps_addon *addon = &device->addons[i];
        void *state = swapchain->states[i];
        if (state && addon->after_present)
            addon->after_present(state, present);
    }
    if (present->ticket)
        ps_track_push_frame(swapchain->track, &present->frame, present->stalls);
    /* The present after one with a ticket may have brought its report. */
    if (present->ticket || swapchain->had_ticket || present->frame.capture)
        ps_worker_nudge(&device->runtime->worker);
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
    return present->result == VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT && present->edited &&
           !(present->app_timing && present->app_timing->presentStageQueries);
}

/* Hands each present its result, and returns the call's. */
static VkResult settle(struct ps_present_call *call, uint32_t count, VkResult result)
{
    int64_t end_ns = ps_now();
    VkResult *results = call->info.pResults, worst = VK_SUCCESS;
    /* A call that fails as a whole need not fill in the array. */
    bool itemised = count > 1 && severity(result) < severity(VK_ERROR_DEVICE_LOST);
    bool repeated = false;

    for (uint32_t i = 0; i < count; i++) {
        struct ps_present *present = &call->presents[i];
        struct ps_source *source = present->swapchain ? present->swapchain->source : NULL;
        present->result = itemised ? results[i] : result;
        present->frame.present.end_ns = end_ns;
        if (source)
            source->after_present(source, present);
        if (PS_RARELY(is_full_through_us(present))) {
            present->result = ps_present_again(call, i);
            present->frame.present.end_ns = ps_now();
            if (ps_has_driver_target(present))
                present->frame.target_kind = PS_TARGET_NONE;
            repeated = true;
            if (results)
                results[i] = present->result;
        }
        if (severity(present->result) > severity(worst))
            worst = present->result;
    }
    return repeated ? worst : result;
}

static PS_INLINE VkResult present_all(VkQueue queue, const VkPresentInfoKHR *app_info,
                                      uint32_t count)
{
    int64_t begin_ns = ps_now();
    struct ps_device *device = ps_device_of(queue);
    struct ps_runtime *runtime = device->runtime;
    PS_PREFETCH(&device->vk.QueuePresentKHR, 1);
    PS_PREFETCH(&runtime->captures.running, RUNTIME_LINES);
    const struct ps_settings *settings = ps_settings_of(runtime);
    if (PS_RARELY(settings != device->first_settings))
        wake_all(device);
    unsigned awake = atomic_load(&device->awake);
    if (PS_RARELY(count == 0 || runtime->is_inherited))
        return device->vk.QueuePresentKHR(queue, app_info);

    /* It is large, so each member is set by its user. */
    struct ps_present_call call;
    call.device = device;
    call.settings = settings;
    call.queue = queue;
    call.app_info = app_info;
    call.begin_ns = begin_ns;
    call.wants_tickets = false;
    struct ps_present *presents = call.presents = alloca(count * sizeof(*presents));
    call.timings = alloca(count * sizeof(*call.timings));
    call.googles = alloca(count * sizeof(*call.googles));
    call.ids = alloca(count * sizeof(*call.ids));
    call.modes = alloca(count * sizeof(*call.modes));
    call.info = *app_info;
    if (count > 1 && !app_info->pResults)
        call.info.pResults = memset(alloca(count * sizeof(VkResult)), 0, count * sizeof(VkResult));

    for (uint32_t i = 0; i < count; i++) {
        presents[i] =
            (struct ps_present){.swapchain = ps_swapchain_of(device, app_info->pSwapchains[i]),
                                .settings = call.settings,
                                .call = &call,
                                .queue = queue,
                                .image = app_info->pImageIndices[i]};
        if (presents[i].swapchain)
            fetch_ahead(presents[i].swapchain);
    }
    ps_set_in_call(true);
    unsigned party = begin_call(&call, awake);
    uint32_t capture = ps_capture_at(&runtime->captures, call.begin_ns);
    for (uint32_t i = 0; i < count; i++) {
        if (presents[i].swapchain)
            open_frame(&presents[i], capture);
    }
    ps_present_call_read(&call, count, app_info);
    for (uint32_t i = 0; i < count; i++) {
        if (presents[i].swapchain)
            prepare_frame(&presents[i], party);
    }
    ps_present_call_link(&call, count);

    call.result = settle(&call, count, device->vk.QueuePresentKHR(queue, &call.info));
    for (uint32_t i = 0; i < count; i++) {
        if (presents[i].swapchain)
            close_frame(&presents[i], party);
    }
    end_call(&call, party);
    ps_set_in_call(false);
    return call.result;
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
