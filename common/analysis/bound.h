/* What sets the frame rate. apply_rules has the rules, in order. */
#ifndef PRESENTSCOPE_ANALYSIS_BOUND_H
#define PRESENTSCOPE_ANALYSIS_BOUND_H

#include "analysis/frame.h"

enum ps_bound {
    PS_BOUND_UNKNOWN,
    PS_BOUND_CPU,
    PS_BOUND_GPU,
    PS_BOUND_DISPLAY,
    PS_BOUND_LIMITER,
    PS_BOUND_APP_LIMIT,
    PS_BOUND_COUNT,
};

extern const char *const ps_bound_labels[PS_BOUND_COUNT]; /* NULL for the unknown one */

/* The shares of one core that threads used, or were waiting for. */
struct ps_load {
    double presenter, busiest, process;
};

struct ps_load ps_load_of(const struct ps_sample *tally); /* all NAN for NULL */

/* Whether the app's threads are known to leave the CPU idle for much of each frame. */
bool ps_mostly_sleeps(struct ps_load load);

struct summary;

/* `scratch` has room for a value of each frame. */
enum ps_bound find_bound(const struct summary *summary, double *scratch);

#endif
