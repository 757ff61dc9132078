/* Hitches that recur at a fixed period point to a timer: a poll, an autosave, a sensor read. */
#ifndef PRESENTSCOPE_ANALYSIS_RHYTHM_H
#define PRESENTSCOPE_ANALYSIS_RHYTHM_H

#include "analysis/hitches.h"

struct rhythm {
    size_t count; /* 0 when there is none */
    double period;
    enum ps_cause cause; /* that they all share, or PS_CAUSE_COUNT */
};

/* Finds the one with the most hitches, and sets their `recurs`. */
struct rhythm find_rhythm(struct hitches *hitches);

#endif
