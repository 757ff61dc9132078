/* What sets the frame rate. docs/metrics.md lists the rules in the order in which they are tried.
 */
#ifndef PRESENTSCOPE_ANALYSIS_BOUND_H
#define PRESENTSCOPE_ANALYSIS_BOUND_H

#include "analysis/summary.h"

/* The rest of the summary is filled in. `scratch` has room for its span. */
enum bound find_bound(const struct summary *summary, double *scratch);

#endif
