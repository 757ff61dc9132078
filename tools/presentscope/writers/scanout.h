/* How frames reached the screen, and which of their display times are estimates. */
#ifndef PRESENTSCOPE_WRITERS_SCANOUT_H
#define PRESENTSCOPE_WRITERS_SCANOUT_H

#include "writers/words.h"

/* Empty if the log does not say. */
struct sentence describe_scanout(const struct summary *summary);

/* Completes "Latency is an estimate: ". Empty if no frame says that it is one. */
struct sentence describe_estimates(struct span span);

#endif
