/* An app's first frames are slow because it is still starting, and that is no stutter. */
#ifndef PRESENTSCOPE_ANALYSIS_STARTUP_H
#define PRESENTSCOPE_ANALYSIS_STARTUP_H

#include "analysis/summary.h"

/* Sets the summary's `startup`, and takes those frames' hitches out of its list. */
void tell_startup_apart(struct summary *summary);

#endif
