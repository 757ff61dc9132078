/*
 * Copies rectangles out of and into a swapchain's images, just before they are presented.
 *
 *     the app's semaphores -> our batch: read, then write -> our semaphore -> the present
 *
 * The batch goes to the presenting queue, whose family owns the image by then. Any family will
 * do, though one that cannot compute writes opaquely. No present waits for the GPU, and no Vulkan
 * object is created until a copy is wanted. It belongs to the thread that has the swapchain.
 */
#ifndef PS_IMAGE_COPIER_H
#define PS_IMAGE_COPIER_H

#include "image/blender.h"

enum ps_copy_direction {
    PS_FROM_IMAGE,
    PS_TO_IMAGE,
    PS_COPY_DIRECTIONS,
};

struct ps_image_facts {
    const struct ps_pixel_format *format;
    VkColorSpaceKHR colour_space;
    VkExtent2D extent;
    VkSurfaceTransformFlagBitsKHR transform;
};

/* The copier owns it. Any thread may use `pixels` while no copy does. */
struct ps_image_buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    void *pixels;
    size_t size;
    struct ps_image_buffer *next;
};

/* The buffer's rows have no gaps. Without a buffer, nothing is copied. */
struct ps_copy {
    const struct ps_image_buffer *buffer;
    VkRect2D area;
    const struct ps_veil *veil; /* for a write that lets the image show through, where it can */
};

struct ps_copier;

/* Returns NULL when out of memory. */
struct ps_copier *ps_copier_create(struct ps_device *device, VkSwapchainKHR swapchain,
                                   const struct ps_blender *blender);

/* Before the driver destroys the swapchain: gives our batches a bounded time to end. */
void ps_copier_wait(struct ps_copier *copier);

/* Afterwards, when no present can be waiting for our semaphores. It takes NULL. */
void ps_copier_destroy(struct ps_copier *copier);

/* Returns NULL if the driver refuses. */
const struct ps_image_buffer *ps_copier_add_buffer(struct ps_copier *copier, size_t size,
                                                   enum ps_copy_direction direction);

/* No copy may be using it. */
void ps_copier_remove_buffer(struct ps_copier *copier, const struct ps_image_buffer *buffer);

/* Finds out which batches have ended, for ps_copier_is_using and ps_copier_submit. */
void ps_copier_poll(struct ps_copier *copier);
bool ps_copier_is_using(const struct ps_copier *copier, const struct ps_image_buffer *buffer);

/*
 * Returns NULL, having put our semaphore in place of those that `info` waits for. Otherwise it
 * returns why nothing was submitted, and `info` is as it was.
 */
const char *ps_copier_submit(struct ps_copier *copier, VkQueue queue, uint32_t image,
                             const struct ps_copy copies[PS_COPY_DIRECTIONS],
                             VkPresentInfoKHR *info);

/*
 * A present that runs out of memory must leave its semaphores as they were, so that the app can try
 * again. This signals the app's once more, in exchange for ours.
 */
void ps_return_semaphores(const struct ps_device *device, VkQueue queue,
                          const VkPresentInfoKHR *ours, const VkPresentInfoKHR *app);

#endif
