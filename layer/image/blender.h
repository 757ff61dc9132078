/*
 * Lets the scene show through a picture's background. A compute shader does it between two buffers,
 * on the bits as they are stored. So it serves every format, and a swapchain's images need no usage
 * but copies, which keeps their compression and direct scanout.
 *
 * A device has one blender. The worker builds it, since no present may wait for a compiler.
 */
#ifndef PS_IMAGE_BLENDER_H
#define PS_IMAGE_BLENDER_H

#include "driver/device.h"
#include "image/format.h"

#include <pthread.h>

/* The shader takes so many bytes at a time, so each buffer's size is a multiple of it. */
#define PS_BLEND_BYTES 8

/*
 * Each pixel of the picture that equals `key` becomes a colour between two, as the scene behind it
 * goes from black to white. Nothing counts as brighter than white, so text stays legible in HDR.
 */
struct ps_veil {
    float over_black[4], over_white[4], white[4];
    uint32_t shift[4], bits[4];
    uint32_t key[2];
    uint32_t pixel_bits, is_float;
};

/* `background` is an sRGB colour from 0 to 1, through which this share of the scene shows. */
void ps_veil_init(struct ps_veil *veil, const struct ps_pixel_format *format, VkColorSpaceKHR space,
                  const double background[3], double share);

struct ps_blender {
    const struct ps_device *device;
    pthread_mutex_t lock; /* held while it is built */
    bool was_claimed;     /* the worker's */
    atomic_bool is_ready; /* from then on the rest is constant, for any thread */
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline pipeline;
};

void ps_blender_init(struct ps_blender *blender, const struct ps_device *device);
void ps_blender_finish(struct ps_blender *blender);

/* True the first time. ps_blender_build must then follow, and the device lasts until it has. */
bool ps_blender_claim(struct ps_blender *blender);
void ps_blender_build(struct ps_blender *blender);

/* What one command buffer needs. Its owner destroys the pool. */
struct ps_blend_set {
    VkDescriptorPool pool;
    VkDescriptorSet handle;
};

/* For a blender that is ready, and a set that is zeroed or idle. False if the driver refuses. */
bool ps_blender_bind(const struct ps_blender *blender, struct ps_blend_set *set, VkBuffer picture,
                     VkBuffer scene);

/* Leaves the result in the scene's buffer. It goes between the copies to and from there. */
void ps_blender_record(const struct ps_blender *blender, VkCommandBuffer commands,
                       const struct ps_blend_set *set, const struct ps_veil *veil,
                       VkExtent2D extent);

/* Whether one dispatch covers a buffer of this size on every device. */
bool ps_can_blend(size_t size);

#endif
