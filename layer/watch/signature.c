#include "watch/signature.h"

#include <math.h>

#define MOST_READ_IN_CELL 8 /* pixels, each way */

struct run {
    uint32_t first, step, count;
};

/* The pixels that stand for a cell, one way. In a region of few pixels, cells share them. */
static struct run run_of(uint32_t cell, uint32_t length)
{
    uint32_t first = cell * length / PS_SIGNATURE_SIDE;
    uint32_t size = (cell + 1) * length / PS_SIGNATURE_SIDE - first;
    uint32_t step = size ? (size + MOST_READ_IN_CELL - 1) / MOST_READ_IN_CELL : 1;
    return (struct run){first, step, size ? (size + step - 1) / step : 1};
}

/* The usual formats have a byte for each channel, and their order does not matter to a change. */
static void take_cell_of_bytes(uint8_t colour[3], const uint8_t *pixels, uint32_t width,
                               struct run across, struct run down)
{
    uint32_t first = 0, second = 0, third = 0, count = across.count * down.count;
    if (count == 0)
        return;
    for (uint32_t row = 0; row < down.count; row++) {
        size_t at = 4 * ((size_t)(down.first + row * down.step) * width + across.first);
        for (uint32_t column = 0; column < across.count; column++, at += 4 * across.step) {
            first += pixels[at];
            second += pixels[at + 1];
            third += pixels[at + 2];
        }
    }
    colour[0] = (uint8_t)((first + count / 2) / count);
    colour[1] = (uint8_t)((second + count / 2) / count);
    colour[2] = (uint8_t)((third + count / 2) / count);
}

static uint64_t pixel_at(const char *pixels, size_t index, size_t bytes)
{
    uint64_t pixel = 0;
    if (bytes == 4)
        memcpy(&pixel, pixels + index * 4, 4);
    else if (bytes == 8)
        memcpy(&pixel, pixels + index * 8, 8);
    else
        memcpy(&pixel, pixels + index * 2, 2);
    return pixel;
}

static void take_cell(uint8_t colour[3], const char *pixels, uint32_t width, struct run across,
                      struct run down, const struct ps_pixel_format *format)
{
    float sums[3] = {0};
    for (uint32_t row = 0; row < down.count; row++) {
        size_t at = (size_t)(down.first + row * down.step) * width + across.first;
        for (uint32_t column = 0; column < across.count; column++, at += across.step) {
            uint64_t pixel = pixel_at(pixels, at, format->bytes);
            sums[PS_RED] += ps_channel_value(format, pixel, PS_RED);
            sums[PS_GREEN] += ps_channel_value(format, pixel, PS_GREEN);
            sums[PS_BLUE] += ps_channel_value(format, pixel, PS_BLUE);
        }
    }
    for (int channel = 0; channel < 3; channel++) {
        float mean = sums[channel] / (float)(across.count * down.count);
        /* Floating-point pixels hold linear light, which has no upper limit. */
        if (format->is_float)
            mean = sqrtf(mean / (1 + mean));
        colour[channel] = (uint8_t)lrintf(255 * mean);
    }
}

void ps_signature_take(struct ps_signature *signature, const void *pixels, VkExtent2D extent,
                       const struct ps_pixel_format *format)
{
    for (uint32_t y = 0; y < PS_SIGNATURE_SIDE; y++) {
        for (uint32_t x = 0; x < PS_SIGNATURE_SIDE; x++) {
            struct run across = run_of(x, extent.width), down = run_of(y, extent.height);
            if (format->bits[PS_RED] == 8)
                take_cell_of_bytes(signature->cells[y][x], pixels, extent.width, across, down);
            else
                take_cell(signature->cells[y][x], pixels, extent.width, across, down, format);
        }
    }
}

float ps_signature_distance(const struct ps_signature *a, const struct ps_signature *b)
{
    const uint8_t *first = (const uint8_t *)a->cells, *second = (const uint8_t *)b->cells;
    int squares = 0;
    for (size_t i = 0; i < sizeof(a->cells); i++)
        squares += (first[i] - second[i]) * (first[i] - second[i]);
    return sqrtf((float)squares / sizeof(a->cells));
}
