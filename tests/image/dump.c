#include "dump.h"

#include "shim.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_IMAGES 16

static VkDevice device;
static VkExtent3D extent;
static VkDeviceSize size;
static VkBuffer buffer;
static VkCommandBuffer commands;
static void *pixels;

void dump_prepare(VkDevice handle, VkSwapchainCreateInfoKHR *info)
{
    if (!getenv("DISGUISE_DUMP"))
        return;
    device = handle;
    info->imageUsage |= VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
    extent = (VkExtent3D){info->imageExtent.width, info->imageExtent.height, 1};
    size =
        (info->imageFormat >= VK_FORMAT_R16G16B16A16_UNORM ? 8 : 4) * extent.width * extent.height;

    VkBufferCreateInfo storage = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = size,
                                  .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkMemoryAllocateInfo amount = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, size, 0};
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                    VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, 0};
    VkCommandBufferAllocateInfo one = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                       .commandBufferCount = 1};
    VkDeviceMemory memory;
    if (shim_next.CreateBuffer(device, &storage, NULL, &buffer) ||
        shim_next.AllocateMemory(device, &amount, NULL, &memory) ||
        shim_next.BindBufferMemory(device, buffer, memory, 0) ||
        shim_next.MapMemory(device, memory, 0, size, 0, &pixels) ||
        shim_next.CreateCommandPool(device, &pool, NULL, &one.commandPool) ||
        shim_next.AllocateCommandBuffers(device, &one, &commands))
        abort();
    memcpy(commands, device, sizeof(void *));
}

/* Lavapipe has one queue and no layouts, so an idle queue is all that a copy needs. */
void dump_image(VkQueue queue, const VkPresentInfoKHR *info)
{
    const char *path = getenv("DISGUISE_DUMP");
    if (!path)
        return;
    VkImage images[MOST_IMAGES];
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkBufferImageCopy whole = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                               .imageExtent = extent};
    VkSubmitInfo batch = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &commands};
    if (shim_next.GetSwapchainImagesKHR(device, info->pSwapchains[0], &(uint32_t){MOST_IMAGES},
                                        images) ||
        shim_next.QueueWaitIdle(queue) || shim_next.BeginCommandBuffer(commands, &begin))
        abort();
    shim_next.CmdCopyImageToBuffer(commands, images[info->pImageIndices[0]],
                                   VK_IMAGE_LAYOUT_GENERAL, buffer, 1, &whole);
    if (shim_next.EndCommandBuffer(commands) ||
        shim_next.QueueSubmit(queue, 1, &batch, VK_NULL_HANDLE) || shim_next.QueueWaitIdle(queue))
        abort();

    char draft[PATH_MAX];
    snprintf(draft, sizeof(draft), "%s.new", path);
    FILE *file = fopen(draft, "wb");
    if (!file || fwrite(pixels, size, 1, file) != 1 || fclose(file) || rename(draft, path))
        abort();
}
