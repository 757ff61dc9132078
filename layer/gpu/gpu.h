/*
 * PRESENTSCOPE_GPU: times a device's batches. The device and each of its tracks hold a reference,
 * since frames may reach the log after the device has gone. Any thread, unless noted.
 */
#ifndef PS_GPU_GPU_H
#define PS_GPU_GPU_H

#include "clock/clock.h"
#include "gpu/timeline.h"
#include "gpu/timers.h"

#include <pthread.h>

#define PS_GPU_SIGNALS 64

struct ps_gpu {
    atomic_uint references;
    atomic_int swapchains;
    atomic_bool capturing;
    atomic_uint untimed;

    /* Shared by the app's submitting and presenting threads, never by the worker. */
    pthread_mutex_t submit_lock;
    struct ps_timers timers[PS_MOST_FAMILIES];
    uint64_t batch_count;
    struct {
        VkSemaphore semaphore;
        uint64_t batch;
    } signals[PS_GPU_SIGNALS]; /* the latest semaphores signalled, and after which batch */
    uint64_t signal_count;

    /* The worker's, and the app's while it destroys the device. */
    pthread_mutex_t read_lock;
    const struct ps_device *device; /* NULL once closed */
    struct ps_clock clock;
    struct ps_calibration calibration;
    struct ps_timeline timeline;
    int64_t read_through_ns; /* every batch that ended before this has been read */
};

/* Returns NULL, or why this device's work cannot be timed. */
const char *ps_gpu_create(const struct ps_device *device, struct ps_gpu **created);

/* Reads what is left, destroys our Vulkan objects and drops the device's reference. */
void ps_gpu_close(struct ps_gpu *gpu);

/* Batches are timed only while the device has a swapchain. The feed is for that one's track. */
struct ps_gpu_feed ps_gpu_add_swapchain(struct ps_gpu *gpu);
void ps_gpu_drop_swapchain(struct ps_gpu *gpu);

/* At a swapchain's first acquire, and at each of its presents. `range` is the swapchain's. */
void ps_gpu_start_frames(struct ps_gpu *gpu, struct ps_batch_range *range);
struct ps_batch_range ps_gpu_end_frame(struct ps_gpu *gpu, struct ps_batch_range *range,
                                       const struct ps_queue *queue, const VkPresentInfoKHR *info,
                                       bool captured);

#endif
