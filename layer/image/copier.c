#include "image/copier.h"

#include "driver/swapchain.h"

#include <alloca.h>
#include <stdlib.h>

#define MOST_BATCHES (2 * PS_MOST_IMAGES)

static const char refused[] = "the driver refused what the copies need";

/* Its commands are recorded again only when the copies change. */
struct batch {
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkFence fence;
    uint32_t family, image;
    struct ps_copy copies[PS_COPY_DIRECTIONS];
    bool is_recorded, is_pending;
    struct ps_image_buffer *scene; /* what lies behind a veiled write; the host cannot reach it */
    struct ps_blend_set blend_set;
};

struct ps_copier {
    struct ps_device *device;
    VkSwapchainKHR swapchain;
    const struct ps_blender *blender;
    struct ps_image_buffer *buffers;

    uint32_t image_count, batch_count;
    VkImage images[PS_MOST_IMAGES];
    /* Only acquiring an image again shows that its present has used the semaphore up. */
    VkSemaphore copied[PS_MOST_IMAGES];
    struct batch batches[MOST_BATCHES];
};

struct ps_copier *ps_copier_create(struct ps_device *device, VkSwapchainKHR swapchain,
                                   const struct ps_blender *blender)
{
    struct ps_copier *copier = calloc(1, sizeof(*copier));
    if (copier) {
        copier->device = device;
        copier->swapchain = swapchain;
        copier->blender = blender;
    }
    return copier;
}

static void find_images(struct ps_copier *copier)
{
    VkDevice handle = copier->device->handle;
    uint32_t count = PS_MOST_IMAGES;
    if (copier->device->vk.GetSwapchainImagesKHR(handle, copier->swapchain, &count,
                                                 copier->images) >= 0)
        copier->image_count = count;
}

static VkDeviceMemory allocate(const struct ps_copier *copier, const VkMemoryRequirements *needs,
                               VkMemoryPropertyFlags wanted)
{
    const struct ps_device *device = copier->device;
    VkPhysicalDeviceMemoryProperties offer;
    device->instance->vk.GetPhysicalDeviceMemoryProperties(device->physical, &offer);

    for (uint32_t type = 0; type < offer.memoryTypeCount; type++) {
        if (!(needs->memoryTypeBits >> type & 1) ||
            (offer.memoryTypes[type].propertyFlags & wanted) != wanted)
            continue;
        const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL,
                                           needs->size, type};
        VkDeviceMemory memory;
        return copier->device->vk.AllocateMemory(device->handle, &info, NULL, &memory) == VK_SUCCESS
                   ? memory
                   : VK_NULL_HANDLE;
    }
    return VK_NULL_HANDLE;
}

static void destroy_buffer(const struct ps_copier *copier, struct ps_image_buffer *buffer)
{
    if (!buffer)
        return;
    copier->device->vk.DestroyBuffer(copier->device->handle, buffer->handle, NULL);
    copier->device->vk.FreeMemory(copier->device->handle, buffer->memory, NULL);
    free(buffer);
}

static struct ps_image_buffer *create_buffer(const struct ps_copier *copier, size_t size,
                                             VkBufferUsageFlags usage, VkMemoryPropertyFlags needed,
                                             VkMemoryPropertyFlags preferred)
{
    VkDevice device = copier->device->handle;
    const struct ps_device_calls *vk = &copier->device->vk;
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .size = (size + PS_BLEND_BYTES - 1) & -(size_t)PS_BLEND_BYTES,
                                     .usage = usage};
    struct ps_image_buffer *buffer = calloc(1, sizeof(*buffer));
    if (!buffer || vk->CreateBuffer(device, &info, NULL, &buffer->handle) != VK_SUCCESS) {
        free(buffer);
        return NULL;
    }

    VkMemoryRequirements needs;
    vk->GetBufferMemoryRequirements(device, buffer->handle, &needs);
    buffer->size = size;
    buffer->memory = allocate(copier, &needs, needed | preferred);
    if (!buffer->memory)
        buffer->memory = allocate(copier, &needs, needed);
    if (buffer->memory &&
        vk->BindBufferMemory(device, buffer->handle, buffer->memory, 0) == VK_SUCCESS)
        return buffer;
    destroy_buffer(copier, buffer);
    return NULL;
}

const struct ps_image_buffer *ps_copier_add_buffer(struct ps_copier *copier, size_t size,
                                                   enum ps_copy_direction direction)
{
    const struct ps_device *device = copier->device;
    bool is_read = direction == PS_FROM_IMAGE;
    if (!copier->image_count)
        find_images(copier);

