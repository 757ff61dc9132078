/* Makes a colour look the same in every colour space. A plain function; any thread. */
#ifndef PS_IMAGE_COLOUR_H
#define PS_IMAGE_COLOUR_H

#include <vulkan/vulkan_core.h>

/*
 * Turns an sRGB colour, encoded and from 0 to 1, into the values to store. In HDR, white becomes
 * the 203 cd/m² that ITU-R BT.2408 gives to graphics. A space that we do not know counts as sRGB.
 */
void ps_convert_colour(VkColorSpaceKHR space, double colour[3]);

#endif
