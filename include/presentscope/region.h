/* The value of PRESENTSCOPE_WATCH. Plain values and functions; any thread. */
#ifndef PRESENTSCOPE_REGION_H
#define PRESENTSCOPE_REGION_H

#include <stdbool.h>
#include <stdint.h>

#define PS_CENTER_SIDE 64
#define PS_LONGEST_REGION_SIDE 512

/* In the pixels of a swapchain's image, from its top left corner. */
struct ps_region {
    uint32_t x, y, width, height;
    bool is_centered; /* and then x and y mean nothing */
};

/* Takes "center" or "X,Y,W,H". Returns false for anything else, and for a side that is too long. */
bool ps_region_parse(struct ps_region *region, const char *text);

/* The part of it that lies in an image of this size. Its width is 0 if there is none. */
struct ps_region ps_region_within(struct ps_region region, uint32_t width, uint32_t height);

#endif
