/*
 * Makes a note of the sightings that fits its share of the log. Each step of thinning keeps fewer
 * threads, gives light functions' time to their callers, cuts outer calls and coarsens the times.
 * Ordinary frames are thinned by the same rule as the slow one, so their difference stays true.
 */
#ifndef PS_STACKS_THINNING_H
#define PS_STACKS_THINNING_H

#include "log/stacks_line.h"
#include "stacks/sightings.h"

struct ps_thinning {
    const struct ps_stacks_note *head; /* the note's times and words */
    const struct ps_sightings *sightings;
    const struct ps_code *codes;
    int chiefs[2];      /* the threads that are always kept */
    const int *ignored; /* and those that never are */
    size_t ignored_count;
    size_t most_bytes;
};

/* Returns NULL without memory. Its line exceeds `most_bytes` only if the last step was not enough.
 */
struct ps_stacks_note *ps_thin(const struct ps_thinning *job);

/* The length of its line, or a little more. */
size_t ps_stacks_line_size(const struct ps_stacks_note *stacks);

#endif
