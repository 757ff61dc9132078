#include "gpu/timers.h"

#include "base/say.h"

#include <stdlib.h>

static bool record(const struct ps_device *device, VkCommandBuffer commands,
                   VkPipelineStageFlagBits stage, VkQueryPool queries, uint32_t query)
{
    /* Simultaneous, since only its query tells us that a batch has ended, and not the driver. */
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    if (device->set_loader_data(device->handle, commands) != VK_SUCCESS)
        return false;
    if (device->vk.BeginCommandBuffer(commands, &info) != VK_SUCCESS)
        return false;
    device->vk.CmdWriteTimestamp(commands, stage, queries, query);
    return device->vk.EndCommandBuffer(commands) == VK_SUCCESS;
}

static bool fill_chunk(struct ps_timer_chunk *chunk, const struct ps_device *device,
                       VkCommandPool pool)
{
    VkCommandBuffer commands[2 * PS_CHUNK_TIMERS];
    const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
                                              pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                              2 * PS_CHUNK_TIMERS};
    if (device->vk.AllocateCommandBuffers(device->handle, &info, commands) != VK_SUCCESS)
        return false;
    for (uint32_t query = 0; query < 2 * PS_CHUNK_TIMERS; query++) {
        struct ps_timer *timer = &chunk->timers[query / 2];
        bool is_end = query % 2;
        *(is_end ? &timer->end : &timer->begin) = commands[query];
        if (!record(device, commands[query],
                    is_end ? VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT
                           : VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                    chunk->queries, query))
            return false;
    }
    return true;
}

static bool add_chunk(struct ps_timers *timers, const struct ps_device *device, uint32_t family)
{
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .queueFamilyIndex = family};
    const VkQueryPoolCreateInfo queries = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                           .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                           .queryCount = 2 * PS_CHUNK_TIMERS};
    if (!timers->commands) {
        VkCommandPool commands;
        if (device->vk.CreateCommandPool(device->handle, &pool, NULL, &commands) != VK_SUCCESS)
            return false;
        timers->commands = commands;
    }

    struct ps_timer_chunk *chunk = calloc(1, sizeof(*chunk));
    if (!chunk)
        return false;
    if (device->vk.CreateQueryPool(device->handle, &queries, NULL, &chunk->queries) == VK_SUCCESS) {
        if (fill_chunk(chunk, device, timers->commands)) {
            timers->chunks[atomic_load(&timers->chunk_count)] = chunk;
            atomic_fetch_add(&timers->chunk_count, 1);
            return true;
        }
        device->vk.DestroyQueryPool(device->handle, chunk->queries, NULL);
    }
    free(chunk);
    return false;
}

static struct ps_timer *timer_at(const struct ps_timers *timers, unsigned index)
{
    return &timers->chunks[index / PS_CHUNK_TIMERS]->timers[index % PS_CHUNK_TIMERS];
}

struct ps_timer *ps_timers_take(struct ps_timers *timers, const struct ps_device *device,
                                uint32_t family)
{
    /* Timers are used in turn, passing over a few that a slow queue still holds. */
    unsigned chunks = atomic_load(&timers->chunk_count), count = chunks * PS_CHUNK_TIMERS,
             index = count;
    for (unsigned tries = 0; count && tries < PS_CHUNK_TIMERS / 4 && index == count; tries++) {
        timers->next %= count;
        if (!atomic_load(&timer_at(timers, timers->next)->batch))
            index = timers->next;
        timers->next++;
    }

    if (index == count) {
        if (chunks == PS_MOST_CHUNKS || timers->broken)
            return NULL;
        timers->broken = !add_chunk(timers, device, family);
        if (timers->broken) {
            ps_warn_out_of_memory();
            return NULL;
        }
        timers->next = index + 1;
    }

    struct ps_timer *timer = timer_at(timers, index);
    atomic_store(&timer->batch, PS_TIMER_TAKEN);
    device->vk.ResetQueryPoolEXT(device->handle, timers->chunks[index / PS_CHUNK_TIMERS]->queries,
                                 2 * (index % PS_CHUNK_TIMERS), 2);
    return timer;
}

static bool is_submitted(const struct ps_timer *timer)
{
    uint64_t batch = atomic_load(&timer->batch);
    return batch && batch != PS_TIMER_TAKEN;
}

static void read_run(struct ps_timer_chunk *chunk, uint32_t first, uint32_t count,
                     const struct ps_device *device, ps_timer_sink *take, void *context)
{
    struct {
        uint64_t ticks, available;
    } results[2 * PS_CHUNK_TIMERS] = {0};
    VkResult result = device->vk.GetQueryPoolResults(
        device->handle, chunk->queries, 2 * first, 2 * count, sizeof(results), results,
        sizeof(results[0]), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
    for (uint32_t i = 0; i < count; i++) {
        struct ps_timer *timer = &chunk->timers[first + i];
        if (result == VK_ERROR_DEVICE_LOST)
            take(context, timer, NULL);
        else if (result >= 0 && results[2 * i].available && results[2 * i + 1].available)
            take(context, timer, (uint64_t[]){results[2 * i].ticks, results[2 * i + 1].ticks});
        else
            continue;
        atomic_store(&timer->batch, 0);
    }
}

void ps_timers_read(struct ps_timers *timers, const struct ps_device *device, ps_timer_sink *take,
                    void *context)
{
    for (unsigned i = 0, count = atomic_load(&timers->chunk_count); i < count; i++) {
        struct ps_timer_chunk *chunk = timers->chunks[i];
        for (uint32_t first = 0, end = 0; first < PS_CHUNK_TIMERS; first = ++end) {
            while (end < PS_CHUNK_TIMERS && is_submitted(&chunk->timers[end]))
                end++;
            if (end > first)
                read_run(chunk, first, end - first, device, take, context);
        }
    }
}

void ps_timers_finish(struct ps_timers *timers, const struct ps_device *device)
{
    if (timers->commands)
        device->vk.DestroyCommandPool(device->handle, timers->commands, NULL);
    for (unsigned i = 0; i < atomic_load(&timers->chunk_count); i++) {
        device->vk.DestroyQueryPool(device->handle, timers->chunks[i]->queries, NULL);
        free(timers->chunks[i]);
    }
}
