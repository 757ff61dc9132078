/*
 * The simulated GPU: each queue is a timeline on which commands take a known time. Filling a
 * buffer takes as many nanoseconds as its data word, and compiling a compute pipeline as many as
 * its specialisation constant. Fences, semaphores and timestamp queries follow that timeline.
 * Nothing is drawn, and a queue cannot wait for a signal that is submitted later.
 */
#include "display.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#define COMMAND_BUFFER_NS 1000

struct command {
    enum {
        WORK,
        TIMESTAMP,
        RESET
    } kind;
    VkQueryPool pool;
    uint32_t first, amount;
};

/* A query keeps its old value until the GPU reaches the reset. */
struct query {
    int64_t written, previous, reset;
    bool writable;
};

/* A command buffer, query pool, semaphore or fence. */
struct object {
    uint64_t handle;
    int64_t signalled; /* 0 while unsignalled */
    struct {
        uint64_t value;
        int64_t time;
    } steps[8]; /* a timeline semaphore's latest signals */
    uint64_t step_count;
    uint32_t count;
    struct command *commands;
    struct query *queries;
};

static int compare_handles(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static struct object *find_locked(struct device *device, uint64_t handle)
{
    struct object **found = tfind(&handle, &device->gpu_objects, compare_handles);
    if (found)
        return *found;
    struct object *object = allocate(sizeof(*object));
    object->handle = handle;
    tsearch(object, &device->gpu_objects, compare_handles);
    return object;
}

static void free_object(void *memory)
{
    struct object *object = memory;
    free(object->commands);
    free(object->queries);
    free(object);
}

void gpu_finish(struct device *device)
{
    tdestroy(device->gpu_objects, free_object);
}

static struct query *queries_locked(struct device *device, VkQueryPool pool, uint32_t first,
                                    uint32_t count)
{
    struct object *object = find_locked(device, (uint64_t)pool);
    REQUIRE(first + count <= object->count, "04904: a query outside its pool");
    return &object->queries[first];
}

static void reset_locked(struct device *device, const struct command *command, int64_t time)
{
    struct query *queries = queries_locked(device, command->pool, command->first, command->amount);
    for (uint32_t i = 0; i < command->amount; i++) {
        REQUIRE(queries[i].written <= time, "02741: a query is reset while it is in use");
        queries[i] = (struct query){.previous = queries[i].written, .reset = time, .writable = 1};
    }
}

void gpu_wait_locked(struct device *device, struct queue *queue, VkSemaphore semaphore)
{
    struct object *object = find_locked(device, (uint64_t)semaphore);
    REQUIRE(object->signalled, "03238: a wait on a semaphore that nothing has signalled");
    if (object->signalled > queue->busy_until)
        queue->busy_until = object->signalled;
    if (!object->step_count)
        object->signalled = 0;
}

void gpu_signal_locked(struct device *device, const struct queue *queue,
                       uint64_t semaphore_or_fence, uint64_t value)
{
    if (!semaphore_or_fence)
        return;
    struct object *object = find_locked(device, semaphore_or_fence);
    REQUIRE(!object->signalled || value, "00063, 00067: a fence or semaphore is signalled twice");
    object->signalled = queue->busy_until;
    if (value) {
        size_t step = object->step_count++ % COUNT(object->steps);
        object->steps[step].value = value;
        object->steps[step].time = queue->busy_until;
    }
}

void gpu_run_locked(struct device *device, struct queue *queue, VkCommandBuffer commands)
{
    const struct object *object = find_locked(device, (uintptr_t)commands);
    queue->busy_until += COMMAND_BUFFER_NS;
    for (uint32_t i = 0; i < object->count; i++) {
        const struct command *command = &object->commands[i];
        if (command->kind == WORK) {
            truth_work(queue->index, queue->busy_until, queue->busy_until + command->amount);
            queue->busy_until += command->amount;
        } else if (command->kind == RESET) {
            reset_locked(device, command, queue->busy_until);
        } else {
            struct query *query = queries_locked(device, command->pool, command->first, 1);
            REQUIRE(query->writable, "00830: a timestamp is written without a reset");
            query->writable = false;
            query->written = queue->busy_until;
        }
    }
}

static struct device *record(VkCommandBuffer commands, struct command command)
{
    struct device *device = object_of(commands);
    REQUIRE(command.kind != TIMESTAMP || config.bits, "00829: the queue has no timestamps");
    pthread_mutex_lock(&device->queue_lock);
    struct object *object = find_locked(device, (uintptr_t)commands);
    object->commands = reallocarray(object->commands, object->count + 1, sizeof(command));
    object->commands[object->count++] = command;
    pthread_mutex_unlock(&device->queue_lock);
    return device;
}

static VkResult begin_commands(VkCommandBuffer commands, const VkCommandBufferBeginInfo *info)
{
    struct device *device = object_of(commands);
    pthread_mutex_lock(&device->queue_lock);
    find_locked(device, (uintptr_t)commands)->count = 0;
    pthread_mutex_unlock(&device->queue_lock);
    return device->next.BeginCommandBuffer(commands, info);
}

static void fill_buffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                        VkDeviceSize size, uint32_t data)
{
    record(commands, (struct command){WORK, .amount = data});
}

