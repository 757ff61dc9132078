#include "gpu/gpu.h"

#include "base/say.h"
#include "base/time.h"
#include "driver/present.h"

#include <stdlib.h>

/* Timestamps this far outside their possible range have wrapped, or are not the device's. */
#define TOLERANCE_NS PS_MS

/* A swapchain's state. */
struct frames {
    struct ps_gpu *gpu;
    struct ps_batch_range latest;
};

static unsigned fewest_timestamp_bits(const struct ps_device *device)
{
    unsigned fewest = 0;
    for (uint32_t i = 0; i < device->family_count; i++) {
        unsigned bits = device->families[i].timestampValidBits;
        if (bits && (!fewest || bits < fewest))
            fewest = bits;
    }
    return fewest;
}

static const char *obstacle(const struct ps_device *device, unsigned bits)
{
    if (device->added.fault)
        return device->added.fault;
    if (!bits || !(device->calibrator.ns_per_tick > 0))
        return "the device has no timestamp queries";
    if (!ps_can_calibrate(&device->calibrator, VK_TIME_DOMAIN_DEVICE_KHR))
        return "the driver cannot calibrate the device's clock";
    if (!device->can.reset_queries || !device->set_loader_data)
        return "VK_EXT_host_query_reset could not be enabled";
    return NULL;
}

static void *attach(struct ps_device *device)
{
    const struct ps_settings *settings = ps_settings_of(device->runtime);
    if (!ps_choice(settings, PS_SETTING_GPU))
        return NULL;
    struct ps_gpu *gpu = ps_new_state(sizeof(*gpu));
    if (!gpu)
        return NULL;
    atomic_store(&gpu->references, 1);
    atomic_store(&gpu->capturing, settings->value[PS_SETTING_DELAY] == 0);
    pthread_mutex_init(&gpu->submit_lock, NULL);
    pthread_mutex_init(&gpu->read_lock, NULL);

    unsigned bits = fewest_timestamp_bits(device);
    gpu->fault = obstacle(device, bits);
    if (gpu->fault && !ps_ran_out_of_memory())
        PS_WARN_ONCE("no GPU times: %s", gpu->fault);
    if (gpu->fault)
        return gpu;
    gpu->device = device;
    gpu->clock.name =
        (struct ps_clock_name){.reader = ps_calibrator_reader(&device->calibrator, VK_NULL_HANDLE),
                               .domain.kind = PS_DOMAIN_GPU_TICKS};
    ps_fit_init(&gpu->clock.fit, device->calibrator.ns_per_tick, bits);
    ps_clock_maintain(&gpu->clock, true, &gpu->calibration);
    ps_gpu_hook_submits(gpu, device);
    return gpu;
}

static void release(struct ps_gpu *gpu)
{
    if (atomic_fetch_sub(&gpu->references, 1) == 1) {
        pthread_mutex_destroy(&gpu->submit_lock);
        pthread_mutex_destroy(&gpu->read_lock);
        free(gpu);
    }
}

static void first_acquire(void *state)
{
    struct frames *frames = state;
    struct ps_gpu *gpu = frames->gpu;
    pthread_mutex_lock(&gpu->submit_lock);
    frames->latest.last_batch = gpu->batch_count;
    pthread_mutex_unlock(&gpu->submit_lock);
}

static uint64_t batch_that_signalled_locked(const struct ps_gpu *gpu, VkSemaphore semaphore)
{
    for (uint64_t age = 1; age <= PS_GPU_SIGNALS && age <= gpu->signal_count; age++) {
        if (gpu->signals[(gpu->signal_count - age) % PS_GPU_SIGNALS].semaphore == semaphore)
            return gpu->signals[(gpu->signal_count - age) % PS_GPU_SIGNALS].batch;
    }
    return 0;
}

static void before_present(void *state, struct ps_present *present)
{
    struct frames *frames = state;
    struct ps_gpu *gpu = frames->gpu;
    struct ps_device *device = present->call->device;
    const VkPresentInfoKHR *info = present->call->app_info;
    const struct ps_gpu_queue *queue =
        ps_queue_state(device, ps_queue_of(device, present->queue), &ps_gpu_feature);
    uint64_t last = 0;
    pthread_mutex_lock(&gpu->submit_lock);
    for (uint32_t i = 0; i < info->waitSemaphoreCount; i++) {
        uint64_t batch = batch_that_signalled_locked(gpu, info->pWaitSemaphores[i]);
        last = batch > last ? batch : last;
    }
    if (!last)
        last = queue && queue->last_batch ? queue->last_batch : gpu->batch_count;
    pthread_mutex_unlock(&gpu->submit_lock);

    atomic_store(&gpu->capturing,
                 present->frame.capture || ps_measures_always(device->runtime, present->settings));
    present->frame.gpu = frames->latest =
        (struct ps_batch_range){last, frames->latest.last_batch, atomic_exchange(&gpu->untimed, 0)};
}

