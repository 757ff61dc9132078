/* An app's first frames are slow because it is still starting, and that is no stutter. */
#ifndef PRESENTSCOPE_ANALYSIS_STARTUP_H
#define PRESENTSCOPE_ANALYSIS_STARTUP_H

#include "analysis/summary.h"

/* Sets the summary's `startup`, and takes those frames' hitches out of its list. */
void tell_startup_apart(struct summary *summary);

#define STEADY_TIME (3 * NS_PER_S)

/* The stalls with which a span begins: all that come before STEADY_TIME has passed without one. */
struct loading {
    size_t frames;  /* before the one that ends the last stall */
    double stalled; /* the time in them */
    bool is_over;   /* that steady time is in the span */
};

/* Far longer than most hitches, and than a frame of this game. */
bool is_stall(struct span span, size_t index, double usual_frame_time);

/* It goes by the presents alone, so the frames need not have been arranged. */
struct loading find_loading(struct span span, double usual_frame_time);

#endif
