/*
 * An app that gives a `preTransform` draws its picture turned, and the viewer sees it upright.
 * These lead from what the viewer sees to the image. Plain functions; any thread.
 */
#ifndef PS_IMAGE_TURN_H
#define PS_IMAGE_TURN_H

#include <vulkan/vulkan_core.h>

/* It also leads back. */
VkExtent2D ps_turn_extent(VkSurfaceTransformFlagBitsKHR transform, VkExtent2D upright);

/* A pixel, and an area that is not empty, of a picture of the size `whole`. */
VkOffset2D ps_turn_pixel(VkSurfaceTransformFlagBitsKHR transform, VkExtent2D whole,
                         VkOffset2D pixel);
VkRect2D ps_turn_area(VkSurfaceTransformFlagBitsKHR transform, VkExtent2D whole, VkRect2D area);

#endif