    /* Each kind is best kept near its reader. */
    struct ps_image_buffer *buffer = create_buffer(
        copier, size,
        is_read ? VK_BUFFER_USAGE_TRANSFER_DST_BIT
                : VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT,
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
        is_read ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    if (!buffer || device->vk.MapMemory(device->handle, buffer->memory, 0, VK_WHOLE_SIZE, 0,
                                        &buffer->pixels) != VK_SUCCESS) {
        destroy_buffer(copier, buffer);
        return NULL;
    }
    buffer->next = copier->buffers;
    return copier->buffers = buffer;
}

void ps_copier_remove_buffer(struct ps_copier *copier, const struct ps_image_buffer *buffer)
{
    struct ps_image_buffer **link = &copier->buffers;
    while (*link != buffer)
        link = &(*link)->next;
    struct ps_image_buffer *removed = *link;
    *link = removed->next;
    destroy_buffer(copier, removed);
    /* Another buffer may come to have its address. */
    for (uint32_t i = 0; i < copier->batch_count; i++)
        copier->batches[i].is_recorded = false;
}

void ps_copier_poll(struct ps_copier *copier)
{
    for (uint32_t i = 0; i < copier->batch_count; i++) {
        struct batch *batch = &copier->batches[i];
        if (!batch->is_pending)
            continue;
        VkResult result = copier->device->vk.GetFenceStatus(copier->device->handle, batch->fence);
        batch->is_pending = result != VK_SUCCESS && result != VK_ERROR_DEVICE_LOST;
    }
}

bool ps_copier_is_using(const struct ps_copier *copier, const struct ps_image_buffer *buffer)
{
    for (uint32_t i = 0; i < copier->batch_count; i++) {
        const struct batch *batch = &copier->batches[i];
        if (batch->is_pending && (batch->copies[PS_FROM_IMAGE].buffer == buffer ||
                                  batch->copies[PS_TO_IMAGE].buffer == buffer))
            return true;
    }
    return false;
}

static void finish_batch(const struct ps_copier *copier, struct batch *batch)
{
    copier->device->vk.DestroyCommandPool(copier->device->handle, batch->pool, NULL);
    copier->device->vk.DestroyFence(copier->device->handle, batch->fence, NULL);
    if (batch->blend_set.pool)
        copier->device->vk.DestroyDescriptorPool(copier->device->handle, batch->blend_set.pool,
                                                 NULL);
    destroy_buffer(copier, batch->scene);
    *batch = (struct batch){0};
}

static bool init_batch(const struct ps_copier *copier, struct batch *batch, uint32_t family)
{
    const struct ps_device *device = copier->device;
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .queueFamilyIndex = family};
    VkCommandBufferAllocateInfo commands = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandBufferCount = 1};
    /* A call that fails leaves its output undefined. */
    VkFence created;
    if (device->vk.CreateCommandPool(device->handle, &pool, NULL, &commands.commandPool) !=
        VK_SUCCESS)
        return false;
    *batch = (struct batch){.pool = commands.commandPool, .family = family};
    if (device->vk.AllocateCommandBuffers(device->handle, &commands, &batch->commands) ==
            VK_SUCCESS &&
        device->set_loader_data(device->handle, batch->commands) == VK_SUCCESS &&
        copier->device->vk.CreateFence(device->handle, &fence, NULL, &created) == VK_SUCCESS) {
        batch->fence = created;
        return true;
    }
    finish_batch(copier, batch);
    return false;
}

/* Prefers the batch that had this image before, whose commands may still be right. */
static struct batch *take_batch(struct ps_copier *copier, uint32_t family, uint32_t image)
{
    struct batch *idle = NULL;
    for (uint32_t i = 0; i < copier->batch_count; i++) {
        struct batch *batch = &copier->batches[i];
        if (batch->is_pending)
            continue;
        if (batch->family == family && batch->image == image)
            return batch;
        idle = batch->family == family ? batch : idle;
    }
    if (copier->batch_count == MOST_BATCHES)
        return idle;
    struct batch *fresh = &copier->batches[copier->batch_count];
    if (!init_batch(copier, fresh, family))
        return NULL;
    copier->batch_count++;
    return fresh;
}

