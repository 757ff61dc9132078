/* Names that the layer, the command and the tests share. */
#ifndef PRESENTSCOPE_NAMES_H
#define PRESENTSCOPE_NAMES_H

#define PS_LAYER_NAME "VK_LAYER_PRESENTSCOPE_timing"
#define PS_LOG_FORMAT 1

#endif
