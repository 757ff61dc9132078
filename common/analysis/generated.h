/*
 * Joins each rendered frame with the generated ones that were presented just before it. The
 * analysis then sees the game's own frames, each of which counts its generated ones.
 */
#ifndef PRESENTSCOPE_ANALYSIS_GENERATED_H
#define PRESENTSCOPE_ANALYSIS_GENERATED_H

#include "analysis/frame.h"

/* One swapchain's generated frames that await their rendered one. Zeroed, it is empty. */
struct generated_run {
    struct frame joined;
    bool is_open;
};

/*
 * Takes a swapchain's next frame. Returns false if the run has kept it. Otherwise the frame now
 * begins where the run did, has the run's first number, and is still the caller's.
 */
bool join_generated(struct generated_run *run, struct frame *frame, bool is_generated);

void generated_run_finish(struct generated_run *run);

/* The number of the present that follows this frame's own. */
double number_after(const struct frame *frame);

/* Images for each of the game's frames. Both are NAN where nothing says that frames are generated.
 */
struct multipliers {
    double presented, displayed;
};
struct multipliers multipliers_of(struct span span);

#endif