static void take_batch(void *context, const struct ps_timer *timer, const uint64_t *ticks)
{
    struct ps_gpu *gpu = context;
    struct ps_batch batch = {atomic_load(&timer->batch), timer->queue, timer->submitted_ns, {0}, 0};
    struct ps_span span = {0};
    int64_t begin_error_ns = 0, end_error_ns = 0;
    bool is_converted = ticks != NULL;
    if (ticks) {
        is_converted &= ps_fit_convert(&gpu->clock.fit, ticks[0], &span.begin_ns, &begin_error_ns);
        is_converted &= ps_fit_convert(&gpu->clock.fit, ticks[1], &span.end_ns, &end_error_ns);
    }
    if (is_converted && span.begin_ns <= span.end_ns &&
        span.begin_ns > batch.submitted_ns - TOLERANCE_NS &&
        span.end_ns < ps_now() + TOLERANCE_NS) {
        batch.span = span;
        batch.error_ns = (int32_t)ps_max(begin_error_ns, end_error_ns);
    }
    ps_timeline_add(&gpu->timeline, &batch);
}

static void read_locked(struct ps_gpu *gpu, bool is_last)
{
    int64_t now_ns = gpu->clock.wanted_ns = ps_now();
    ps_clock_maintain(&gpu->clock, is_last, &gpu->calibration);
    /* Each batch is converted once, so the first ones wait until the clock's rate is known. */
    if (!is_last && !gpu->clock.failing && !ps_fit_covers(&gpu->clock.fit, 0))
        return;
    for (int family = 0; family < PS_MOST_FAMILIES; family++)
        ps_timers_read(&gpu->timers[family], gpu->device, take_batch, gpu);
    gpu->read_through_ns = is_last ? INT64_MAX : now_ns;
}

static struct ps_calibration read_finished(struct ps_gpu *gpu)
{
    pthread_mutex_lock(&gpu->read_lock);
    if (gpu->device)
        read_locked(gpu, false);
    struct ps_calibration newest = gpu->calibration;
    pthread_mutex_unlock(&gpu->read_lock);
    return newest;
}

static bool find_work(struct ps_gpu *gpu, const struct ps_batch_range *range,
                      struct ps_gpu_work *work)
{
    pthread_mutex_lock(&gpu->read_lock);
    bool is_found = ps_timeline_frame(&gpu->timeline, range, work);
    bool is_final = (is_found && work->span.end_ns <= gpu->read_through_ns) || !gpu->device;
    pthread_mutex_unlock(&gpu->read_lock);
    return is_final;
}

/* Batches are timed only while the device has a swapchain. */
static void *attach_swapchain(void *state, struct ps_swapchain *swapchain,
                              const VkSwapchainCreateInfoKHR *app_info)
{
    (void)app_info;
    struct ps_gpu *gpu = state;
    swapchain->track->stream.facts.gpu_reason = gpu->fault;
    struct frames *frames = gpu->fault ? NULL : ps_new_state(sizeof(*frames));
    if (!frames)
        return NULL;
    frames->gpu = gpu;
    atomic_fetch_add(&gpu->references, 1);
    atomic_fetch_add(&gpu->swapchains, 1);
    swapchain->track->gpu_feed = (struct ps_gpu_feed){gpu, read_finished, find_work, release};
    return frames;
}

static void detach_swapchain(void *state)
{
    atomic_fetch_sub(&((struct frames *)state)->gpu->swapchains, 1);
}

/* Reads what is left, destroys our Vulkan objects and drops the device's reference. */
static void detach(void *state)
{
    struct ps_gpu *gpu = state;
    if (!gpu->fault) {
        pthread_mutex_lock(&gpu->read_lock);
        read_locked(gpu, true);
        for (int family = 0; family < PS_MOST_FAMILIES; family++)
            ps_timers_finish(&gpu->timers[family], gpu->device);
        gpu->device = NULL;
        pthread_mutex_unlock(&gpu->read_lock);
    }
    release(gpu);
}

const struct ps_feature ps_gpu_feature = {
    .attach = attach,
    .detach = detach,
    .queue_size = sizeof(struct ps_gpu_queue),
    .attach_swapchain = attach_swapchain,
    .detach_swapchain = detach_swapchain,
    .free_swapchain = free,
    .first_acquire = first_acquire,
    .before_present = before_present,
};