/* Continues from where the previous barrier left the image. */
static void change_layout(const struct ps_copier *copier, VkCommandBuffer commands,
                          VkImageMemoryBarrier *barrier, VkImageLayout layout, VkAccessFlags access)
{
    barrier->oldLayout = barrier->newLayout;
    barrier->srcAccessMask = barrier->dstAccessMask;
    barrier->newLayout = layout;
    barrier->dstAccessMask = access;
    bool is_first = barrier->oldLayout == VK_IMAGE_LAYOUT_PRESENT_SRC_KHR;
    bool is_last = layout == VK_IMAGE_LAYOUT_PRESENT_SRC_KHR;
    copier->device->vk.CmdPipelineBarrier(
        commands, is_first ? VK_PIPELINE_STAGE_ALL_COMMANDS_BIT : VK_PIPELINE_STAGE_TRANSFER_BIT,
        is_last ? VK_PIPELINE_STAGE_ALL_COMMANDS_BIT : VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL,
        0, NULL, 1, barrier);
}

static VkBufferImageCopy region_of(const VkRect2D *area)
{
    return (VkBufferImageCopy){.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                               .imageOffset = {area->offset.x, area->offset.y, 0},
                               .imageExtent = {area->extent.width, area->extent.height, 1}};
}

static bool provide_scene(const struct ps_copier *copier, struct batch *batch,
                          const struct ps_image_buffer *picture)
{
    if (!batch->scene || batch->scene->size < picture->size) {
        destroy_buffer(copier, batch->scene);
        batch->scene =
            create_buffer(copier, picture->size,
                          VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                              VK_BUFFER_USAGE_STORAGE_BUFFER_BIT,
                          0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    }
    return batch->scene && ps_blender_bind(copier->blender, &batch->blend_set, picture->handle,
                                           batch->scene->handle);
}

static void copy_out(const struct ps_copier *copier, VkCommandBuffer commands,
                     VkImageMemoryBarrier *barrier, const VkRect2D *area, VkBuffer buffer)
{
    const VkBufferImageCopy region = region_of(area);
    if (barrier->newLayout != VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL)
        change_layout(copier, commands, barrier, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
                      VK_ACCESS_TRANSFER_READ_BIT);
    copier->device->vk.CmdCopyImageToBuffer(commands, barrier->image, barrier->newLayout, buffer, 1,
                                            &region);
}

static bool record(const struct ps_copier *copier, struct batch *batch)
{
    const struct ps_device *device = copier->device;
    const struct ps_copy *read = &batch->copies[PS_FROM_IMAGE],
                         *write = &batch->copies[PS_TO_IMAGE];
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkCommandBuffer commands = batch->commands;
    /* An app that gave no semaphore relies on the order of the queue. */
    VkImageMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .dstAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                    .newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
                                    .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .image = copier->images[batch->image],
                                    .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    if (copier->device->vk.ResetCommandPool(device->handle, batch->pool, 0) != VK_SUCCESS ||
        device->vk.BeginCommandBuffer(commands, &begin) != VK_SUCCESS)
        return false;

    if (read->buffer) {
        const VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                         VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
        copy_out(copier, commands, &barrier, &read->area, read->buffer->handle);
        copier->device->vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                                              VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL,
                                              0, NULL);
    }
    if (write->buffer) {
        const VkBufferImageCopy region = region_of(&write->area);
        VkBuffer source = write->buffer->handle;
        if (write->veil && provide_scene(copier, batch, write->buffer)) {
            source = batch->scene->handle;
            copy_out(copier, commands, &barrier, &write->area, source);
            ps_blender_record(copier->blender, commands, &batch->blend_set, write->veil,
                              write->area.extent);
        }
        change_layout(copier, commands, &barrier, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                      VK_ACCESS_TRANSFER_WRITE_BIT);
        copier->device->vk.CmdCopyBufferToImage(commands, source, barrier.image, barrier.newLayout,
                                                1, &region);
    }
    change_layout(copier, commands, &barrier, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR, 0);
    return device->vk.EndCommandBuffer(commands) == VK_SUCCESS;
}

static bool load_batch(const struct ps_copier *copier, struct batch *batch, uint32_t image,
                       const struct ps_copy *copies)
{
    if (!batch->is_recorded || batch->image != image ||
        memcmp(batch->copies, copies, sizeof(batch->copies)) != 0) {
        batch->image = image;
        memcpy(batch->copies, copies, sizeof(batch->copies));
        batch->is_recorded = record(copier, batch);
    }
    return batch->is_recorded &&
           copier->device->vk.ResetFences(copier->device->handle, 1, &batch->fence) == VK_SUCCESS;
}

static bool provide_semaphore(struct ps_copier *copier, uint32_t image)
{
    const VkSemaphoreCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    VkSemaphore created;
    if (!copier->copied[image] && copier->device->vk.CreateSemaphore(copier->device->handle, &info,
                                                                     NULL, &created) == VK_SUCCESS)
        copier->copied[image] = created;
    return copier->copied[image] != VK_NULL_HANDLE;
}

