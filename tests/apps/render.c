/*
 * GPU work. A frame is a batch of buffer fills, then a batch that readies the windows' images.
 * The simulated GPU takes a fill's data word as its duration; with `real_load`, the fills are
 * measured at the start and repeated as often as the wanted time takes.
 */
#include "app.h"

#include <inttypes.h>
#include <math.h>

static void begin_commands(const struct device *device, VkCommandBuffer commands)
{
    VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(device->vk.BeginCommandBuffer(commands, &info));
}

static void record_load(const struct player *player, VkCommandBuffer commands, bool side, double ms)
{
    const struct device_table *vk = &player->device->vk;
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_TRANSFER_WRITE_BIT,
                               VK_ACCESS_TRANSFER_WRITE_BIT};
    double fills = script.real_load ? ceil(from_ms(ms) / player->fill_ns) : ms > 0;
    for (int i = 0; i < fills; i++) {
        vk->CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                               VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1, &barrier, 0, NULL, 0, NULL);
        vk->CmdFillBuffer(commands, player->buffer, side * player->fill_size, player->fill_size,
                          from_ms(ms));
    }
}

struct batch {
    VkCommandBuffer commands;
    VkSemaphore waits[MAX_WINDOWS + 1], signals[2];
    uint32_t wait_count, signal_count;
    uint64_t timeline_value; /* for the second signal */
    VkFence fence;
};

/* With `empty_batches`, one stands on each side of the real batch, and the fence comes alone. */
static void submit1(const struct device *device, VkQueue queue, const struct batch *batch,
                    bool padded)
{
    VkPipelineStageFlags stages[COUNT(batch->waits)];
    for (size_t i = 0; i < COUNT(stages); i++)
        stages[i] = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    uint64_t values[] = {0, batch->timeline_value};
    VkTimelineSemaphoreSubmitInfo timeline = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                              .signalSemaphoreValueCount = 2,
                                              .pSignalSemaphoreValues = values};
    VkSubmitInfo infos[] = {
        {VK_STRUCTURE_TYPE_SUBMIT_INFO},
        {VK_STRUCTURE_TYPE_SUBMIT_INFO, batch->timeline_value ? &timeline : NULL, batch->wait_count,
         batch->waits, stages, 1, &batch->commands, batch->signal_count, batch->signals},
        {VK_STRUCTURE_TYPE_SUBMIT_INFO},
    };
    if (padded)
        CHECK(device->vk.QueueSubmit(queue, 3, infos, VK_NULL_HANDLE));
    CHECK(device->vk.QueueSubmit(queue, !padded, &infos[1], batch->fence));
}

static VkSemaphoreSubmitInfo describe_semaphore(VkSemaphore semaphore, uint64_t value)
{
    return (VkSemaphoreSubmitInfo){VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, NULL, semaphore, value,
                                   VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
}

static void submit2(const struct device *device, VkQueue queue, const struct batch *batch,
                    bool padded)
{
    VkSemaphoreSubmitInfo waits[COUNT(batch->waits)];
    for (size_t i = 0; i < COUNT(waits); i++)
        waits[i] = describe_semaphore(batch->waits[i], 0);
    VkSemaphoreSubmitInfo signals[] = {
        describe_semaphore(batch->signals[0], 0),
        describe_semaphore(batch->signals[1], batch->timeline_value)};
    VkCommandBufferSubmitInfo commands = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL,
                                          batch->commands};
    VkSubmitInfo2 infos[] = {
        {VK_STRUCTURE_TYPE_SUBMIT_INFO_2},
        {VK_STRUCTURE_TYPE_SUBMIT_INFO_2, NULL, 0, batch->wait_count, waits, 1, &commands,
         batch->signal_count, signals},
        {VK_STRUCTURE_TYPE_SUBMIT_INFO_2},
    };
    if (padded)
        CHECK(device->vk.QueueSubmit2(queue, 3, infos, VK_NULL_HANDLE));
    CHECK(device->vk.QueueSubmit2(queue, !padded, &infos[1], batch->fence));
}

