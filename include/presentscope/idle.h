/* An `idle` line as a plain value, for the layer that writes it and the command that reads it. */
#ifndef PRESENTSCOPE_IDLE_H
#define PRESENTSCOPE_IDLE_H

#include <stdbool.h>
#include <stddef.h>

/* Time in which no frame was due. Times are in nanoseconds. */
struct ps_idle {
    double begin, end;
    bool is_hidden;  /* its window was; or else the app slept waiting for events */
    bool is_ongoing; /* a later one with the same beginning replaces it */
};

/* In order of time. None overlaps another. */
struct ps_idle_spans {
    struct ps_idle *items;
    size_t count;
};

/* Waking takes a moment, and is timed only to a tick. What took less after idling is no frame time.
 */
#define PS_LONGEST_WAKING_NS 34e6

#endif