static void write_timestamp(VkCommandBuffer commands, VkPipelineStageFlagBits stage,
                            VkQueryPool pool, uint32_t query)
{
    record(commands, (struct command){TIMESTAMP, pool, query, 1});
}

static void write_timestamp2(VkCommandBuffer commands, VkPipelineStageFlags2 stage,
                             VkQueryPool pool, uint32_t query)
{
    record(commands, (struct command){TIMESTAMP, pool, query, 1});
}

static void reset_queries(VkCommandBuffer commands, VkQueryPool pool, uint32_t first,
                          uint32_t count)
{
    record(commands, (struct command){RESET, pool, first, count});
}

static void reset_queries_on_host(VkDevice handle, VkQueryPool pool, uint32_t first, uint32_t count)
{
    struct device *device = object_of(handle);
    pthread_mutex_lock(&device->queue_lock);
    reset_locked(device, &(struct command){RESET, pool, first, count}, now_ns());
    pthread_mutex_unlock(&device->queue_lock);
}

static void copy_query_results(void)
{
    invalid_use("vkCmdCopyQueryPoolResults is not simulated");
}

static VkResult create_query_pool(VkDevice handle, const VkQueryPoolCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkQueryPool *pool)
{
    struct device *device = object_of(handle);
    VkResult result = device->next.CreateQueryPool(handle, info, allocator, pool);
    if (result != VK_SUCCESS)
        return result;
    pthread_mutex_lock(&device->queue_lock);
    struct object *object = find_locked(device, (uint64_t)*pool);
    free(object->queries);
    object->queries = allocate(info->queryCount * sizeof(struct query));
    object->count = info->queryCount;
    pthread_mutex_unlock(&device->queue_lock);
    return VK_SUCCESS;
}

static VkResult get_query_results(VkDevice handle, VkQueryPool pool, uint32_t first, uint32_t count,
                                  size_t size, void *data, VkDeviceSize stride,
                                  VkQueryResultFlags flags)
{
    struct device *device = object_of(handle);
    size_t width = flags & VK_QUERY_RESULT_64_BIT ? 8 : 4;
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < count; i++) {
        pthread_mutex_lock(&device->queue_lock);
        struct query query = *queries_locked(device, pool, first + i, 1);
        pthread_mutex_unlock(&device->queue_lock);
        REQUIRE(query.reset, "09401: a query is read before its first reset");
        if (flags & VK_QUERY_RESULT_WAIT_BIT)
            sleep_until(query.written);

        int64_t now = now_ns(), time = now < query.reset ? query.previous : query.written;
        uint64_t available = time && time <= now, ticks = clock_ticks(device, time);
        char *out = (char *)data + i * stride;
        if (available)
            memcpy(out, &ticks, width);
        else
            result = VK_NOT_READY;
        if (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT)
            memcpy(out + width, &available, width);
    }
    return result;
}

static void set_signalled(struct device *device, uint64_t semaphore_or_fence, bool signalled)
{
    pthread_mutex_lock(&device->queue_lock);
    struct object *object = find_locked(device, semaphore_or_fence);
    object->signalled = signalled;
    object->step_count = 0;
    pthread_mutex_unlock(&device->queue_lock);
}

static VkResult create_fence(VkDevice handle, const VkFenceCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkFence *fence)
{
    struct device *device = object_of(handle);
    VkResult result = device->next.CreateFence(handle, info, allocator, fence);
    if (result == VK_SUCCESS)
        set_signalled(device, (uint64_t)*fence, info->flags & VK_FENCE_CREATE_SIGNALED_BIT);
    return result;
}

static VkResult create_semaphore(VkDevice handle, const VkSemaphoreCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkSemaphore *semaphore)
{
    struct device *device = object_of(handle);
    VkResult result = device->next.CreateSemaphore(handle, info, allocator, semaphore);
    if (result == VK_SUCCESS)
        set_signalled(device, (uint64_t)*semaphore, false);
    return result;
}

