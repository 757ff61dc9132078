/*
 * The results queue as an app that uses VK_EXT_present_timing itself must see it. Reading a record
 * takes it from the driver, so we keep the app's share until it asks: its own presents, with its
 * own stages and targets. No Vulkan calls; one thread at a time.
 */
#ifndef PS_SOURCES_TIMING_APP_QUEUE_H
#define PS_SOURCES_TIMING_APP_QUEUE_H

#include "sources/timing_requests.h"

struct ps_app_record {
    uint64_t position; /* of its request */
    unsigned stages;
    VkPastPresentationTimingEXT result; /* without its array, which is `times` */
    VkPresentStageTimeEXT times[PS_VULKAN_STAGES];
};

struct ps_app_queue {
    struct ps_app_record *records; /* in order of presentation */
    uint32_t count, size, capacity;
};

/* The size must be at least `count`. Returns false, changing nothing, without memory. */
bool ps_app_queue_resize(struct ps_app_queue *queue, uint32_t size);

void ps_app_queue_add(struct ps_app_queue *queue, uint64_t position,
                      const struct ps_request *request);

/* For a present that turned out to take no slot. Returns whether it had a record. */
bool ps_app_queue_remove(struct ps_app_queue *queue, uint64_t position);

/* `position` is PS_NO_REQUEST when the request is forgotten; then the id decides. */
void ps_app_queue_update(struct ps_app_queue *queue, uint64_t position,
                         const VkPastPresentationTimingEXT *record);

/* Whether any of its records is incomplete. */
bool ps_app_queue_awaits(const struct ps_app_queue *queue);

/* Answers as vkGetPastPresentationTimingEXT does, but for the two counters. */
VkResult ps_app_queue_read(struct ps_app_queue *queue, VkPastPresentationTimingFlagsEXT flags,
                           VkPastPresentationTimingPropertiesEXT *out);

#endif
