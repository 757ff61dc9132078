#include "sources/timing_queue.h"

#include "base/hot.h"
#include "base/say.h"

#include <stdlib.h>
#include <string.h>

#define USUAL_APP_RECORDS 64
#define LEAST_CAPACITY (PS_OWN_REQUESTS + 2 * USUAL_APP_RECORDS)
#define MOST_APP_RECORDS (1u << 20)

#define UNWRITTEN_KIND VK_TIME_DOMAIN_MAX_ENUM_KHR
#define UNWRITTEN_ID UINT64_MAX

static VkResult set_size(const struct ps_timing_queue *queue, uint64_t size)
{
    const struct ps_device *device = queue->swapchain->setup.device;
    return device->vk.SetSwapchainPresentTimingQueueSizeEXT(
        device->handle, queue->swapchain->handle, (uint32_t)size);
}

/* A field that the driver leaves alone must pass neither for a value nor for an older record's. */
static void blank_record(struct ps_timing_queue *queue, uint64_t index)
{
    VkPresentStageTimeEXT *times =
        (VkPresentStageTimeEXT *)(queue->records + queue->requests.capacity) +
        index * PS_VULKAN_STAGES;
    queue->records[index] = (VkPastPresentationTimingEXT){
        .sType = VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_EXT,
        .presentStageCount = PS_VULKAN_STAGES,
        .pPresentStages = memset(times, 0, PS_VULKAN_STAGES * sizeof(*times)),
        .timeDomain = UNWRITTEN_KIND,
        .timeDomainId = UNWRITTEN_ID,
    };
}

/* Left to the first read, which is usually the worker's, as it touches many pages. */
static void prepare_records(struct ps_timing_queue *queue)
{
    for (uint64_t i = 0; i < queue->requests.capacity; i++)
        blank_record(queue, i);
    queue->records_are_prepared = true;
}

void ps_timing_queue_list_domain(struct ps_timing_queue *queue, VkTimeDomainKHR kind, uint64_t id)
{
    uint32_t count = atomic_load(&queue->listed_count);
    for (uint32_t i = 0; i < count; i++) {
        if (queue->listed[i].kind == kind && queue->listed[i].id == id)
            return;
    }
    if (count < PS_MOST_LISTED_DOMAINS) {
        queue->listed[count] = (struct ps_listed_domain){kind, id};
        atomic_store(&queue->listed_count, count + 1);
    }
}

/* Arm's layer never writes a record's kind of domain. The list gives it, if only one entry fits. */
static void complete_domain(const struct ps_timing_queue *queue,
                            VkPastPresentationTimingEXT *record)
{
    bool has_kind = record->timeDomain != UNWRITTEN_KIND;
    bool has_id = record->timeDomainId != UNWRITTEN_ID;
    const struct ps_listed_domain *found = NULL;
    if (has_kind && has_id)
        return;
    for (uint32_t i = 0, count = atomic_load(&queue->listed_count); i < count; i++) {
        const struct ps_listed_domain *listed = &queue->listed[i];
        if ((has_kind && listed->kind != record->timeDomain) ||
            (has_id && listed->id != record->timeDomainId))
            continue;
        if (found)
            return;
        found = listed;
    }
    if (found) {
        record->timeDomain = found->kind;
        record->timeDomainId = found->id;
    }
}