static bool can_copy(const struct ps_device *device, const struct ps_queue *queue)
{
    if (!queue || queue->family >= device->family_count)
        return false;
    const VkQueueFamilyProperties *family = &device->families[queue->family];
    const VkExtent3D *grain = &family->minImageTransferGranularity;
    return family->queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT) ||
           (family->queueFlags & VK_QUEUE_TRANSFER_BIT && grain->width == 1 && grain->height == 1);
}

/* Submits a batch that waits for what this present would have. */
static VkResult submit_in_place_of(const struct ps_device *device, VkQueue queue,
                                   const VkPresentInfoKHR *info, VkSubmitInfo batch, VkFence fence)
{
    VkPipelineStageFlags *stages = alloca((info->waitSemaphoreCount + 1) * sizeof(*stages));
    for (uint32_t i = 0; i < info->waitSemaphoreCount; i++)
        stages[i] = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    batch.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO;
    batch.waitSemaphoreCount = info->waitSemaphoreCount;
    batch.pWaitSemaphores = info->pWaitSemaphores;
    batch.pWaitDstStageMask = stages;
    return device->vk.QueueSubmit(queue, 1, &batch, fence);
}

const char *ps_copier_submit(struct ps_copier *copier, VkQueue queue, uint32_t image,
                             const struct ps_copy copies[PS_COPY_DIRECTIONS],
                             VkPresentInfoKHR *info)
{
    struct ps_device *device = copier->device;
    const struct ps_queue *record = ps_queue_of(device, queue);
    if (!can_copy(device, record))
        return "the presenting queue cannot copy part of an image";
    if (image >= copier->image_count)
        return "the swapchain has too many images";

    struct ps_copy possible[PS_COPY_DIRECTIONS], *write = &possible[PS_TO_IMAGE];
    memcpy(possible, copies, sizeof(possible));
    if (write->veil &&
        !(device->families[record->family].queueFlags & VK_QUEUE_COMPUTE_BIT &&
          atomic_load(&copier->blender->is_ready) && ps_can_blend(write->buffer->size)))
        write->veil = NULL;

    struct batch *batch = take_batch(copier, record->family, image);
    if (!batch || !provide_semaphore(copier, image) || !load_batch(copier, batch, image, possible))
        return refused;
    const VkSubmitInfo work = {.commandBufferCount = 1,
                               .pCommandBuffers = &batch->commands,
                               .signalSemaphoreCount = 1,
                               .pSignalSemaphores = &copier->copied[image]};
    if (submit_in_place_of(device, queue, info, work, batch->fence) != VK_SUCCESS)
        return refused;
    batch->is_pending = true;
    info->waitSemaphoreCount = 1;
    info->pWaitSemaphores = &copier->copied[image];
    return NULL;
}

void ps_return_semaphores(const struct ps_device *device, VkQueue queue,
                          const VkPresentInfoKHR *ours, const VkPresentInfoKHR *app)
{
    const VkSubmitInfo signals = {.signalSemaphoreCount = app->waitSemaphoreCount,
                                  .pSignalSemaphores = app->pWaitSemaphores};
    submit_in_place_of(device, queue, ours, signals, VK_NULL_HANDLE);
}

void ps_copier_wait(struct ps_copier *copier)
{
    VkFence fences[MOST_BATCHES];
    uint32_t count = 0;
    for (uint32_t i = 0; i < copier->batch_count; i++) {
        if (copier->batches[i].is_pending)
            fences[count++] = copier->batches[i].fence;
    }
    if (count)
        copier->device->vk.WaitForFences(copier->device->handle, count, fences, VK_TRUE,
                                         PS_LONGEST_APP_WAIT_NS);
    ps_copier_poll(copier);
}

static bool is_busy(const struct ps_copier *copier)
{
    for (uint32_t i = 0; i < copier->batch_count; i++) {
        if (copier->batches[i].is_pending)
            return true;
    }
    return false;
}

void ps_copier_destroy(struct ps_copier *copier)
{
    /* What a stuck queue still uses is better leaked. */
    if (!copier || is_busy(copier))
        return;
    for (uint32_t i = 0; i < copier->batch_count; i++)
        finish_batch(copier, &copier->batches[i]);
    for (uint32_t i = 0; i < copier->image_count; i++)
        copier->device->vk.DestroySemaphore(copier->device->handle, copier->copied[i], NULL);
    for (struct ps_image_buffer *buffer = copier->buffers, *next; buffer; buffer = next) {
        next = buffer->next;
        destroy_buffer(copier, buffer);
    }
    free(copier);
}
