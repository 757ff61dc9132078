/* A part of a log as a log of its own. */
#ifndef PRESENTSCOPE_LOG_EXCERPT_H
#define PRESENTSCOPE_LOG_EXCERPT_H

#include "log/log.h"

#include <stdio.h>

/*
 * Copies what the layer would have written for a capture of the presents from one instant to
 * another. `log` is what was read from `in`, a plain file. Returns false if that cannot be read.
 */
bool write_excerpt(FILE *out, FILE *in, const struct log *log, double from, double to);

#endif
