/*
 * A layer that records, for each present, how long its thread spent in the frame's Vulkan calls.
 * It is built twice, to go above and below the layer under test: the difference between the two is
 * that layer's own time, whatever the driver takes. One alone is an independent count of presents.
 *
 * At exit it writes an array of struct lap to outer.laps or inner.laps in $STOPWATCH_DIR. Until
 * then each thread fills a block of its own, so the stopwatch shares no memory between threads.
 */
#include "shim.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* From census.c, when that is preloaded. */
__attribute__((weak, visibility("default"))) void census_mark(const char *event);

enum {
    MAX_THREADS = 64,
    MAX_LAPS = 1 << 20
};

struct lap {
    int64_t thread;
    int64_t end_ns;
    int64_t spent_ns;
};

struct block {
    int64_t thread;
    size_t count;
    struct lap laps[MAX_LAPS];
};

static struct block *blocks[MAX_THREADS];
static atomic_uint block_count;
static _Thread_local struct block *own_block;
static _Thread_local int64_t spent_ns;

static void end_lap(void)
{
    if (!own_block) {
        unsigned index = atomic_fetch_add(&block_count, 1);
        if (index >= MAX_THREADS || !(own_block = calloc(1, sizeof(*own_block))))
            abort();
        own_block->thread = gettid();
        blocks[index] = own_block;
    }
    if (own_block->count == MAX_LAPS)
        abort();
    own_block->laps[own_block->count++] = (struct lap){own_block->thread, shim_now(), spent_ns};
    spent_ns = 0;
}

__attribute__((destructor)) static void write_laps(void)
{
    const char *folder = getenv("STOPWATCH_DIR");
    if (!folder || block_count == 0)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/%s.laps", folder, STOPWATCH_OUTER ? "outer" : "inner");
    FILE *file = fopen(path, "wb");
    if (!file)
        abort();
    for (unsigned i = 0; i < block_count; i++)
        fwrite(blocks[i]->laps, sizeof(struct lap), blocks[i]->count, file);
    if (fclose(file) != 0)
        abort();
}

static int64_t start(void)
{
    if (census_mark)
        census_mark(STOPWATCH_OUTER ? "enter" : "leave");
    return shim_now();
}

static VkResult stop(int64_t begin_ns, VkResult result)
{
    spent_ns += shim_now() - begin_ns;
    if (census_mark)
        census_mark(STOPWATCH_OUTER ? "leave" : "enter");
    return result;
}

static VkResult acquire(VkDevice device, VkSwapchainKHR swapchain, uint64_t timeout,
                        VkSemaphore semaphore, VkFence fence, uint32_t *image)
{
    int64_t begin_ns = start();
    return stop(begin_ns,
                shim_next.AcquireNextImageKHR(device, swapchain, timeout, semaphore, fence, image));
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence)
{
    int64_t begin_ns = start();
    return stop(begin_ns, shim_next.QueueSubmit(queue, count, batches, fence));
}

static VkResult wait_for_fences(VkDevice device, uint32_t count, const VkFence *fences,
                                VkBool32 all, uint64_t timeout)
{
    int64_t begin_ns = start();
    return stop(begin_ns, shim_next.WaitForFences(device, count, fences, all, timeout));
}

/* A layer may only ask this during a present, and the driver's answer is not the layer's work. */
static VkResult get_refresh(VkDevice device, VkSwapchainKHR swapchain,
                            VkSwapchainTimingPropertiesEXT *properties, uint64_t *counter)
{
    int64_t begin_ns = start();
    return stop(begin_ns,
                shim_next.GetSwapchainTimingPropertiesEXT(device, swapchain, properties, counter));
}

static VkResult present(VkQueue queue, const VkPresentInfoKHR *info)
{
    int64_t begin_ns = start();
    VkResult result = stop(begin_ns, shim_next.QueuePresentKHR(queue, info));
    if (census_mark) {
        if (STOPWATCH_OUTER)
            census_mark("present");
        return result; /* keeping a lap allocates, which would count against the layer */
    }
    end_lap();
    return result;
}

const struct shim_hook shim_hooks[] = {
    SHIM_HOOK(AcquireNextImageKHR, acquire),
    SHIM_HOOK(QueueSubmit, submit),
    SHIM_HOOK(WaitForFences, wait_for_fences),
    SHIM_HOOK(GetSwapchainTimingPropertiesEXT, get_refresh),
    SHIM_HOOK(QueuePresentKHR, present),
    {0},
};