static void submit(const struct device *device, VkQueue queue, const struct batch *batch)
{
    (script.submit2 ? submit2 : submit1)(device, queue, batch, script.empty_batches);
}

static void measure_fill(struct player *player)
{
    const struct device *device = player->device;
    player->fill_ns = NS_PER_MS;
    for (int round = 0; round < 4; round++) {
        double ms = 20, fills = ceil(from_ms(ms) / player->fill_ns);
        begin_commands(device, player->slots[0].work);
        record_load(player, player->slots[0].work, false, ms);
        CHECK(device->vk.EndCommandBuffer(player->slots[0].work));
        int64_t start = now_ns();
        submit(device, player->queue, &(struct batch){player->slots[0].work});
        CHECK(device->vk.QueueWaitIdle(player->queue));
        player->fill_ns = (now_ns() - start) / fills;
    }
    report("{\"type\":\"load\",\"fill_ns\":%lld}", llround(player->fill_ns));
}

static void create_buffer(struct player *player)
{
    const struct device *device = player->device;
    bool software = device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    player->fill_size = !script.real_load ? 256 : software ? 1 << 20 : 128 << 20;
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = 2 * player->fill_size,
                               .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    CHECK(device->vk.CreateBuffer(device->handle, &info, NULL, &player->buffer));
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties types;
    device->vk.GetBufferMemoryRequirements(device->handle, player->buffer, &needs);
    device->instance->vk.GetPhysicalDeviceMemoryProperties(device->instance->gpu, &types);
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1) ||
           !(types.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT))
        type++;
    VkMemoryAllocateInfo memory = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size, type};
    CHECK(device->vk.AllocateMemory(device->handle, &memory, NULL, &player->memory));
    CHECK(device->vk.BindBufferMemory(device->handle, player->buffer, player->memory, 0));
}

void render_init(struct player *player)
{
    const struct device *device = player->device;
    const struct device_table *vk = &device->vk;
    uint32_t threads = script.threads, index = player->number % threads;
    vk->GetDeviceQueue(device->handle, 0, index, &player->queue);
    if (script.side_gpu)
        vk->GetDeviceQueue(device->handle, 0, threads + index, &player->side_queue);

    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    VkQueryPoolCreateInfo queries = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = 2 * IN_FLIGHT};
    VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkSemaphoreCreateInfo semaphore = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    CHECK(vk->CreateCommandPool(device->handle, &pool, NULL, &player->pool));
    CHECK(vk->CreateQueryPool(device->handle, &queries, NULL, &player->queries));
    VkCommandBufferAllocateInfo commands = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = player->pool, .commandBufferCount = 1};
    for (struct slot *slot = player->slots; slot < player->slots + IN_FLIGHT; slot++) {
        CHECK(vk->AllocateCommandBuffers(device->handle, &commands, &slot->work));
        CHECK(vk->AllocateCommandBuffers(device->handle, &commands, &slot->side_work));
        CHECK(vk->AllocateCommandBuffers(device->handle, &commands, &slot->finish));
        CHECK(vk->CreateFence(device->handle, &fence, NULL, &slot->fence));
        CHECK(vk->CreateSemaphore(device->handle, &semaphore, NULL, &slot->side_done));
    }
    for (size_t i = 0; i < COUNT(player->rendered); i++)
        CHECK(vk->CreateSemaphore(device->handle, &semaphore, NULL, &player->rendered[i]));
    VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, NULL,
                                      VK_SEMAPHORE_TYPE_TIMELINE};
    semaphore.pNext = &type;
    if (script.timeline)
        CHECK(vk->CreateSemaphore(device->handle, &semaphore, NULL, &player->timeline));
    create_buffer(player);
    player->fill_ns = script.fill_ns;
    if (script.real_load && !script.fill_ns)
        measure_fill(player);
    if (script.work)
        real_events_init(player);
}

