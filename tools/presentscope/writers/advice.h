#ifndef PRESENTSCOPE_WRITERS_ADVICE_H
#define PRESENTSCOPE_WRITERS_ADVICE_H

#include "analysis/culprit.h"
#include "writers/words.h"

/* What to do next about the hitches of that culprit. */
struct sentence describe_next_step(const struct log *log, const struct culprit *culprit);

#endif