static VkResult grow(struct ps_timing_queue *queue, uint64_t capacity)
{
    VkResult result = set_size(queue, capacity);
    if (result != VK_SUCCESS)
        return result;
    VkPastPresentationTimingEXT *records =
        malloc(capacity * (sizeof(*records) + PS_VULKAN_STAGES * sizeof(VkPresentStageTimeEXT)));
    bool is_resized = records ? ps_requests_resize(&queue->requests, capacity) : false;
    if (!is_resized) {
        free(records);
        ps_warn_out_of_memory();
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    free(queue->records);
    queue->records = records;
    queue->records_are_prepared = false;
    return VK_SUCCESS;
}

const char *ps_timing_queue_init(struct ps_timing_queue *queue,
                                 const struct ps_swapchain *swapchain)
{
    const struct ps_device *device = swapchain->setup.device;
    pthread_mutex_init(&queue->lock, NULL);
    queue->swapchain = swapchain;
    queue->requests.track = swapchain->track;
    queue->requests.offered_stages = swapchain->setup.offer.stages;
    queue->requests.zero_means_discarded =
        device->quirks.wayland_zero_is_discard && ps_is_wayland(swapchain->setup.surface);

    /* Room for the usual app is made now, so that its own call cannot fail through us. */
    bool has_room = ps_app_queue_resize(&queue->app, device->app.timing ? USUAL_APP_RECORDS : 0);
    queue->app.size = 0;
    VkResult result = has_room ? grow(queue, LEAST_CAPACITY) : VK_ERROR_OUT_OF_HOST_MEMORY;
    if (result == VK_SUCCESS)
        return NULL;
    set_size(queue, 0);
    return "there was no memory for its queue of results";
}

void ps_timing_queue_finish(struct ps_timing_queue *queue)
{
    ps_requests_finish(&queue->requests);
    pthread_mutex_destroy(&queue->lock);
    free(queue->records);
    free(queue->app.records);
}

static void offer_to_app(struct ps_timing_queue *queue)
{
    for (uint64_t head = atomic_load(&queue->requests.head); queue->offered_to_app < head;
         queue->offered_to_app++) {
        const struct ps_request *request = ps_request_at(&queue->requests, queue->offered_to_app);
        if (request->app_stages)
            ps_app_queue_add(&queue->app, queue->offered_to_app, request);
    }
}

static void publish(_Atomic uint64_t *counter, uint64_t value)
{
    if (atomic_load(counter) != value)
        atomic_store(counter, value);
}

static VkResult read_records(struct ps_timing_queue *queue, VkPastPresentationTimingFlagsEXT flags)
{
    const struct ps_device *device = queue->swapchain->setup.device;
    VkPastPresentationTimingInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_INFO_EXT,
        .flags = flags,
        .swapchain = queue->swapchain->handle,
    };
    VkPastPresentationTimingPropertiesEXT past = {
        .sType = VK_STRUCTURE_TYPE_PAST_PRESENTATION_TIMING_PROPERTIES_EXT,
        .presentationTimingCount = (uint32_t)queue->requests.capacity,
        .pPresentationTimings = queue->records,
    };
    if (!queue->records_are_prepared)
        prepare_records(queue);
    if (ps_requests_begin_read(&queue->requests))
        info.flags |= VK_PAST_PRESENTATION_TIMING_ALLOW_OUT_OF_ORDER_RESULTS_BIT_EXT;
    VkResult result = atomic_load(&queue->is_surface_lost)
                          ? VK_ERROR_SURFACE_LOST_KHR
                          : device->vk.GetPastPresentationTimingEXT(device->handle, &info, &past);
    if (result == VK_ERROR_SURFACE_LOST_KHR)
        atomic_store(&queue->is_surface_lost, true);

    offer_to_app(queue);
    for (uint32_t i = 0; result >= 0 && i < past.presentationTimingCount; i++) {
        VkPastPresentationTimingEXT *record = &queue->records[i];
        complete_domain(queue, record);
        ps_app_queue_update(&queue->app, ps_requests_take(&queue->requests, record), record);
        queue->last_domain = ps_domain_of(record->timeDomain, record->timeDomainId);
        blank_record(queue, i);
    }
    if (result >= 0) {
        publish(&queue->properties_counter, past.timingPropertiesCounter);
        publish(&queue->domains_counter, past.timeDomainsCounter);
    }
    return result;
}

VkResult ps_timing_queue_read_locked(struct ps_timing_queue *queue, uint64_t overdue_ticket)
{
    /* The complete records show whether partial ones are of any use. */
    VkResult result = read_records(queue, 0);
    if (result >= 0 && !queue->swapchain->setup.device->quirks.partial_records_crash &&
        (ps_app_queue_awaits(&queue->app) ||
         ps_requests_has_overdue(&queue->requests, overdue_ticket)))
        result = read_records(queue, VK_PAST_PRESENTATION_TIMING_ALLOW_PARTIAL_RESULTS_BIT_EXT);
    ps_requests_end_read(&queue->requests, overdue_ticket, ps_now());
    return result;
}

