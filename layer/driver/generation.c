/*
 * Tells lsfg-vk's frames from the app's, when it lies above us. Within the app's present it
 * acquires and presents each generated image, and only then presents the one that the app had
 * acquired. All of those presents are logged as beginning when the app's did, as nearly as we can
 * see that.
 */
#include "driver/present.h"

#include <pthread.h>
#include <stdlib.h>

struct generator {
    _Atomic pthread_t presenter;
    _Atomic int64_t wait_begin_ns, wait_end_ns; /* that thread's latest wait for a fence */
    PFN_vkWaitForFences next_wait;
};

/* The presents of one of the app's calls. It belongs to the presenting thread. */
struct burst {
    struct generator *generator;
    int64_t begin_ns; /* 0 between bursts */
    struct ps_stalls stalls;
};

extern const struct ps_feature ps_generation_feature;

static VkResult VKAPI_CALL wait_for_fences(VkDevice device, uint32_t count, const VkFence *fences,
                                           VkBool32 all, uint64_t timeout)
{
    struct generator *generator = ps_device_state(ps_device_of(device), &ps_generation_feature);
    int64_t begin_ns = ps_now();
    VkResult result = generator->next_wait(device, count, fences, all, timeout);
    if (pthread_equal(atomic_load(&generator->presenter), pthread_self())) {
        atomic_store(&generator->wait_begin_ns, begin_ns);
        atomic_store(&generator->wait_end_ns, ps_now());
    }
    return result;
}

static void *attach(struct ps_device *device)
{
    struct generator *generator =
        device->quirks.generates_above ? ps_new_state(sizeof(*generator)) : NULL;
    if (generator && device->quirks.generator_waits_first) {
        generator->next_wait = device->hooked.WaitForFences;
        PS_HOOK(device, WaitForFences, wait_for_fences);
    }
    return generator;
}

static void *attach_swapchain(void *generator, struct ps_swapchain *swapchain,
                              const VkSwapchainCreateInfoKHR *app_info)
{
    (void)swapchain, (void)app_info;
    struct burst *burst = ps_new_state(sizeof(*burst));
    if (burst)
        burst->generator = generator;
    return burst;
}

/* When the newest image was acquired that is older than this one and still held, or 0. */
static int64_t overtaken_acquire_ns(const struct ps_present *present)
{
    int64_t newest_ns = 0;
    for (int image = 0; image < PS_MOST_IMAGES; image++) {
        int64_t end_ns = present->swapchain->acquires[image].end_ns;
        if (end_ns <= present->frame.acquire.begin_ns)
            newest_ns = ps_max(newest_ns, end_ns);
    }
    return newest_ns;
}

/* What the generator waited for lies within the app's present, so it is not counted before it too.
 */
static void begin_burst(struct burst *burst, struct ps_present *present, int64_t app_acquired_ns)
{
    int64_t wait_begin_ns = atomic_load(&burst->generator->wait_begin_ns);
    burst->begin_ns = present->frame.acquire.begin_ns;
    if (wait_begin_ns < app_acquired_ns || wait_begin_ns > burst->begin_ns)
        return;
    burst->begin_ns = wait_begin_ns;
    if (!present->stalls)
        return;
    burst->stalls = *present->stalls;
    present->stalls = &burst->stalls;
    struct ps_stall *sync = &burst->stalls.own[PS_STALL_SYNC];
    sync->count = ps_max(sync->count - 1, 0);
    sync->ns = ps_max(sync->ns - (atomic_load(&burst->generator->wait_end_ns) - wait_begin_ns), 0);
}

static void after_present(void *state, struct ps_present *present)
{
    struct burst *burst = state;
    struct ps_frame *frame = &present->frame;
    int64_t app_acquired_ns = overtaken_acquire_ns(present);
    frame->is_generated = app_acquired_ns != 0;
    if (frame->is_generated && !burst->begin_ns)
        begin_burst(burst, present, app_acquired_ns);
    atomic_store(&burst->generator->presenter, pthread_self());
    if (!burst->begin_ns)
        return;

    frame->present.begin_ns = burst->begin_ns;
    frame->held_ns -= frame->late_held_ns;
    frame->late_held_ns = 0;
    if (frame->is_generated)
        frame->acquire = (struct ps_span){0};
    if (!frame->is_generated || present->result < 0)
        burst->begin_ns = 0;
}

const struct ps_feature ps_generation_feature = {
    .attach = attach,
    .free_device = free,
    .attach_swapchain = attach_swapchain,
    .free_swapchain = free,
    .after_present = after_present,
};
