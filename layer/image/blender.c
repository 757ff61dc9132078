#include "image/blender.h"

#include "image/colour.h"

#define GROUP_SIZE 128 /* as in the shader */
#define MOST_GROUPS 65535
#define BUFFERS 2

static const uint32_t shader[] = {
#include "image/blend.inc"
};

struct constants {
    struct ps_veil veil;
    uint32_t count;
};

void ps_veil_init(struct ps_veil *veil, const struct ps_pixel_format *format, VkColorSpaceKHR space,
                  const double background[3], double share)
{
    double over_black[3], over_white[3], white[3] = {1, 1, 1};
    for (int i = 0; i < 3; i++) {
        over_black[i] = background[i];
        over_white[i] = background[i] + share * (1 - background[i]);
    }
    ps_convert_colour(space, over_black);
    ps_convert_colour(space, over_white);
    ps_convert_colour(space, white);

    uint64_t key = ps_pack_pixel(format, over_black);
    *veil = (struct ps_veil){.key = {(uint32_t)key, (uint32_t)(key >> 32)},
                             .pixel_bits = 8u * format->bytes,
                             .is_float = format->is_float};
    for (int i = 0; i < 3; i++) {
        veil->over_black[i] = (float)over_black[i];
        veil->over_white[i] = (float)over_white[i];
        /* In scRGB's white, an integer format is at its limit. */
        veil->white[i] = format->is_float || white[i] < 1 ? (float)white[i] : 1;
        veil->shift[i] = format->shift[i];
        veil->bits[i] = format->bits[i];
    }
}

void ps_blender_init(struct ps_blender *blender, const struct ps_device *device)
{
    *blender = (struct ps_blender){.device = device};
    pthread_mutex_init(&blender->lock, NULL);
}

void ps_blender_finish(struct ps_blender *blender)
{
    const struct ps_device *device = blender->device;

    pthread_mutex_lock(&blender->lock);
    if (blender->set_layout) {
        device->vk.DestroyPipeline(device->handle, blender->pipeline, NULL);
        device->vk.DestroyPipelineLayout(device->handle, blender->layout, NULL);
        device->vk.DestroyDescriptorSetLayout(device->handle, blender->set_layout, NULL);
    }
    pthread_mutex_unlock(&blender->lock);
    pthread_mutex_destroy(&blender->lock);
}

bool ps_blender_claim(struct ps_blender *blender)
{
    if (blender->was_claimed)
        return false;
    blender->was_claimed = true;
    pthread_mutex_lock(&blender->lock);
    return true;
}

/* A call that fails leaves its output undefined. */
static bool create_layouts(struct ps_blender *blender)
{
    const struct ps_device *device = blender->device;
    const VkDescriptorSetLayoutBinding bindings[BUFFERS] = {
        {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL},
        {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL}};
    const VkDescriptorSetLayoutCreateInfo set_info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0, BUFFERS, bindings};
    VkDescriptorSetLayout set_layout;
    if (device->vk.CreateDescriptorSetLayout(device->handle, &set_info, NULL, &set_layout) !=
        VK_SUCCESS)
        return false;
    blender->set_layout = set_layout;

    const VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(struct constants)};
    const VkPipelineLayoutCreateInfo info = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, NULL, 0, 1, &set_layout, 1, &range};
    VkPipelineLayout layout;
    if (device->vk.CreatePipelineLayout(device->handle, &info, NULL, &layout) != VK_SUCCESS)
        return false;
    blender->layout = layout;
    return true;
}

static bool create_pipeline(struct ps_blender *blender)
{
    const struct ps_device *device = blender->device;
    const VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0,
                                           sizeof(shader), shader};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"},
        .layout = blender->layout};
    if (device->vk.CreateShaderModule(device->handle, &code, NULL, &info.stage.module) !=
        VK_SUCCESS)
        return false;

    VkResult result = device->vk.CreateComputePipelines(device->handle, VK_NULL_HANDLE, 1, &info,
                                                        NULL, &blender->pipeline);
    device->vk.DestroyShaderModule(device->handle, info.stage.module, NULL);
    return result == VK_SUCCESS;
}

void ps_blender_build(struct ps_blender *blender)
{
    atomic_store(&blender->is_ready, create_layouts(blender) && create_pipeline(blender));
    pthread_mutex_unlock(&blender->lock);
}

static bool provide_set(const struct ps_blender *blender, struct ps_blend_set *set)
{
    const struct ps_device *device = blender->device;
    const VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, BUFFERS};
    const VkDescriptorPoolCreateInfo pool = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, 1, 1, &size};
    VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL,
                                        set->pool, 1, &blender->set_layout};
    if (set->handle)
        return true;
    if (!set->pool && device->vk.CreateDescriptorPool(device->handle, &pool, NULL,
                                                      &info.descriptorPool) != VK_SUCCESS)
        return false;
    set->pool = info.descriptorPool;
    return device->vk.AllocateDescriptorSets(device->handle, &info, &set->handle) == VK_SUCCESS;
}

bool ps_blender_bind(const struct ps_blender *blender, struct ps_blend_set *set, VkBuffer picture,
                     VkBuffer scene)
{
    if (!provide_set(blender, set))
        return false;

    const VkDescriptorBufferInfo buffers[BUFFERS] = {{picture, 0, VK_WHOLE_SIZE},
                                                     {scene, 0, VK_WHOLE_SIZE}};
    VkWriteDescriptorSet writes[BUFFERS];
    for (uint32_t i = 0; i < BUFFERS; i++)
        writes[i] = (VkWriteDescriptorSet){.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                           .dstSet = set->handle,
                                           .dstBinding = i,
                                           .descriptorCount = 1,
                                           .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                           .pBufferInfo = &buffers[i]};
    blender->device->vk.UpdateDescriptorSets(blender->device->handle, BUFFERS, writes, 0, NULL);
    return true;
}

void ps_blender_record(const struct ps_blender *blender, VkCommandBuffer commands,
                       const struct ps_blend_set *set, const struct ps_veil *veil,
                       VkExtent2D extent)
{
    const struct ps_device_calls *vk = &blender->device->vk;
    uint32_t size = extent.width * extent.height * (veil->pixel_bits / 8);
    const struct constants constants = {*veil, (size + PS_BLEND_BYTES - 1) / PS_BLEND_BYTES};
    const VkMemoryBarrier before = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                    VK_ACCESS_TRANSFER_WRITE_BIT,
                                    VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
    const VkMemoryBarrier after = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                   VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_TRANSFER_READ_BIT};

    vk->CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                           VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1, &before, 0, NULL, 0, NULL);
    vk->CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, blender->pipeline);
    vk->CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, blender->layout, 0, 1,
                              &set->handle, 0, NULL);
    vk->CmdPushConstants(commands, blender->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                         sizeof(constants), &constants);
    vk->CmdDispatch(commands, (constants.count + GROUP_SIZE - 1) / GROUP_SIZE, 1, 1);
    vk->CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                           VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1, &after, 0, NULL, 0, NULL);
}

bool ps_can_blend(size_t size)
{
    return size <= (size_t)MOST_GROUPS * GROUP_SIZE * PS_BLEND_BYTES;
}
