#include "analysis/hitches.h"

#include "analysis/idle.h"
#include "analysis/startup.h"
#include "analysis/suspects.h"

#include <stdlib.h>

#define FEWEST_INTERVALS 9
#define TOUCHING 1e3
#define PLAY_TIME (10 * NS_PER_S) /* between stalls, this long and this many frames are play */
#define PLAY_FRAMES 500

/* The slow frames of one series. */
struct series {
    struct search search;
    struct slow_frame *slow;
    size_t count, next;
    struct pace_walk walk;
    struct cadence cadence;
    const struct surroundings *surroundings;
    double loading_end;
};

/* The room is always a power of two, so it need not be stored. Frees the array if it cannot grow.
 */
static void *with_room(void *array, size_t count, size_t size)
{
    void *grown = count & (count - 1) ? array : analysis_resize(array, count ? 2 * count : 1, size);

    if (!grown)
        free(array);
    return grown;
}

static struct pace_walk walk_of(const struct surroundings *surroundings, struct span span,
                                bool displayed)
{
    return (struct pace_walk){.span = span,
                              .displayed = displayed,
                              .pace =
                                  displayed ? surroundings->displayed : surroundings->presented};
}

static bool opens_window(struct span span)
{
    return span.count && !span.frames->imported && frame_get(span.frames, FRAME_NUMBER) == 0;
}

/* A window that began smoothly, or played for long or for most of the time, was not loading. */
static double end_of_loading(const struct surroundings *surroundings, struct span span)
{
    bool opens_with_stall = false;

    if (!opens_window(span) || surroundings->loading_end > 0)
        return surroundings->loading_end;
    for (size_t i = 1; i < STARTUP_FRAMES && i < span.count; i++)
        opens_with_stall |= is_stall(span, i, 0);
    if (!opens_with_stall)
        return 0;

    struct loading loading = find_loading(span, 0);
    double end = span.frames[loading.frames].present_begin;
    double between = end - span.frames->present_begin - loading.stalled;
    bool played =
        between > loading.stalled || (between > PLAY_TIME && loading.frames > PLAY_FRAMES);
    return loading.is_over && !played ? end : 0;
}

void forget_frames(struct surroundings *surroundings, struct span span, size_t count)
{
    struct pace_walk presented = walk_of(surroundings, span, false);
    struct pace_walk displayed = walk_of(surroundings, span, true);
    struct slow_frame slow;
    size_t end = count;

    surroundings->loading_end = end_of_loading(surroundings, span);
    if (count == 0)
        return;
    /* The interval that ends with the first frame kept begins with one that is not. */
    while (next_slow_frame(&presented, count + (count < span.count), &slow))
        continue;
    while (end < span.count && span.frames[end++].status == PS_DISCARDED)
        continue;
    while (next_slow_frame(&displayed, end, &slow))
        continue;
    surroundings->presented = presented.pace;
    surroundings->displayed = displayed.pace;
}

static bool walk_to(struct series *series, size_t end)
{
    for (struct slow_frame slow; next_slow_frame(&series->walk, end, &slow);) {
        series->slow = with_room(series->slow, series->count, sizeof(slow));
        if (!series->slow)
            return false;
        series->slow[series->count++] = slow;
    }
    return true;
}

static bool find_slow_frames(struct series *series, const struct hitch_search *search,
                             bool displayed)
{
    series->search = (struct search){.span = search->span, .displayed = displayed};
    series->loading_end = end_of_loading(search->surroundings, search->span);
    series->walk = walk_of(search->surroundings, search->span, displayed);
    series->surroundings = search->surroundings;

    size_t before = search->surroundings->before,
           end = search->span.count - search->surroundings->after;
    /* The cadence is the range's own. */
    if (!walk_to(series, before + (before && before < end)))
        return false;
    series->walk.cadence = (struct cadence){0};
    if (!walk_to(series, end))
        return false;
    series->cadence = series->walk.cadence;
    return walk_to(series, search->span.count);
}

/* `step` is 1 or -1; an index that runs off the front wraps round, and so ends the loop too. */
static void add_neighbours(struct series *series, size_t step)
{
    struct search *search = &series->search;
    frame_metric *interval = search->displayed ? display_interval : frame_time;
    size_t slow = series->next, most = search->neighbour_count + HITCH_NEIGHBOURS;

    for (size_t i = series->slow[slow].index;
         i < search->span.count && search->neighbour_count < most; i += step) {
        if (slow < series->count && series->slow[slow].index == i)
            slow += step;
        else if (!isnan(interval(search->span, i)))
            search->neighbours[search->neighbour_count++] = i;
    }
}

