/*
 * The benchmark mode. Acquire and present submit nothing, signal nothing, check nothing and take
 * no lock; a result is complete as soon as its present returns. One thread may present to a
 * swapchain while one other reads its results.
 */
#include "display.h"

#include <stdlib.h>
#include <string.h>

#define RING_SIZE 65536

struct record {
    uint64_t id, domain_id;
    int64_t time;
    VkPresentStageFlagsEXT stages;
};

struct bench {
    _Alignas(64) atomic_uint written;
    uint32_t next_image, read_before; /* the presenting thread's last look at `read` */
    _Alignas(64) atomic_uint read;
    _Alignas(64) struct record ring[RING_SIZE];
};

struct bench *bench_create(void)
{
    /* Touched now, so that a run with results takes no more memory than one without. */
    struct bench *bench = aligned_alloc(_Alignof(struct bench), sizeof(*bench));
    explicit_bzero(bench, sizeof(*bench));
    return bench;
}

static VkResult acquire(VkDevice device, VkSwapchainKHR handle, uint64_t timeout,
                        VkSemaphore semaphore, VkFence fence, uint32_t *index)
{
    const struct swapchain *swapchain = FROM_HANDLE(swapchain, handle);
    struct bench *bench = swapchain->bench;
    *index = bench->next_image;
    bench->next_image = *index + 1 == swapchain->image_count ? 0 : *index + 1;
    return VK_SUCCESS;
}

static VkResult acquire2(VkDevice device, const VkAcquireNextImageInfoKHR *info, uint32_t *index)
{
    return acquire(device, info->swapchain, 0, VK_NULL_HANDLE, VK_NULL_HANDLE, index);
}

static VkResult add_record(struct bench *bench, uint32_t slots, struct record record)
{
    slots = slots < RING_SIZE ? slots : RING_SIZE;
    uint32_t written = atomic_load_explicit(&bench->written, memory_order_relaxed);
    if (written - bench->read_before >= slots)
        bench->read_before = atomic_load_explicit(&bench->read, memory_order_acquire);
    if (written - bench->read_before >= slots)
        return VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT;
    bench->ring[written % RING_SIZE] = record;
    atomic_store_explicit(&bench->written, written + 1, memory_order_release);
    return VK_SUCCESS;
}

static VkResult queue_present(VkQueue queue, const VkPresentInfoKHR *info)
{
    /* Read for untimed presents too, so that it is no part of a layer's measured cost. */
    int64_t now = now_ns();
    const VkPresentId2KHR *ids = chain_find(info, VK_STRUCTURE_TYPE_PRESENT_ID_2_KHR);
    const VkPresentTimingsInfoEXT *timings =
        chain_find(info, VK_STRUCTURE_TYPE_PRESENT_TIMINGS_INFO_EXT);
    const VkPresentTimesInfoGOOGLE *google =
        chain_find(info, VK_STRUCTURE_TYPE_PRESENT_TIMES_INFO_GOOGLE);
    VkResult overall = VK_SUCCESS;
    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        const struct swapchain *swapchain = FROM_HANDLE(swapchain, info->pSwapchains[i]);
        if (google && google->pTimes)
            add_record(swapchain->bench, RING_SIZE,
                       (struct record){google->pTimes[i].presentID, .time = now});
        const VkPresentTimingInfoEXT *timing =
            timings && timings->pTimingInfos ? &timings->pTimingInfos[i] : NULL;
        VkResult result = VK_SUCCESS;
        if (timing && timing->presentStageQueries)
            result =
                add_record(swapchain->bench, swapchain->slots,
                           (struct record){ids && ids->pPresentIds ? ids->pPresentIds[i] : 0,
                                           timing->timeDomainId, now, timing->presentStageQueries});
        if (info->pResults)
            info->pResults[i] = result;
        overall = result ? result : overall;
    }
    return overall;
}

static VkResult get_past_timing(VkDevice device, const VkPastPresentationTimingInfoEXT *info,
                                VkPastPresentationTimingPropertiesEXT *out)
{
    const struct swapchain *swapchain = FROM_HANDLE(swapchain, info->swapchain);
    struct bench *bench = swapchain->bench;
    uint32_t read = bench->read, available = bench->written - read;
    out->timingPropertiesCounter = out->timeDomainsCounter = 1;
    if (!out->pPresentationTimings || out->presentationTimingCount > available)
        out->presentationTimingCount = available;
    if (!out->pPresentationTimings)
        return VK_SUCCESS;

    for (uint32_t i = 0; i < out->presentationTimingCount; i++) {
        const struct record *record = &bench->ring[(read + i) % RING_SIZE];
        VkPastPresentationTimingEXT *timing = &out->pPresentationTimings[i];
        timing->presentId = record->id;
        timing->targetTime = 0;
        timing->timeDomain = domain_of_id(record->domain_id);
        timing->timeDomainId = record->domain_id;
        timing->reportComplete = VK_TRUE;
        timing->presentStageCount = 0;
        /* The stages stand 2 µs apart, beyond the calibration's noise. */
        for (int stage = 0; stage < STAGE_COUNT; stage++)
            if (record->stages >> stage & 1)
                timing->pPresentStages[timing->presentStageCount++] = (VkPresentStageTimeEXT){
                    1u << stage, clock_read(swapchain, record->domain_id, stage,
                                            record->time + 2000 * (stage + 1))};
    }
    bench->read = read + out->presentationTimingCount;
    return out->presentationTimingCount < available ? VK_INCOMPLETE : VK_SUCCESS;
}

static VkResult get_google_timing(VkDevice device, VkSwapchainKHR handle, uint32_t *count,
                                  VkPastPresentationTimingGOOGLE *records)
{
    struct bench *bench = FROM_HANDLE(swapchain, handle)->bench;
    uint32_t read = bench->read, available = bench->written - read;
    if (!records || *count > available)
        *count = available;
    if (!records)
        return VK_SUCCESS;
    for (uint32_t i = 0; i < *count; i++) {
        const struct record *record = &bench->ring[(read + i) % RING_SIZE];
        records[i] = (VkPastPresentationTimingGOOGLE){record->id, 0, record->time, record->time};
    }
    bench->read = read + *count;
    return *count < available ? VK_INCOMPLETE : VK_SUCCESS;
}

const struct hook bench_hooks[] = {
    HOOK(AcquireNextImageKHR, acquire, SWAPCHAIN),
    HOOK(AcquireNextImage2KHR, acquire2, SWAPCHAIN),
    HOOK(QueuePresentKHR, queue_present, SWAPCHAIN),
    HOOK(GetPastPresentationTimingEXT, get_past_timing, TIMING),
    HOOK(GetPastPresentationTimingGOOGLE, get_google_timing, GOOGLE),
    {0},
};
