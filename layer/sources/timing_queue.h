/*
 * The driver's queue of VK_EXT_present_timing results, which the layer owns on the app's behalf.
 * Any thread may read it; the rest is for the thread that has the swapchain.
 */
#ifndef PS_SOURCES_TIMING_QUEUE_H
#define PS_SOURCES_TIMING_QUEUE_H

#include "driver/swapchain.h"
#include "sources/timing_app_queue.h"

/* Our own requests stop here, which leaves the rest of the queue to the app's. */
#define PS_OWN_REQUESTS 896

#define PS_MOST_LISTED_DOMAINS 64

struct ps_timing_queue {
    struct ps_requests requests;

    alignas(PS_CACHE_LINE) pthread_mutex_t lock;
    const struct ps_swapchain *swapchain;
    VkPastPresentationTimingEXT *records; /* one for each slot: Mesa drops what does not fit */
    bool records_are_prepared;
    struct ps_app_queue app;
    uint64_t offered_to_app; /* requests before this position have their place in `app` */
    struct ps_domain last_domain;

    /* Written under the lock, read without. */
    alignas(PS_CACHE_LINE) _Atomic uint64_t properties_counter, domains_counter, app_freed;
    atomic_bool is_surface_lost; /* any thread. The driver is then asked no more */

    /* Every time domain that the swapchain has listed. An entry is constant once it is counted. */
    _Atomic uint32_t listed_count;
    struct ps_listed_domain {
        VkTimeDomainKHR kind;
        uint64_t id;
    } listed[PS_MOST_LISTED_DOMAINS];
};

/* Returns NULL or the reason for failing. Either way, ps_timing_queue_finish must follow. */
const char *ps_timing_queue_init(struct ps_timing_queue *queue,
                                 const struct ps_swapchain *swapchain);
void ps_timing_queue_finish(struct ps_timing_queue *queue);

void ps_timing_queue_list_domain(struct ps_timing_queue *queue, VkTimeDomainKHR kind, uint64_t id);

VkResult ps_timing_queue_read_locked(struct ps_timing_queue *queue, uint64_t overdue_ticket);

/* Reads it, unless another thread is doing so. */
void ps_timing_queue_try_read(struct ps_timing_queue *queue);

/* The app's two calls. `app_requests` counts those that it has made so far. */
VkResult ps_timing_queue_set_app_size(struct ps_timing_queue *queue, uint32_t size,
                                      uint64_t app_requests);
VkResult ps_timing_queue_read_for_app(struct ps_timing_queue *queue,
                                      VkPastPresentationTimingFlagsEXT flags,
                                      VkPastPresentationTimingPropertiesEXT *out);

/* The present of the newest request has failed. */
void ps_timing_queue_fail_newest(struct ps_timing_queue *queue, enum ps_request_fate fate);

/*
 * Drivers differ in what they do with semaphores, fences and ids when the queue is full. So when
 * the app's queue is, we shrink the real one for the length of the present, and the driver answers.
 */
void ps_timing_queue_choke(struct ps_timing_queue *queue);
void ps_timing_queue_unchoke(struct ps_timing_queue *queue);

#endif