static void report_timestamps(const struct player *player, const struct slot *slot)
{
    const struct device *device = player->device;
    uint64_t ticks[2], pair[2] = {0}, best = UINT64_MAX;
    CHECK(device->vk.GetQueryPoolResults(device->handle, player->queries,
                                         2 * (slot - player->slots), 2, sizeof(ticks), ticks,
                                         sizeof(*ticks), VK_QUERY_RESULT_64_BIT));
    VkCalibratedTimestampInfoKHR clocks[] = {
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_KHR, NULL, VK_TIME_DOMAIN_DEVICE_KHR},
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_KHR, NULL, VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR},
    };
    for (int attempt = 0; attempt < 3; attempt++) {
        uint64_t values[2], deviation;
        CHECK(device->vk.GetCalibratedTimestampsEXT(device->handle, 2, clocks, values, &deviation));
        if (deviation < best) {
            best = deviation;
            pair[0] = values[0];
            pair[1] = values[1];
        }
    }
    int64_t times[2];
    for (int i = 0; i < 2; i++) {
        int unused_bits = 64 - device->timestamp_bits;
        int64_t ago = (int64_t)((pair[0] - ticks[i]) << unused_bits) >> unused_bits;
        times[i] = pair[1] - llround(ago * (double)device->properties.limits.timestampPeriod);
    }
    report("{\"type\":\"gpu\",\"frame\":%" PRIu64 ",\"begin_ns\":%" PRId64 ",\"end_ns\":%" PRId64
           "}",
           slot->frame, times[0], times[1]);
}

static void retire(const struct player *player, struct slot *slot)
{
    const struct device *device = player->device;
    if (!slot->pending)
        return;
    uint64_t value = slot->frame + 1;
    VkSemaphoreWaitInfo wait = {
        VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, NULL, 0, 1, &player->timeline, &value};
    if (script.timeline)
        CHECK(device->vk.WaitSemaphores(device->handle, &wait, UINT64_MAX));
    CHECK(device->vk.WaitForFences(device->handle, 1, &slot->fence, VK_TRUE, UINT64_MAX));
    CHECK(device->vk.ResetFences(device->handle, 1, &slot->fence));
    slot->pending = false;
    if (script.timestamps)
        report_timestamps(player, slot);
}

void render_throttle(struct player *player, uint64_t frame)
{
    uint64_t depth = script.in_flight + script.ahead;
    retire(player, &player->slots[(frame + IN_FLIGHT - depth) % IN_FLIGHT]);
}

void render_work(struct player *player, uint64_t frame)
{
    const struct device *device = player->device;
    uint32_t index = frame % IN_FLIGHT;
    struct slot *slot = &player->slots[index];
    render_throttle(player, frame);
    slot->frame = frame;
    begin_commands(device, slot->work);
    if (script.timestamps) {
        device->vk.CmdResetQueryPool(slot->work, player->queries, 2 * index, 2);
        device->vk.CmdWriteTimestamp(slot->work, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                     player->queries, 2 * index);
    }
    record_load(player, slot->work, false, script.gpu + event_value(frame, EVENT_GPU));
    real_events_record(player, slot->work, frame);
    CHECK(device->vk.EndCommandBuffer(slot->work));
    submit(device, player->queue, &(struct batch){slot->work});

    if (script.side_gpu) {
        begin_commands(device, slot->side_work);
        record_load(player, slot->side_work, true, script.side_gpu);
        CHECK(device->vk.EndCommandBuffer(slot->side_work));
        submit(device, player->side_queue,
               &(struct batch){slot->side_work, .signals = {slot->side_done}, .signal_count = 1});
    }
}