PS_ASIDE void ps_timing_queue_try_read(struct ps_timing_queue *queue)
{
    if (pthread_mutex_trylock(&queue->lock) == 0) {
        ps_timing_queue_read_locked(queue, 0);
        pthread_mutex_unlock(&queue->lock);
    }
}

/* Arm's layer forgets the finished records when the queue is resized. */
static void save_records(struct ps_timing_queue *queue)
{
    if (ps_requests_load(&queue->requests))
        ps_timing_queue_read_locked(queue, 0);
}

static VkResult set_app_size_locked(struct ps_timing_queue *queue, uint32_t size,
                                    uint64_t app_requests)
{
    if (size < app_requests - atomic_load(&queue->app_freed))
        return VK_NOT_READY;
    if (size > MOST_APP_RECORDS)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    uint64_t capacity = queue->requests.capacity;
    while (capacity < PS_OWN_REQUESTS + 2 * (uint64_t)size)
        capacity *= 2;
    if (capacity > queue->requests.capacity)
        save_records(queue);
    VkResult result = capacity > queue->requests.capacity ? grow(queue, capacity) : VK_SUCCESS;
    if (result != VK_SUCCESS)
        return result;
    return ps_app_queue_resize(&queue->app, size) ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

VkResult ps_timing_queue_set_app_size(struct ps_timing_queue *queue, uint32_t size,
                                      uint64_t app_requests)
{
    pthread_mutex_lock(&queue->lock);
    VkResult result = set_app_size_locked(queue, size, app_requests);
    pthread_mutex_unlock(&queue->lock);
    return result;
}

VkResult ps_timing_queue_read_for_app(struct ps_timing_queue *queue,
                                      VkPastPresentationTimingFlagsEXT flags,
                                      VkPastPresentationTimingPropertiesEXT *out)
{
    pthread_mutex_lock(&queue->lock);
    VkResult result = ps_timing_queue_read_locked(queue, 0);
    if (result >= 0) {
        uint32_t before = queue->app.count;
        result = ps_app_queue_read(&queue->app, flags, out);
        atomic_fetch_add(&queue->app_freed, before - queue->app.count);
        out->timingPropertiesCounter = atomic_load(&queue->properties_counter);
        out->timeDomainsCounter = atomic_load(&queue->domains_counter);
    }
    pthread_mutex_unlock(&queue->lock);
    return result;
}

PS_ASIDE void ps_timing_queue_fail_newest(struct ps_timing_queue *queue, enum ps_request_fate fate)
{
    uint64_t position = atomic_load(&queue->requests.head) - 1;
    struct ps_request *request = ps_request_at(&queue->requests, position);
    if (fate == PS_REQUEST_VOID && request->app_stages) {
        pthread_mutex_lock(&queue->lock);
        offer_to_app(queue);
        atomic_fetch_add(&queue->app_freed, ps_app_queue_remove(&queue->app, position));
        pthread_mutex_unlock(&queue->lock);
    }
    atomic_store(&request->fate, fate);
}

PS_ASIDE void ps_timing_queue_choke(struct ps_timing_queue *queue)
{
    /* The lock is kept, since a read would free a slot. The least size accepted is the load. */
    pthread_mutex_lock(&queue->lock);
    save_records(queue);
    for (uint64_t least = 0, accepted = queue->requests.capacity; least < accepted;) {
        uint64_t size = (least + accepted) / 2;
        if (set_size(queue, size) == VK_SUCCESS)
            accepted = size;
        else
            least = size + 1;
    }
}

PS_ASIDE void ps_timing_queue_unchoke(struct ps_timing_queue *queue)
{
    save_records(queue);
    set_size(queue, queue->requests.capacity);
    pthread_mutex_unlock(&queue->lock);
}
