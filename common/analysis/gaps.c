#include "analysis/gaps.h"

#include "analysis/generated.h"
#include "analysis/idle.h"

#define SLOWER 1.2 /* than the mean: less is jitter, of which only the slow half would be added */

/* From one frame with a display time to the next, or to an end of the span. */
struct stretch {
    size_t from, to;
    double length;
};

static double since_previous(struct span span, size_t index)
{
    return span.frames[index].present_begin - span.frames[index - 1].present_begin -
           idle_before(span, index);
}

/* Presents between this frame and the one before it that have no line. */
static double absent_before(const struct gap_search *search, size_t index)
{
    const struct frame *frame = &search->span.frames[index];
    double time = since_previous(search->span, index);

    if (frame->follows || time < 0)
        return 0;
    /* Other tools do not number their rows. */
    if (frame->imported)
        return fmax(round(time / fmax(search->mean_frame_time, 1)) - 1, 1);

    double next = frame->swapchain == frame[-1].swapchain ? number_after(frame - 1) : 0;
    return fmax(fmax(frame_get(frame, FRAME_NUMBER) - next, frame_get(frame, LOST_BEFORE)), 1);
}

/* A few absent presents are taken to have been usual ones. Of many, only their mean is known. */
static double longest_frame_time(const struct gap_search *search, size_t index)
{
    double absent = absent_before(search, index), time = since_previous(search->span, index);
    double left_over = absent <= MOST_IN_FLIGHT ? time - absent * search->mean_frame_time : 0;

    return fmax(fmax(time / (absent + 1), left_over), frame_time(search->span, index));
}

static bool add_if_slow(struct gaps *gaps, double *times, double interval, double mean)
{
    if (!(interval > SLOWER * mean))
        return false;
    times[gaps->added++] = interval;
    gaps->added_time += interval;
    gaps->added_frames++;
    gaps->longest_added = fmax(gaps->longest_added, interval);
    return true;
}

struct gaps find_present_gaps(const struct gap_search *search, double *times)
{
    struct gaps gaps = {0};

    for (size_t i = 1; i < search->span.count; i++) {
        double absent = absent_before(search, i), time = since_previous(search->span, i);
        bool is_long = absent > MOST_IN_FLIGHT;

        if (absent == 0)
            continue;
        gaps.long_count += is_long;
        gaps.long_time += is_long ? time : 0;
        /* A frame time that its row gave is counted already, but it does not cover a long gap. */
        if (!isnan(frame_time(search->span, i)) && !(is_long && search->at_worst))
            continue;

        double interval = is_long && search->at_worst ? time : longest_frame_time(search, i);
        if (add_if_slow(&gaps, times, interval, search->mean_frame_time)) {
            gaps.added_time += time - interval;
            gaps.added_frames += absent;
        }
    }
    return gaps;
}

/*
 * The screen cannot change more often than the app presents, so the times between presents stand
 * in for the intervals. The longest of them takes whatever the latency gained or lost meanwhile.
 */
static void bridge(const struct gap_search *search, struct stretch stretch, struct gaps *gaps,
                   double *times)
{
    const struct frame *frames = search->span.frames;
    double mean = search->mean_display_interval, piece = 0, longest = 0, unseen = 0, pieces = 0;
    bool is_open = isnan(display_time(search->span, stretch.from)) ||
                   isnan(display_time(search->span, stretch.to));
    double from = frames[stretch.from].present_begin, to = frames[stretch.to].present_begin;
    double idle = idle_between(search->span, from, to);

    stretch.length = without_idle(stretch.length, idle);
    for (size_t i = stretch.from + 1; i <= stretch.to; i++)
        unseen += absent_before(search, i) +
                  (is_open || (i < stretch.to && frames[i].status != PS_DISCARDED));
    bool is_long = unseen > MOST_IN_FLIGHT && stretch.length > SLOWER * mean;
    gaps->long_count += is_long;
    gaps->long_time += is_long ? stretch.length : 0;
    if (is_long && search->at_worst) {
        add_if_slow(gaps, times, stretch.length, mean);
        return;
    }

    for (size_t i = stretch.from + 1; i <= stretch.to; i++) {
        piece += longest_frame_time(search, i);
        pieces += absent_before(search, i);
        /* The frames in flight at exit are discarded by it, and not by a fault. */
        if (frames[i].status == PS_DISCARDED && i < stretch.to && (is_long || !is_open))
            continue;
        add_if_slow(gaps, times, fmin(fmin(piece, longest), stretch.length), mean);
        longest = fmax(piece, longest);
        piece = 0;
        pieces++;
    }
    longest += stretch.length - (to - from - idle);
    add_if_slow(gaps, times, fmax(longest, stretch.length / pieces), mean);
}

struct gaps find_display_gaps(const struct gap_search *search, double *times)
{
    struct span span = search->span;
    struct gaps gaps = {0};
    size_t from = 0;
    double last_shown = NAN;

    for (size_t i = 0; i < span.count; i++) {
        double shown = display_time(span, i);

        if (isnan(shown))
            continue;
        if (i > 0 && previous_displayed(span, i) < 0) {
            double length = isnan(last_shown)
                                ? span.frames[i].present_begin - span.frames[0].present_begin
                                : shown - last_shown;
            bridge(search, (struct stretch){from, i, length}, &gaps, times);
        }
        from = i;
        last_shown = shown;
    }
    if (!isnan(last_shown) && from + 1 < span.count) {
        double end = span.frames[span.count - 1].present_begin +
                     fmin(search->median_latency, latency(span, from));
        bridge(search, (struct stretch){from, span.count - 1, end - last_shown}, &gaps, times);
    }
    return gaps;
}
