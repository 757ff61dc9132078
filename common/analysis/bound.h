/* Gathers from a summary what the rules of <presentscope/bound.h> need. */
#ifndef PRESENTSCOPE_ANALYSIS_BOUND_H
#define PRESENTSCOPE_ANALYSIS_BOUND_H

#include "analysis/summary.h"

/* The rest of the summary is filled in. `scratch` has room for its span. */
enum ps_bound find_bound(const struct summary *summary, double *scratch);

#endif
