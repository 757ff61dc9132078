/* Turns what other tools say of each present into frames. They give durations, not instants. */
#ifndef PRESENTSCOPE_LOG_IMPORT_PRESENTS_H
#define PRESENTSCOPE_LOG_IMPORT_PRESENTS_H

#include "log/intake.h"

#define LONGEST_DURATION 1e15 /* eleven days */

/* The rows that share a fault, which gets one warning. */
struct flaw {
    size_t count, first_line;
};

static inline void count_flaw(struct flaw *flaw, size_t line)
{
    if (flaw->count++ == 0)
        flaw->first_line = line;
}

/* Durations are in nanoseconds, and NAN when the file does not have them. */
struct present {
    size_t line;
    struct series *series;
    double time, time_step; /* in the time column's unit: its value, and its last digit's worth */
    double lead;            /* from `time` to the present */
    double interval;        /* since the present before */
    double cpu_busy, in_present, gpu_busy;
    double waited, since_start, late_held;                 /* only in our own exports */
    double since_marked_start;                             /* which the app has told */
    double until_gpu_begin, until_ready, until_displayed;  /* from the present */
    double display_change;                                 /* since the frame displayed before */
    double since_input, since_click, since_answered_press; /* until the present */
    double since_marked_input;                             /* likewise, by latency markers */
    bool has_bad_interval; /* its cell is bad, so the time column stands in for it */
    bool has_bad_cell;     /* any, which has had its warning */
    bool is_dropped;
    bool is_generated; /* by the driver, between the app's own */
    bool waits_for_refresh;
};

/* The presents of one swapchain. */
struct series {
    char *app, *address;
    double pid;
    double last_in_present; /* for the reader's use */

    /* Used by presents_to_log(). */
    struct present *first, *last, *neighbour;
    size_t swapchain;
    double begin, number, last_shown;
};

/* It starts as zeros, and is so again after presents_finish(). */
struct presents {
    struct present *items;
    size_t count;
    void *series; /* a tsearch() tree */
    struct series *recent;

    double time_unit;  /* the nanoseconds in one of the time column */
    bool has_ticks;    /* that is only the usual length of a tick */
    double time_slack; /* how far the column may stray from the intervals, beyond its rounding */
    char *gpu, *driver;
    double width, height;
};

/* Adds a present with nothing known of it. The result holds until the next call. */
struct present *presents_add(struct presents *presents, size_t line, const char *app, double pid,
                             const char *address);

/* Fills the intake's log. Returns false when the rows contradict each other. */
bool presents_to_log(struct presents *presents, struct intake *intake);

void presents_finish(struct presents *presents);

/* These tools write 0 for what they did not measure. */
static inline double unless_zero(double value)
{
    return value == 0 ? NAN : value;
}

#endif
