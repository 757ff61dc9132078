/* The layer's own format: JSON Lines, parsed on every core and added to the log in order. */
#ifndef PRESENTSCOPE_LOG_LINES_H
#define PRESENTSCOPE_LOG_LINES_H

#include "log/intake.h"

/* It also takes what no format recognises, to say what is wrong with it. */
extern const struct format lines_format;

#endif
