#include "watch/detector.h"

#include <math.h>
#include <stdlib.h>

#define PERIOD_NS (250 * PS_MS)
#define SHORTEST_LEARNING_NS PS_SECOND
#define FEWEST_LEARNING_FRAMES 10
#define REST_NS (150 * PS_MS) /* what stood out this long before a press may still be going on */
#define LONGEST_SEQUEL_NS (2 * PS_SECOND)
#define MOST_DOUBT 4
#define SAME_DELAY_NS (40 * PS_MS)

/* A change stands out, or is beyond doubt, at the usual one times a factor plus a margin. */
#define STANDOUT_FACTOR 1.5f
#define STANDOUT_MARGIN 0.25f
#define CERTAIN_FACTOR 3
#define CERTAIN_MARGIN 1

static void learn(struct ps_detector *detector, float change, int64_t interval_ns)
{
    interval_ns = ps_min(interval_ns, PERIOD_NS);
    int64_t before = detector->ordinary_ns / PERIOD_NS;
    detector->ordinary_ns += interval_ns;
    int64_t period = detector->ordinary_ns / PERIOD_NS;
    float *largest = &detector->largest_changes[period % PS_REMEMBERED_PERIODS];
    *largest = period == before ? fmaxf(*largest, change) : change;

    float weight = fmaxf(1 / (float)++detector->ordinary_frames, 1.0f / 64);
    detector->usual_interval_ns += weight * ((float)interval_ns - detector->usual_interval_ns);
}

/* A scene moves further in a long frame, and an engine's pipeline may show that a little later. */
static float usual_change(const struct ps_detector *detector)
{
    float largest = 0, stretch = 1;
    for (int i = 0; i < PS_REMEMBERED_PERIODS; i++)
        largest = fmaxf(largest, detector->largest_changes[i]);
    for (int i = 0; i < PS_RECENT_INTERVALS && detector->usual_interval_ns > 0; i++)
        stretch = fmaxf(stretch, (float)detector->intervals_ns[i] / detector->usual_interval_ns);
    return largest * stretch;
}

static bool has_learned(const struct ps_detector *detector)
{
    return detector->ordinary_ns >= SHORTEST_LEARNING_NS &&
           detector->ordinary_frames >= FEWEST_LEARNING_FRAMES;
}

static void give_up(struct ps_detector *detector, int64_t press_ns)
{
    detector->press_ns = 0;
    detector->unclear_until_ns = press_ns + PS_LONGEST_ANSWER_NS;
}

static void take_press(struct ps_detector *detector, int64_t press_ns)
{
    /* With two presses under way, nothing tells which of them is answered. */
    bool is_alone = !detector->press_ns && press_ns >= detector->unclear_until_ns;
    if (has_learned(detector) && is_alone && press_ns >= detector->stirred_until_ns)
        detector->press_ns = press_ns;
    else
        give_up(detector, press_ns);
    detector->earlier_delay_ns = detector->delay_ns;
    detector->delay_ns = 0;
}

/* The first change that stands out decides, one way or the other. */
static int64_t judge(struct ps_detector *detector, bool is_certain)
{
    int64_t press_ns = detector->press_ns;
    if (!is_certain) {
        give_up(detector, press_ns);
        return 0;
    }
    /* Where presses go unanswered, a rare event of the scene will at last follow one by chance. */
    bool is_believed = detector->doubt == 0;
    detector->press_ns = 0;
    detector->doubt -= !is_believed;
    return is_believed ? press_ns : 0;
}

/* Whether a change that stands out follows from a press, and so says nothing of the scene. */
static bool follows_press(struct ps_detector *detector, const struct ps_sighting *sighting,
                          bool is_awaited, float standout)
{
    int64_t now_ns = sighting->present_ns;
    bool was_stirred = now_ns < detector->stirred_until_ns;
    detector->stirred_until_ns = now_ns + REST_NS;
    if (is_awaited && !was_stirred) {
        detector->before_answer = detector->previous.signature;
        detector->may_return = true;
    }
    if (is_awaited) {
        detector->sequel_until_ns = now_ns + LONGEST_SEQUEL_NS;
        return true;
    }

    /* A flash ends, or the button is let go. */
    bool has_returned =
        detector->may_return &&
        ps_signature_distance(&sighting->signature, &detector->before_answer) <= standout;
    bool is_sequel = was_stirred && now_ns < detector->sequel_until_ns;
    detector->may_return &= is_sequel && !has_returned;
    if (!is_sequel)
        detector->sequel_until_ns = 0;
    return is_sequel || has_returned;
}

/*
 * After the camera has moved, answers no longer stand out. Learning them would keep it so for as
 * long as the presses go on. They give themselves away by coming equally late each time.
 */
static bool is_hidden_answer(struct ps_detector *detector, bool is_large, int64_t now_ns)
{
    if (is_large && !detector->delay_ns)
        detector->delay_ns = now_ns - detector->press_ns;
    return detector->delay_ns && detector->earlier_delay_ns &&
           llabs(detector->delay_ns - detector->earlier_delay_ns) <= SAME_DELAY_NS;
}

int64_t ps_detect(struct ps_detector *detector, const struct ps_sighting *sighting,
                  int64_t press_ns)
{
    if (!detector->previous.present_ns || sighting->frame != detector->previous.frame + 1)
        *detector = (struct ps_detector){.previous = *sighting};
    int64_t now_ns = sighting->present_ns, interval_ns = now_ns - detector->previous.present_ns;
    detector->intervals_ns[sighting->frame % PS_RECENT_INTERVALS] = interval_ns;

    if (detector->press_ns && now_ns - detector->press_ns > PS_LONGEST_ANSWER_NS) {
        detector->press_ns = 0;
        detector->doubt += detector->doubt < MOST_DOUBT;
    }
    if (press_ns)
        take_press(detector, press_ns);

    float change = ps_signature_distance(&sighting->signature, &detector->previous.signature);
    float usual = usual_change(detector), standout = STANDOUT_FACTOR * usual + STANDOUT_MARGIN;
    bool is_unclear = now_ns < detector->unclear_until_ns;
    bool is_awaited = detector->press_ns || is_unclear, is_ordinary = !is_unclear;
    int64_t answered_ns = 0;
    if (change > standout) {
        is_ordinary = !follows_press(detector, sighting, is_awaited, standout);
        if (detector->press_ns)
            answered_ns = judge(detector, change >= CERTAIN_FACTOR * usual + CERTAIN_MARGIN);
    } else if (now_ns < detector->stirred_until_ns && now_ns < detector->sequel_until_ns) {
        /* The tail of an answer would raise the usual change a little with each press. */
        is_ordinary = false;
    } else if (detector->press_ns) {
        is_ordinary = !is_hidden_answer(detector, change > usual / 2, now_ns);
    } else if (is_unclear && change > usual / 2 && has_learned(detector)) {
        /* However fast the presses come, a scene that goes on moving must not be forgotten. */
        is_ordinary = true;
    }
    if (is_ordinary)
        learn(detector, change, interval_ns);
    detector->previous = *sighting;
    return answered_ns;
}