static struct hitch hitch_of(struct span span, const struct slow_frame *slow, bool displayed)
{
    double end =
        displayed ? display_time(span, slow->index) : span.frames[slow->index].present_begin;

    return (struct hitch){
        .begin = end - slow->duration,
        .duration = slow->duration,
        .expected = slow->expected,
        .index = slow->index,
        .displayed = displayed,
    };
}

static struct hitch next_of(const struct series *series)
{
    return hitch_of(series->search.span, &series->slow[series->next], series->search.displayed);
}

static void count_in(struct hitches *hitches, const struct hitch *hitch)
{
    hitches->frames += hitch->frames;
    hitches->duration_within += hitch->duration - hitch->outside;
    hitches->lost_within += fmax(hitch->lost - hitch->outside, 0);
    hitches->lost += hitch->lost;
}

static bool continues(const struct hitches *hitches, const struct hitch *frame)
{
    return hitches->count && frame->begin < end_of(&hitches->items[hitches->count - 1]) + TOUCHING;
}

static void join(struct hitch *hitch, const struct hitch *frame)
{
    struct hitch joined = frame->longest > hitch->longest ? *frame : *hitch;

    joined.begin = hitch->begin;
    joined.duration = hitch->duration + frame->duration;
    joined.outside = hitch->outside + frame->outside;
    joined.lost = hitch->lost + frame->lost;
    joined.frames = hitch->frames + 1;
    joined.compiler = hitch->compiler > 0 ? hitch->compiler : frame->compiler;
    for (int cause = 0; cause < PS_CAUSE_COUNT; cause++)
        joined.frames_by_cause[cause] =
            hitch->frames_by_cause[cause] + frame->frames_by_cause[cause];
    *hitch = joined;
}

static void add(struct hitches *hitches, const struct search *search, struct hitch frame)
{
    frame.frames = 1;
    frame.longest_begin = frame.begin;
    frame.longest = frame.duration;
    frame.lost = frame.duration - frame.expected;
    explain(search, &frame);
    frame.frames_by_cause[frame.cause] = 1;
    if (frame.cause == PS_CAUSE_COMPILE && frame.finding.thread)
        frame.compiler = frame.finding.thread->values[PS_THREAD_ID];
    count_in(hitches, &frame);
    if (continues(hitches, &frame)) {
        join(&hitches->items[hitches->count - 1], &frame);
        return;
    }
    hitches->items = with_room(hitches->items, hitches->count, sizeof(frame));
    if (hitches->items)
        hitches->items[hitches->count++] = frame;
    else
        *hitches = (struct hitches){.span = hitches->span};
}

/*
 * A range is of presents, and the screen lags behind them. So a stall on screen that only trails
 * into the range, such as the end of a loading screen, is not in it.
 */
static bool overlaps_range(const struct series *series, struct hitch *frame)
{
    const struct surroundings *range = series->surroundings;
    struct span span = series->search.span;
    ptrdiff_t previous =
        frame->displayed ? previous_displayed(span, frame->index) : (ptrdiff_t)frame->index - 1;

    if ((!range->before || previous >= (ptrdiff_t)range->before) &&
        frame->index < span.count - range->after)
        return true;
    frame->outside = frame->duration;

    double begin = frame->displayed ? span.frames[previous].present_begin : frame->begin;
    double shared = fmin(end_of(frame), range->to) - fmax(frame->begin, range->from);
    return (span.frames[frame->index].present_begin > range->from + TOUCHING &&
            begin < range->to - TOUCHING) ||
           2 * shared > fmin(frame->duration, range->to - range->from);
}

static void take_next(struct hitches *hitches, struct series *series, struct hitch frame)
{
    if (!overlaps_range(series, &frame)) {
        series->search.neighbour_count = 0;
    } else if (frame.index < STARTUP_FRAMES && opens_window(series->search.span)) {
        hitches->startup_frames = frame.index + 1;
    } else if (frame.begin < series->loading_end) {
        hitches->startup_frames = frame.index + 1;
        hitches->in_loading.frames++;
        hitches->in_loading.duration += frame.duration;
        hitches->in_loading.lost += frame.duration - frame.expected;
    } else {
        /* A hitch can be very long, and its frames all have the same neighbours. */
        if (!continues(hitches, &frame) || !series->search.neighbour_count) {
            series->search.neighbour_count = 0;
            add_neighbours(series, 1);
            add_neighbours(series, (size_t)-1);
        }
        add(hitches, &series->search, frame);
    }
    series->search.unblamed = frame.index + 1;
    series->next++;
}

