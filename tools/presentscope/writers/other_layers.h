/* The layers around ours, in words. */
#ifndef PRESENTSCOPE_WRITERS_OTHER_LAYERS_H
#define PRESENTSCOPE_WRITERS_OTHER_LAYERS_H

#include "writers/words.h"

/* Empty if the log names none. */
struct sentence describe_layers(const struct swapchain *swapchain);

/* What their order costs and how to change it, or NULL. */
const char *what_layers_hide(const struct swapchain *swapchain);

#endif
