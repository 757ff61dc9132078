/* Everything that is known about a span of frames. Times are in nanoseconds; NAN is unmeasured. */
#ifndef PRESENTSCOPE_ANALYSIS_SUMMARY_H
#define PRESENTSCOPE_ANALYSIS_SUMMARY_H

#include "analysis/budget.h"
#include "analysis/gaps.h"
#include "analysis/generated.h"
#include "analysis/hitches.h"
#include "analysis/idle.h"
#include "analysis/rhythm.h"
#include "analysis/statistics.h"
#include "analysis/table.h"
#include "analysis/usage.h"

/* How long a frame was shown. */
enum refresh_bin {
    REFRESHES_1,
    REFRESHES_2,
    REFRESHES_3,
    REFRESHES_4_OR_MORE,
    REFRESHES_BETWEEN, /* no whole number: tearing, or a display that does not keep to its rate */
    REFRESH_BINS,
};

/* With fewer intervals than these, a low is little more than the slowest one. */
#define FRAMES_FOR_LOW_1 100
#define FRAMES_FOR_LOW_0_1 1000

struct rates {
    double mean, low_1, low_0_1;
};

/* The slow first frames of a window. With none, `fps_after` is the presented rate. */
struct startup {
    size_t frames;
    double duration, fps_after;
};

struct input_figures {
    double error;   /* the largest of any event's time */
    size_t presses; /* frames that were the first able to use one */
    bool is_marked; /* markers, and not presents, tied most events to their frames */

    /* From the presses that were answered if there are any, and else from all input. */
    double budget[BUDGET_PART_COUNT];
};

#define METRIC_MEMBER(id, member, ...) struct distribution member;

struct summary {
    struct span span;
    uint64_t fields; /* those that any of its frames has */
    double duration, lost;
    struct idle_time idle; /* a part of the duration */
    double
        overdue; /* a last frame that never came, or 0. It counts as an interval of both series */
    size_t statuses[PS_STATUS_COUNT];
    double discarded_percent;
    bool sampled; /* the log is not a list of frames: there is a mean rate, and nothing else */

    enum ps_stage stage; /* where latency ends; the worst, if swapchains differ */
    bool mixed_stages;
    bool latency_is_estimate, latency_is_lower_bound;             /* for any frame */
    size_t scanouts[PS_SCANOUT_COUNT], tearing[PS_TEARING_COUNT]; /* of frames not discarded */
    double clock_error;
    union {
        struct distribution of[METRIC_COUNT];
        struct {
            METRICS_AND_FIGURES(METRIC_MEMBER, NO_ROW, NO_ROW)
        };
    };
    double missed_targets, pacing_period;
    bool gpu_is_partial; /* GPU times leave out batches, and so are lower bounds */

    enum low_method low_method;
    struct rates presented, displayed; /* only their means count generated frames */
    double rendered;                   /* the game's own rate, where frames are generated */
    struct multipliers multipliers;
    struct gaps present_gaps, display_gaps;
    struct startup startup;

    double refresh; /* as it last was */
    enum ps_refresh_mode refresh_mode;
    enum ps_present_mode present_mode;
    double refreshes_per_frame;
    size_t refresh_counts[REFRESH_BINS];

    double budget[BUDGET_PART_COUNT];
    enum ps_bound bound;
    struct input_figures input;

    bool follows_display; /* hitches were sought between displayed frames, not between presents */
    struct hitches hitches;
    struct rhythm rhythm;
    struct usage usage;
};

/* The summary points into the span's frames. */
void summary_init(struct summary *summary, struct span span, double lost, enum low_method method);
void summary_init_within(struct summary *summary, struct span span,
                         const struct surroundings *surroundings, double lost,
                         enum low_method method);
void summary_finish(struct summary *summary);

/* Most logs lack most fields, and need not be gone through for them. */
static inline struct span frames_if_any_has(const struct summary *summary, uint64_t fields)
{
    struct span span = summary->span;

    span.count = summary->fields & fields ? span.count : 0;
    return span;
}

static inline double idle_total(const struct summary *summary)
{
    return summary->idle.waiting + summary->idle.hidden;
}

/* How far a metric's values can be trusted. */
bool is_telling(const struct summary *summary, enum metric_id id); /* or else it is left out */
bool is_estimate(const struct summary *summary, enum metric_id id);
bool is_lower_bound(const struct summary *summary, enum metric_id id);

/* Nothing is known to have been shown, and most frames are known not to have been. */
bool shows_nothing(const struct summary *summary);

/* Of the series that the lows and the hitches come from. */
const struct rates *followed_rates(const struct summary *summary);
const struct gaps *followed_gaps(const struct summary *summary);

/* The rates of a series if nothing at all happened in its long gaps, which it also returns. */
struct rates rates_at_worst(const struct summary *summary, bool displayed, struct gaps *gaps);

/* The presented rate without start-up and the hitches' overruns, at most the median's. */
double rate_between_hitches(const struct summary *summary);

/* How many intervals the lows come from. */
size_t low_intervals(const struct summary *summary);

/* How many hitches have that cause, and how many of their slow frames. */
size_t hitches_of(const struct summary *summary, enum ps_cause cause);
size_t slow_frames_of(const struct summary *summary, enum ps_cause cause);

/* Writes the longest hitches, longest first, and returns how many: at most `room`. */
size_t worst_hitches(const struct summary *summary, const struct hitch **worst, size_t room);

/* Counts the values in `bins` equal bins from `low` to `high`, leaving out the rest. */
void histogram(struct span span, frame_metric *metric, double low, double high, size_t *counts,
               size_t bins);

#endif
