/* Joins slow frames into hitches, and gives each its cause. */
#ifndef PRESENTSCOPE_ANALYSIS_HITCHES_H
#define PRESENTSCOPE_ANALYSIS_HITCHES_H

#include "analysis/pace.h"

#include <presentscope/causes.h>

#define HITCH_NEIGHBOURS 16 /* ordinary frames on each side of a hitch that its cause rests on */
#define STARTUP_FRAMES 5    /* a window's first presents, which are no hitches */

/* What was seen, and so what a hitch's `measured` and `usual` are. */
enum evidence {
    EVIDENCE_APP_TIME,
    EVIDENCE_UNEVEN_APP_TIME, /* `usual` is the previous frame's */
    EVIDENCE_COMPILE_TIME,
    EVIDENCE_GPU_TIME,
    EVIDENCE_SYNC_TIME,
    EVIDENCE_BLOCKED_TIME,
    EVIDENCE_HELD_TIME,
    EVIDENCE_NEW_SWAPCHAIN, /* the time between the presents */
    EVIDENCE_READY_WAIT,    /* from ready to displayed */
    EVIDENCE_LATENCY,       /* the ready time is not known */
    EVIDENCE_NEVER_CAME,    /* the time from the last present to the last sign of life */
    EVIDENCE_NONE,
};

/* One or more slow frames, each beginning as the one before it ends. */
struct hitch {
    double begin, duration;
    double lost;    /* beyond what as many usual frames would have taken */
    double outside; /* the length of its frames that a range holds only in part */
    size_t frames;
    uint32_t frames_by_cause[PS_CAUSE_COUNT];
    double compiler; /* the id of a thread whose compile held one of its frames up, or 0 */
    bool displayed;  /* it lies between displayed frames, not between presents */
    bool recurs;     /* see rhythm.h */

    /* The rest is about its longest frame. */
    double longest_begin, longest, expected;
    size_t index;   /* the frame that ended that interval */
    size_t culprit; /* the frame that the evidence is about */
    enum ps_cause cause;
    struct ps_finding finding; /* what the kernel and the sensors say of the suspect */

    /* Where Vulkan's own times show that the frame spent too long. */
    enum ps_cause suspect;
    enum evidence evidence;
    double measured, usual;
    bool missed_refresh; /* the evidence is short of the hitch, which waited for the next refresh */
};

static inline double end_of(const struct hitch *hitch)
{
    return hitch->begin + hitch->duration;
}

struct hitches {
    struct hitch *items; /* in order of time; the caller frees them */
    size_t count;
    struct span span; /* which their indexes count in: the span with the frames around it */
    double overdue;   /* the length of a last frame that never came, or 0 */
    size_t frames;    /* this and the next are sums over the items */
    double lost;
    double duration_within, lost_within; /* of the frames that are in the span's own figures */
    struct cadence cadence;
    size_t startup_frames; /* up to the last slow one of the first presents, or of the loading */
    struct {
        size_t frames;
        double duration, lost;
    } in_loading;  /* the slow frames that would be hitches but for that */
    bool is_early; /* later frames may yet show that the run opened with a hitch */
    bool searched; /* the series was long enough to tell */
};

/*
 * What is known beyond a span's frames. It starts zeroed. One who keeps only the latest frames
 * calls forget_frames() before dropping the others, and so finds the hitches of the whole run.
 */
struct surroundings {
    struct pace presented, displayed; /* as the frames before the span left them */
    double loading_end; /* an instant, if the frames before the span showed one; or 0 */
    double silence;     /* from the last present to the app's last sign of life */

    /*
     * Where the span is a range, so many frames of its window lie in memory before and after it,
     * and the paces are from before those. A slow frame counts if it overlaps `from` to `to`.
     */
    size_t before, after;
    double from, to;
};

static inline struct span with_frames_around(struct span span,
                                             const struct surroundings *surroundings)
{
    span.frames -= surroundings->before;
    span.count += surroundings->before + surroundings->after;
    return span;
}

/* Takes in the span's first `count` frames. */
void forget_frames(struct surroundings *surroundings, struct span span, size_t count);

struct hitch_search {
    struct span span; /* with the frames around it */
    const struct surroundings *surroundings;
    bool displayed;  /* and between presents where displays are unknown; or else only the latter */
    bool has_unseen; /* some frame that was not discarded has no display time */
    size_t intervals, intervals_in_range;
    double median_display_interval;
    double overdue; /* the length of a last frame that never came, or 0 */
};

struct hitches find_hitches(const struct hitch_search *search);

/* Drops the hitches that are shorter than that. Their time is still no time of play. */
void keep_hitches_from(struct hitches *hitches, double least_duration);

#endif