static VkResult reset_fences(VkDevice handle, uint32_t count, const VkFence *fences)
{
    for (uint32_t i = 0; i < count; i++)
        set_signalled(object_of(handle), (uint64_t)fences[i], false);
    return VK_SUCCESS;
}

/* When the object is signalled, or reaches the value if there is one. */
static int64_t signal_time(const struct object *object, const uint64_t *value)
{
    int64_t time = !value && object->signalled ? object->signalled : NEVER;
    for (size_t i = 0; value && i < COUNT(object->steps) && i < object->step_count; i++)
        if (object->steps[i].value >= *value && object->steps[i].time < time)
            time = object->steps[i].time;
    return time;
}

static VkResult wait_for(VkDevice handle, uint32_t count, const void *handles,
                         const uint64_t *values, bool all, uint64_t timeout)
{
    struct device *device = object_of(handle);
    int64_t deadline = deadline_after(timeout);
    for (;;) {
        int64_t done = all ? 0 : NEVER;
        pthread_mutex_lock(&device->queue_lock);
        for (uint32_t i = 0; i < count; i++) {
            uint64_t object;
            memcpy(&object, (const char *)handles + i * sizeof(object), sizeof(object));
            int64_t time = signal_time(find_locked(device, object), values ? &values[i] : NULL);
            done = (time > done) == all ? time : done;
        }
        pthread_mutex_unlock(&device->queue_lock);

        int64_t now = now_ns();
        if (done <= now)
            return VK_SUCCESS;
        if (deadline <= now)
            return VK_TIMEOUT;
        done = done == NEVER ? now + NS_PER_MS : done;
        sleep_until(done < deadline ? done : deadline);
    }
}

static VkResult wait_for_fences(VkDevice handle, uint32_t count, const VkFence *fences,
                                VkBool32 all, uint64_t timeout)
{
    return wait_for(handle, count, fences, NULL, all, timeout);
}

static VkResult wait_for_semaphores(VkDevice handle, const VkSemaphoreWaitInfo *info,
                                    uint64_t timeout)
{
    return wait_for(handle, info->semaphoreCount, info->pSemaphores, info->pValues,
                    !(info->flags & VK_SEMAPHORE_WAIT_ANY_BIT), timeout);
}

static VkResult get_fence_status(VkDevice handle, VkFence fence)
{
    return wait_for_fences(handle, 1, &fence, VK_TRUE, 0) == VK_SUCCESS ? VK_SUCCESS : VK_NOT_READY;
}

static VkResult create_compute_pipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                         const VkComputePipelineCreateInfo *infos,
                                         const VkAllocationCallbacks *allocator,
                                         VkPipeline *pipelines)
{
    const struct device *device = object_of(handle);
    const VkSpecializationInfo *constants = infos[0].stage.pSpecializationInfo;
    if (constants && constants->dataSize == sizeof(uint32_t))
        sleep_until(now_ns() + *(const uint32_t *)constants->pData);
    return device->next.CreateComputePipelines(handle, cache, count, infos, allocator, pipelines);
}

const struct hook gpu_hooks[] = {
    HOOK(BeginCommandBuffer, begin_commands, CORE),
    HOOK(CmdFillBuffer, fill_buffer, CORE),
    HOOK(CmdWriteTimestamp, write_timestamp, CORE),
    HOOK(CmdWriteTimestamp2, write_timestamp2, CORE),
    HOOK(CmdWriteTimestamp2KHR, write_timestamp2, CORE),
    HOOK(CmdResetQueryPool, reset_queries, CORE),
    HOOK(ResetQueryPool, reset_queries_on_host, CORE),
    HOOK(ResetQueryPoolEXT, reset_queries_on_host, CORE),
    HOOK(CmdCopyQueryPoolResults, copy_query_results, CORE),
    HOOK(CreateQueryPool, create_query_pool, CORE),
    HOOK(GetQueryPoolResults, get_query_results, CORE),
    HOOK(CreateFence, create_fence, CORE),
    HOOK(CreateSemaphore, create_semaphore, CORE),
    HOOK(ResetFences, reset_fences, CORE),
    HOOK(WaitSemaphores, wait_for_semaphores, CORE),
    HOOK(WaitForFences, wait_for_fences, CORE),
    HOOK(GetFenceStatus, get_fence_status, CORE),
    HOOK(CreateComputePipelines, create_compute_pipelines, CORE),
    {0},
};
