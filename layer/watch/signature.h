/* What is kept of a watched region: the mean colours of a coarse grid. Plain functions. */
#ifndef PS_WATCH_SIGNATURE_H
#define PS_WATCH_SIGNATURE_H

#include "image/format.h"

#define PS_SIGNATURE_SIDE 8

/* From 0 to 255, in steps that look about equally large. */
struct ps_signature {
    uint8_t cells[PS_SIGNATURE_SIDE][PS_SIGNATURE_SIDE][3];
};

/* The rows have no gaps. However large the region, it reads at most 64 by 64 pixels of it. */
void ps_signature_take(struct ps_signature *signature, const void *pixels, VkExtent2D extent,
                       const struct ps_pixel_format *format);

/* The root mean square of the differences. */
float ps_signature_distance(const struct ps_signature *a, const struct ps_signature *b);

#endif
