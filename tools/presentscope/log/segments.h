/* The stretches of a window between changes of settings. */
#ifndef PRESENTSCOPE_LOG_SEGMENTS_H
#define PRESENTSCOPE_LOG_SEGMENTS_H

#include "log/log.h"

struct segment {
    struct span span;
    double lost;
    char settings[160]; /* the values of those that change anywhere in the log */
};

/* Starts as a log and a window, which may be NULL, and zeros. */
struct segment_walk {
    const struct log *log;
    const struct window *window;
    size_t next_frame, next_mark;
    const char *in_force[PS_SETTING_COUNT];
};

/* Gives each segment that has frames, in order; but none if there would be only one. */
bool next_segment(struct segment_walk *walk, struct segment *segment);

#endif
