/* Finds the cause of one slow frame. */
#ifndef PRESENTSCOPE_ANALYSIS_SUSPECTS_H
#define PRESENTSCOPE_ANALYSIS_SUSPECTS_H

#include "analysis/hitches.h"

struct search {
    struct span span;
    bool displayed;
    size_t unblamed; /* the first frame after the previous slow one */
    size_t neighbours[2 *
                      HITCH_NEIGHBOURS]; /* the nearest ordinary frames, which show what is usual */
    size_t neighbour_count;
};

/* Fills in the cause and the evidence of a hitch of one frame. */
void explain(const struct search *search, struct hitch *hitch);

#endif
