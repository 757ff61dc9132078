/*
 * Finds the first frame whose pixels answer a press. It learns the largest change that the region
 * makes by itself from one frame to the next, and gives an answer only when nothing else can
 * explain it. Say that change is 2:
 *
 *     change    1  2  1  1  2  40  35  9  1  1     the 40 answers the press
 *     change    1  2  1  1  2   5  12  30 31 30    no answer: the 5 may have been its beginning
 *                     ^ press
 *
 * Plain functions. A zeroed detector knows nothing yet.
 */
#ifndef PS_WATCH_DETECTOR_H
#define PS_WATCH_DETECTOR_H

#include "base/time.h"
#include "watch/signature.h"

/* From a press to the present of its answer. */
#define PS_LONGEST_ANSWER_NS (500 * PS_MS)

#define PS_REMEMBERED_PERIODS 12
#define PS_RECENT_INTERVALS 4

struct ps_sighting {
    uint64_t frame;
    int64_t present_ns;
    struct ps_signature signature;
};

struct ps_detector {
    struct ps_sighting previous;
    int64_t intervals_ns[PS_RECENT_INTERVALS];

    /* Ordinary frames are those in which no press shows. Only they count as time here. */
    int64_t ordinary_ns;
    uint64_t ordinary_frames;
    float largest_changes[PS_REMEMBERED_PERIODS];
    float usual_interval_ns;

    int64_t press_ns;         /* the one that awaits its answer, or 0 */
    int64_t unclear_until_ns; /* an answer may still come to a press that was given up */
    int64_t stirred_until_ns; /* the region has not come to rest */
    int64_t sequel_until_ns;  /* while it is stirred, that is still the answer playing out */
    int doubt;                /* presses that changed nothing, less the answers since */
    int64_t delay_ns, earlier_delay_ns; /* from the last two presses to their first large change */
    bool may_return;                    /* to the picture from before the answer */
    struct ps_signature before_answer;
};

/*
 * Takes each frame, with the press that it was the first able to use or 0. Returns the time of the
 * press that it answers, or 0. After a frame is left out, learning starts afresh.
 */
int64_t ps_detect(struct ps_detector *detector, const struct ps_sighting *sighting,
                  int64_t press_ns);

#endif
