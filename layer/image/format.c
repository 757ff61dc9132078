#include "image/format.h"

#include "base/memory.h"

#include <math.h>

/* A copy stores bits as they are, so an sRGB format is no different from its UNORM twin. */
static const struct {
    VkFormat names[4];
    struct ps_pixel_format format;
} formats[] = {
    {{VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_B8G8R8A8_SRGB}, {4, {16, 8, 0, 24}, {8, 8, 8, 8}, false}},
    {{VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_A8B8G8R8_UNORM_PACK32,
      VK_FORMAT_A8B8G8R8_SRGB_PACK32},
     {4, {0, 8, 16, 24}, {8, 8, 8, 8}, false}},
    {{VK_FORMAT_A2R10G10B10_UNORM_PACK32}, {4, {20, 10, 0, 30}, {10, 10, 10, 2}, false}},
    {{VK_FORMAT_A2B10G10R10_UNORM_PACK32}, {4, {0, 10, 20, 30}, {10, 10, 10, 2}, false}},
    {{VK_FORMAT_R16G16B16A16_UNORM}, {8, {0, 16, 32, 48}, {16, 16, 16, 16}, false}},
    {{VK_FORMAT_R16G16B16A16_SFLOAT}, {8, {0, 16, 32, 48}, {16, 16, 16, 16}, true}},
    {{VK_FORMAT_R5G6B5_UNORM_PACK16}, {2, {11, 5, 0, 0}, {5, 6, 5, 0}, false}},
    {{VK_FORMAT_B5G6R5_UNORM_PACK16}, {2, {0, 5, 11, 0}, {5, 6, 5, 0}, false}},
    {{VK_FORMAT_A1R5G5B5_UNORM_PACK16}, {2, {10, 5, 0, 15}, {5, 5, 5, 1}, false}},
};

const struct ps_pixel_format *ps_pixel_format_of(VkFormat format)
{
    for (size_t i = 0; i < PS_COUNT(formats) && format != VK_FORMAT_UNDEFINED; i++) {
        for (size_t j = 0; j < PS_COUNT(formats[i].names); j++) {
            if (formats[i].names[j] == format)
                return &formats[i].format;
        }
    }
    return NULL;
}

static uint64_t half_of(double value)
{
    if (value < 0x1p-14)
        return (uint64_t)lround(value * 0x1p24);
    int exponent;
    double fraction = frexp(value, &exponent);
    /* A fraction that rounds up to 1 carries into the exponent. */
    return ((uint64_t)(exponent + 14) << 10) + (uint64_t)lround(fraction * 2048 - 1024);
}

uint64_t ps_pack_pixel(const struct ps_pixel_format *format, const double values[3])
{
    uint64_t pixel = 0;
    for (int channel = PS_RED; channel <= PS_ALPHA; channel++) {
        double value = channel == PS_ALPHA ? 1 : fmax(values[channel], 0);
        uint32_t largest = (1u << format->bits[channel]) - 1;
        uint64_t code = format->is_float ? half_of(fmin(value, 65504))
                                         : (uint64_t)lround(fmin(value, 1) * largest);
        pixel |= code << format->shift[channel];
    }
    return pixel;
}
