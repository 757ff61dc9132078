/* Logs with every type of line, from the layer's own writer. */
#ifndef PRESENTSCOPE_TESTS_RANDOM_LOG_H
#define PRESENTSCOPE_TESTS_RANDOM_LOG_H

#include "analysis/frame.h"
#include "random.h"

#include <stdio.h>

/*
 * Writes a log of `count` frames. Unless `frames` is NULL, it gets what the layer gives to the
 * analysis for each, which the caller finishes.
 */
void write_random_log(FILE *file, struct random *random, size_t count, struct frame *frames);

#endif
