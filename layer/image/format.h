/* How a swapchain's pixels lie in memory. Plain functions; any thread. */
#ifndef PS_IMAGE_FORMAT_H
#define PS_IMAGE_FORMAT_H

#include <vulkan/vulkan_core.h>

#include <stdbool.h>
#include <string.h>

enum ps_channel {
    PS_RED,
    PS_GREEN,
    PS_BLUE,
    PS_ALPHA,
};

/* A pixel is a little-endian integer of `bytes` bytes. */
struct ps_pixel_format {
    uint8_t bytes;
    uint8_t shift[4], bits[4]; /* by enum ps_channel */
    bool is_float;
};

/* NULL for a format that we can neither read nor write. */
const struct ps_pixel_format *ps_pixel_format_of(VkFormat format);

/* An opaque pixel with these red, green and blue values, as they are to be stored. */
uint64_t ps_pack_pixel(const struct ps_pixel_format *format, const double values[3]);

/* Negative numbers and those that are not finite give 0. */
static inline float ps_half_value(uint32_t half)
{
    uint32_t bits = (half << 13) + ((127u - 15) << 23);
    float value;
    memcpy(&value, &bits, sizeof(value));
    return half < 0x0400 ? (float)half * 0x1p-24f : half < 0x7c00 ? value : 0;
}

/* From 0 to 1, or beyond in a floating-point format. */
static inline float ps_channel_value(const struct ps_pixel_format *format, uint64_t pixel,
                                     enum ps_channel channel)
{
    uint32_t largest = (1u << format->bits[channel]) - 1;
    uint32_t code = (uint32_t)(pixel >> format->shift[channel]) & largest;
    return format->is_float ? ps_half_value(code) : (float)code * (1 / (float)largest);
}

#endif
