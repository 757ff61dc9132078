/*
 * A queue family's timers. Each is a pair of timestamp queries with two pre-recorded command
 * buffers, one to go before a batch and one after. Submitting threads take them, one thread at a
 * time; the worker reads them and thereby frees them.
 */
#ifndef PS_GPU_TIMERS_H
#define PS_GPU_TIMERS_H

#include "driver/device.h"

#define PS_CHUNK_TIMERS 64
#define PS_MOST_CHUNKS 32

/* The `batch` of a timer whose submission is under way. */
#define PS_TIMER_TAKEN UINT64_MAX

struct ps_timer {
    VkCommandBuffer begin, end;
    _Atomic uint64_t batch; /* 0 while free; storing a number hands the timer to the worker */
    const struct ps_queue *queue;
    int64_t submitted_ns;
};

struct ps_timer_chunk {
    VkQueryPool queries;
    struct ps_timer timers[PS_CHUNK_TIMERS];
};

struct ps_timers {
    VkCommandPool commands;
    struct ps_timer_chunk *chunks[PS_MOST_CHUNKS];
    atomic_uint chunk_count;
    unsigned next;
    bool broken;
};

/* Returns NULL when all are in use and no more can be made. */
struct ps_timer *ps_timers_take(struct ps_timers *timers, const struct ps_device *device,
                                uint32_t family);

/* Calls `take` for each finished timer, with its two timestamps, or NULL if they are lost. */
typedef void ps_timer_sink(void *context, const struct ps_timer *timer, const uint64_t *ticks);
void ps_timers_read(struct ps_timers *timers, const struct ps_device *device, ps_timer_sink *take,
                    void *context);

/* The device must be idle. */
void ps_timers_finish(struct ps_timers *timers, const struct ps_device *device);

#endif
