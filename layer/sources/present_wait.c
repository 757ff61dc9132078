/*
 * The source that notes when a present wait returns, on a thread of its own. A wait also succeeds
 * for a frame that was replaced, so it never shows that a frame was displayed.
 */
#include "base/say.h"
#include "base/thread.h"
#include "base/time.h"
#include "sources/source.h"

#include <semaphore.h>
#include <stdlib.h>

#define MOST_PENDING 256
/* The longest that retiring the swapchain has to wait for the thread. */
#define SLICE_NS (2 * PS_MS)

struct pending_wait {
    uint64_t ticket, id;
    enum ps_id_version version;
    int64_t limit_ns;
};

struct present_wait {
    struct ps_source base;
    pthread_t thread;
    sem_t work;
    atomic_bool stopping;
    _Atomic uint64_t oldest, head;
    struct pending_wait pending[MOST_PENDING];
};

static const char *offer(const struct ps_swapchain_setup *setup, unsigned *stages)
{
    const struct ps_device *device = setup->device;
    bool has_app_ids = device->app.id1 || device->app.id2;
    *stages = PS_STAGE_BIT(PS_STAGE_WAIT_END);
    if (setup->fault)
        return setup->fault;
    if ((ps_can_wait(setup, PS_ID_1) && (!has_app_ids || device->app.id1)) ||
        (ps_can_wait(setup, PS_ID_2) && (!has_app_ids || device->app.id2)))
        return NULL;
    if (!device->can.wait1 && !device->can.wait2)
        return "the driver lacks VK_KHR_present_wait and VK_KHR_present_wait2";
    return has_app_ids ? "the app's kind of present id cannot be waited for"
                       : "the surface does not support it";
}

static struct ps_outcome wait_for(struct present_wait *waiter, const struct pending_wait *pending)
{
    for (;;) {
        bool stopping = atomic_load(&waiter->stopping);
        int64_t began_ns = ps_now();
        bool late = began_ns > pending->limit_ns;
        if (stopping || late)
            return (struct ps_outcome){
                .reason =
                    late ? PS_LATE_REASON : "the swapchain was retired before the result came"};

        VkResult result =
            ps_wait_for_present(waiter->base.swapchain, pending->version, pending->id, SLICE_NS);
        if (result == VK_SUCCESS || result == VK_SUBOPTIMAL_KHR)
            return (struct ps_outcome){.stage_ns[PS_STAGE_WAIT_END] = ps_now(),
                                       .reason = "a present wait does not prove display"};
        if (result != VK_TIMEOUT)
            return (struct ps_outcome){.reason = "the present wait failed"};
        /* Never spin on a driver that returns at once. */
        ps_sleep_until(began_ns + SLICE_NS / 16);
    }
}

static void *run_waiter(void *argument)
{
    struct present_wait *waiter = argument;
    for (uint64_t oldest = 0;;) {
        sem_wait(&waiter->work);
        bool stopping = atomic_load(&waiter->stopping);
        for (; oldest < atomic_load(&waiter->head); atomic_store(&waiter->oldest, ++oldest)) {
            const struct pending_wait *pending = &waiter->pending[oldest % MOST_PENDING];
            struct ps_report report = {.outcome = wait_for(waiter, pending)};
            ps_track_report(waiter->base.swapchain->track, pending->ticket, &report);
        }
        if (stopping)
            return NULL;
    }
}

static void destroy(struct ps_source *source)
{
    sem_destroy(&((struct present_wait *)source)->work);
    free(source);
}

static const char *create(struct ps_swapchain *swapchain, struct ps_source **source)
{
    struct present_wait *waiter = calloc(1, sizeof(*waiter));
    if (!waiter) {
        ps_warn_out_of_memory();
        return PS_NO_MEMORY_REASON;
    }
    waiter->base.swapchain = swapchain;
    waiter->base.any_thread_may_await = true;
    sem_init(&waiter->work, 0, 0);
    if (!ps_thread_start(&waiter->thread, "presentscope-pw", run_waiter, waiter)) {
        destroy(&waiter->base);
        return "its thread could not be started";
    }
    *source = &waiter->base;
    return NULL;
}

static void before_present(struct ps_source *source, struct ps_present *present)
{
    struct present_wait *waiter = (struct present_wait *)source;
    if (atomic_load(&waiter->stopping))
        present->frame.untimed_reason = "a retired swapchain cannot be waited on";
    else if (!ps_can_wait(&source->swapchain->setup, present->id_version))
        present->frame.untimed_reason = "the present had no id to wait for";
    else if (atomic_load(&waiter->head) - atomic_load(&waiter->oldest) == MOST_PENDING)
        present->frame.untimed_reason = "too many earlier presents were still awaited";
}

static void after_present(struct ps_source *source, struct ps_present *present)
{
    struct present_wait *waiter = (struct present_wait *)source;
    if (!present->ticket || present->frame.untimed_reason || present->result < 0)
        return;
    uint64_t head = atomic_load(&waiter->head);
    waiter->pending[head % MOST_PENDING] = (struct pending_wait){
        present->ticket, present->id, present->id_version,
        present->frame.present.begin_ns + atomic_load(&source->swapchain->track->patience_ns)};
    atomic_store(&waiter->head, head + 1);
    sem_post(&waiter->work);
}

static void retire(struct ps_source *source)
{
    struct present_wait *waiter = (struct present_wait *)source;
    if (!atomic_exchange(&waiter->stopping, true)) {
        sem_post(&waiter->work);
        pthread_join(waiter->thread, NULL);
    }
}

const struct ps_source_ops ps_present_wait_source = {
    .kind = PS_SOURCE_PRESENT_WAIT,
    .offer = offer,
    .create = create,
    .before_present = before_present,
    .after_present = after_present,
    .retire = retire,
    .destroy = destroy,
};
