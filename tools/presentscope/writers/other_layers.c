#include "writers/other_layers.h"

#include <presentscope/known_layers.h>
#include <string.h>

struct sentence describe_layers(const struct swapchain *swapchain)
{
    struct sentence line = {""};

    if (swapchain->layers_above)
        SAY(line, "above presentscope's: %s", swapchain->layers_above);
    if (swapchain->layers_beneath)
        SAY(line, "%s: %s", line.text[0] ? "; beneath" : "beneath presentscope's",
            swapchain->layers_beneath);
    return line;
}

const char *what_layers_hide(const struct swapchain *swapchain)
{
    if (swapchain->generates_unseen)
        return "lsfg-vk's frames are not seen: for latency and the displayed rate, its folder must "
               "come before presentscope's in XDG_DATA_DIRS";
    if (swapchain->present_mode == PS_MODE_UNKNOWN && swapchain->layers_above &&
        strstr(swapchain->layers_above, PS_GAMESCOPE_LAYER))
        return "The present mode is not known, and --present-mode cannot change it: gamescope's "
               "layer lies above presentscope's, and hides it";
    return NULL;
}
