/*
 * What sets the frame rate. The command and the HUD share these rules, which docs/metrics.md lists
 * in the order in which they are tried. Plain functions; times are nanoseconds, or NAN.
 */
#ifndef PRESENTSCOPE_BOUND_H
#define PRESENTSCOPE_BOUND_H

#include <presentscope/causes.h>
#include <presentscope/vocabulary.h>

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

/* Frames over which a limiter's errors cancel and those of work add up, and how many it takes. */
#define PS_BLOCK_FRAMES 16
#define PS_FEWEST_BLOCKS 4

/* The shares of one core that threads used, or were waiting for. */
struct ps_load {
    double presenter, busiest, process;
};

/* Medians, unless noted. A width is an interquartile range. */
struct ps_pace {
    double frame, frame_width, mean_frame;
    double block, block_width; /* of the mean frame time in each block */
    double cpu, blocked, held;
    double gpu, gpu_at_least;
    double refresh, pacing_period, queue_depth, discarded_percent;
    struct ps_load load;
    enum ps_present_mode mode;
    bool is_shown; /* most frames are known to have reached the display */
    bool is_imported, is_translated;
};

struct ps_load ps_load_of(const struct ps_sample *tally); /* all NAN for NULL */

/* Whether the app's threads are known to leave the CPU idle for much of each frame. */
bool ps_mostly_sleeps(struct ps_load load);

enum ps_bound ps_find_bound(const struct ps_pace *pace);

static inline bool ps_is_whole_refreshes(double cycles)
{
    return cycles > 0.5 && fabs(cycles - round(cycles)) < 0.1;
}

#endif
