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

/* A queue's state, under `submit_lock`. */
struct ps_gpu_queue {
    uint64_t last_batch; /* the newest that was timed */
};

struct ps_gpu {
    const char *fault; /* if set, why this device's work cannot be timed */
    struct ps_device_calls next;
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

extern const struct ps_feature ps_gpu_feature;

/* Hooks the calls that submit, to put a timer around each batch. */
void ps_gpu_hook_submits(struct ps_gpu *gpu, struct ps_device *device);

#endif
