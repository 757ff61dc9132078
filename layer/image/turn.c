#include "image/turn.h"

#include "base/time.h"

#define EITHER(turn)                                                                               \
    (VK_SURFACE_TRANSFORM_##turn##_BIT_KHR |                                                       \
     VK_SURFACE_TRANSFORM_HORIZONTAL_MIRROR_##turn##_BIT_KHR)
#define MIRRORED                                                                                   \
    (VK_SURFACE_TRANSFORM_HORIZONTAL_MIRROR_BIT_KHR |                                              \
     VK_SURFACE_TRANSFORM_HORIZONTAL_MIRROR_ROTATE_90_BIT_KHR |                                    \
     VK_SURFACE_TRANSFORM_HORIZONTAL_MIRROR_ROTATE_180_BIT_KHR |                                   \
     VK_SURFACE_TRANSFORM_HORIZONTAL_MIRROR_ROTATE_270_BIT_KHR)

VkExtent2D ps_turn_extent(VkSurfaceTransformFlagBitsKHR transform, VkExtent2D upright)
{
    return transform & (EITHER(ROTATE_90) | EITHER(ROTATE_270))
               ? (VkExtent2D){upright.height, upright.width}
               : upright;
}

/* Vulkan mirrors first, and then turns clockwise. */
VkOffset2D ps_turn_pixel(VkSurfaceTransformFlagBitsKHR transform, VkExtent2D whole,
                         VkOffset2D pixel)
{
    int32_t right = (int32_t)whole.width - 1, bottom = (int32_t)whole.height - 1;
    int32_t x = transform & MIRRORED ? right - pixel.x : pixel.x, y = pixel.y;

    if (transform & EITHER(ROTATE_90))
        return (VkOffset2D){bottom - y, x};
    if (transform & EITHER(ROTATE_180))
        return (VkOffset2D){right - x, bottom - y};
    return transform & EITHER(ROTATE_270) ? (VkOffset2D){y, right - x} : (VkOffset2D){x, y};
}

VkRect2D ps_turn_area(VkSurfaceTransformFlagBitsKHR transform, VkExtent2D whole, VkRect2D area)
{
    VkOffset2D first = ps_turn_pixel(transform, whole, area.offset);
    VkOffset2D last = ps_turn_pixel(transform, whole,
                                    (VkOffset2D){area.offset.x + (int32_t)area.extent.width - 1,
                                                 area.offset.y + (int32_t)area.extent.height - 1});

    return (VkRect2D){{(int32_t)ps_min(first.x, last.x), (int32_t)ps_min(first.y, last.y)},
                      ps_turn_extent(transform, area.extent)};
}