static void take_until(struct hitches *hitches, struct series *series, double instant)
{
    while (hitches->searched && series->next < series->count) {
        struct hitch frame = next_of(series);

        if (end_of(&frame) > instant)
            return;
        take_next(hitches, series, frame);
    }
}

static bool lacks_display_time(struct span span, size_t index)
{
    return span.frames[index].status != PS_DISCARDED && isnan(display_time(span, index));
}

static size_t skip_discarded(struct span span, size_t index)
{
    while (index + 1 < span.count && span.frames[index].status == PS_DISCARDED)
        index++;
    return index;
}

/* Whether the last frame before this one, or the first from it on, was shown at no known time. */
static bool is_unseen(struct span span, size_t index)
{
    size_t before = index - (index > 0), after = skip_discarded(span, index);

    while (before > 0 && span.frames[before].status == PS_DISCARDED)
        before--;
    return lacks_display_time(span, before) || lacks_display_time(span, after);
}

/*
 * No display interval spans an unknown frame, and the frames in flight when a swapchain is
 * destroyed often are unknown. So a slow frame between presents counts there, if it is long against
 * the display's intervals too and is not the app's side of one that was seen on screen.
 */
static void take_unseen(struct hitches *hitches, struct series *seen,
                        const struct hitch_search *search)
{
    struct series presented = {0};
    size_t answered_to = 0;
    bool unseen = false;

    hitches->searched = find_slow_frames(&presented, search, false);
    while (hitches->searched && presented.next < presented.count) {
        struct hitch frame = next_of(&presented);

        /* One answer holds for a whole stretch of discarded frames, which can be very long. */
        if (presented.next == 0 || frame.index > answered_to) {
            unseen = is_unseen(search->span, frame.index);
            answered_to = skip_discarded(search->span, frame.index);
        }
        take_until(hitches, seen, frame.begin);
        bool was_seen = seen->next < seen->count && next_of(seen).begin < end_of(&frame);
        frame.expected = fmax(frame.expected, search->median_display_interval);
        if (hitches->searched && unseen && !was_seen &&
            frame.duration >= PS_HITCH_FACTOR_OFF_GRID * frame.expected) {
            take_next(hitches, &presented, frame);
        } else {
            presented.search.unblamed = frame.index + 1;
            presented.next++;
        }
    }
    free(presented.slow);
}

static void take_overdue(struct hitches *hitches, const struct series *series, double overdue)
{
    struct span span = series->search.span;
    double last = span.frames[span.count - 1].present_begin;

    add(hitches, &series->search,
        (struct hitch){
            .begin = last + idle_between(span, last, last + series->surroundings->silence),
            .duration = overdue,
            .outside = series->surroundings->before == span.count ? overdue : 0,
            .expected = fmin(usual_interval(&series->walk.pace), overdue),
            .index = span.count - 1,
            .culprit = span.count - 1,
            .suspect = PS_CAUSE_UNKNOWN,
            .evidence = EVIDENCE_NEVER_CAME,
            .measured = NAN,
            .usual = NAN,
        });
}

struct hitches find_hitches(const struct hitch_search *search)
{
    const struct surroundings *around = search->surroundings;
    bool knows_pace = around->presented.count + around->before >= PACE_FRAMES;
    bool can_tell = search->intervals >= FEWEST_INTERVALS || (search->intervals && knows_pace);
    struct series series = {0};
    struct hitches hitches = {
        .span = search->span,
        .overdue = search->overdue,
        .searched = can_tell && find_slow_frames(&series, search, search->displayed),
    };

    if (hitches.searched && search->displayed && search->has_unseen)
        take_unseen(&hitches, &series, search);
    take_until(&hitches, &series, INFINITY);
    if (hitches.searched && search->overdue > 0)
        take_overdue(&hitches, &series, search->overdue);
    hitches.is_early = series.walk.is_early;
    hitches.cadence = series.cadence;
    /* It takes more frames to rule a hitch out than to hold a part of one. */
    hitches.searched &= hitches.count || search->intervals_in_range >= FEWEST_INTERVALS ||
                        (search->intervals_in_range && knows_pace);
    free(series.slow);
    return hitches;
}

void keep_hitches_from(struct hitches *hitches, double least_duration)
{
    size_t count = hitches->count;

    hitches->count = hitches->frames = 0;
    hitches->lost = 0;
    for (size_t i = 0; i < count; i++) {
        if (hitches->items[i].duration < least_duration)
            continue;
        hitches->frames += hitches->items[i].frames;
        hitches->lost += hitches->items[i].lost;
        hitches->items[hitches->count++] = hitches->items[i];
    }
}
