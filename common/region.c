#include <presentscope/region.h>

#include <stdlib.h>
#include <string.h>

#define MOST_DIGITS 5

/* Returns what follows the number and its spaces, or NULL. */
static const char *read_number(const char *text, uint32_t *number)
{
    text += strspn(text, " ");
    size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > MOST_DIGITS)
        return NULL;
    *number = (uint32_t)strtoul(text, NULL, 10);
    return text + digits + strspn(text + digits, " ");
}

bool ps_region_parse(struct ps_region *region, const char *text)
{
    *region = (struct ps_region){0, 0, PS_CENTER_SIDE, PS_CENTER_SIDE, true};
    if (strcasecmp(text, "center") == 0)
        return true;

    region->is_centered = false;
    uint32_t *numbers[] = {&region->x, &region->y, &region->width, &region->height};
    for (int i = 0; i < 4; i++) {
        text = read_number(text, numbers[i]);
        if (!text || *text++ != (i < 3 ? ',' : '\0'))
            return false;
    }
    return region->width >= 1 && region->width <= PS_LONGEST_REGION_SIDE && region->height >= 1 &&
           region->height <= PS_LONGEST_REGION_SIDE;
}

struct ps_region ps_region_within(struct ps_region region, uint32_t width, uint32_t height)
{
    if (region.is_centered) {
        region.x = width > region.width ? (width - region.width) / 2 : 0;
        region.y = height > region.height ? (height - region.height) / 2 : 0;
    }
    if (region.x >= width || region.y >= height)
        return (struct ps_region){0};
    uint32_t right = width - region.x, below = height - region.y;
    return (struct ps_region){region.x, region.y, region.width < right ? region.width : right,
                              region.height < below ? region.height : below, false};
}