VkSemaphore render_to_windows(struct player *player)
{
    const struct device *device = player->device;
    uint32_t index = player->frame % IN_FLIGHT;
    struct slot *slot = &player->slots[index];
    bool signals_timeline = script.timeline && script.engine != ENGINE_VKD3D;
    struct batch batch = {
        slot->finish, .signals = {player->rendered[player->windows[0].image], player->timeline},
        .signal_count = signals_timeline ? 2 : 1,
        .timeline_value = signals_timeline ? player->frame + 1 : 0, .fence = slot->fence};
    begin_commands(device, slot->finish);
    for (const struct window *window = player->windows; batch.wait_count < script.windows;
         window++) {
        VkImageMemoryBarrier barrier = {
            VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, .newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
            .image = window->images[window->image],
            .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
        device->vk.CmdPipelineBarrier(slot->finish, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                      VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1,
                                      &barrier);
        batch.waits[batch.wait_count++] = window->acquired[index];
    }
    if (script.side_gpu)
        batch.waits[batch.wait_count++] = slot->side_done;
    if (script.timestamps)
        device->vk.CmdWriteTimestamp(slot->finish, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                     player->queries, 2 * index + 1);
    CHECK(device->vk.EndCommandBuffer(slot->finish));
    submit(device, player->queue, &batch);
    slot->pending = true;
    return batch.signals[0];
}

void render_signal_timeline(const struct player *player)
{
    VkSemaphoreSubmitInfo signal = describe_semaphore(player->timeline, player->frame + 1);
    VkSubmitInfo2 info = {VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .signalSemaphoreInfoCount = 1,
                          .pSignalSemaphoreInfos = &signal};
    CHECK(player->device->vk.QueueSubmit2(player->queue, 1, &info, VK_NULL_HANDLE));
}

void *render_compile(void *argument)
{
    /* A compute shader whose main does nothing. */
    static const uint32_t code[] = {
        0x07230203, 0x00010000, 0,          5,          0, /* header */
        0x00020011, 1,                                     /* OpCapability Shader */
        0x0003000e, 0,          1,                         /* OpMemoryModel Logical GLSL450 */
        0x0005000f, 5,          1,          0x6e69616d, 0, /* OpEntryPoint GLCompute %1 "main" */
        0x00060010, 1,          17,         1,          1,
        1,                                                 /* OpExecutionMode %1 LocalSize 1 1 1 */
        0x00020013, 2,                                     /* %2 = OpTypeVoid */
        0x00030021, 3,          2,                         /* %3 = OpTypeFunction %2 */
        0x00050036, 2,          1,          0,          3, /* %1 = OpFunction %2 None %3 */
        0x000200f8, 4,          0x000100fd, 0x00010038,    /* OpLabel, OpReturn, OpFunctionEnd */
    };
    const struct player *player = argument;
    const struct device *device = player->device;
    VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = sizeof(code), .pCode = code};
    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
    VkSpecializationInfo duration = {.dataSize = sizeof(uint32_t), .pData = &player->compile_ns};
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main",
                  .pSpecializationInfo = &duration},
    };
    VkPipeline pipeline;
    CHECK(device->vk.CreateShaderModule(device->handle, &module, NULL, &info.stage.module));
    CHECK(device->vk.CreatePipelineLayout(device->handle, &layout, NULL, &info.layout));
    CHECK(device->vk.CreateComputePipelines(device->handle, VK_NULL_HANDLE, 1, &info, NULL,
                                            &pipeline));
    device->vk.DestroyPipeline(device->handle, pipeline, NULL);
    device->vk.DestroyPipelineLayout(device->handle, info.layout, NULL);
    device->vk.DestroyShaderModule(device->handle, info.stage.module, NULL);
    return NULL;
}

void render_finish(struct player *player)
{
    const struct device *device = player->device;
    const struct device_table *vk = &device->vk;
    CHECK(vk->QueueWaitIdle(player->queue));
    if (script.side_gpu)
        CHECK(vk->QueueWaitIdle(player->side_queue));
    if (script.work)
        real_events_finish(player);
    for (size_t i = 0; i < IN_FLIGHT; i++) {
        struct slot *slot = &player->slots[(player->frame + i) % IN_FLIGHT];
        retire(player, slot);
        vk->DestroyFence(device->handle, slot->fence, NULL);
        vk->DestroySemaphore(device->handle, slot->side_done, NULL);
    }
    for (size_t i = 0; i < COUNT(player->rendered); i++)
        vk->DestroySemaphore(device->handle, player->rendered[i], NULL);
    vk->DestroySemaphore(device->handle, player->timeline, NULL);
    vk->DestroyCommandPool(device->handle, player->pool, NULL);
    vk->DestroyQueryPool(device->handle, player->queries, NULL);
    vk->DestroyBuffer(device->handle, player->buffer, NULL);
    vk->FreeMemory(device->handle, player->memory, NULL);
}
