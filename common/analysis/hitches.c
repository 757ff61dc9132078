/*
 * A hitch is an interval that stands out from its neighbours, so a steady 30 fps on 60 Hz, the
 * regular cadence of 45 fps, a lasting change of rate and a wandering variable refresh have none.
 *
 * Its cause is sought in the first frame that could have ended it. Say frames are shown every
 * 16.7 ms, one at 100.0 and the next at 150.0. That one was due at 116.7. If it was ready by 109,
 * and its neighbours needed 7 ms from ready to screen, the display side is to blame. If it was
 * ready at 138, the blame goes to whichever of its steps exceeded its usual time the most.
 * That step is only a suspect, until the kernel's counters say what the app did during it.
 */
#include "analysis/hitches.h"

#include "analysis/statistics.h"

#include <stdlib.h>

#define REACH 16 /* neighbours on each side */
#define FEWEST_NEIGHBOURS 8
#define SIMILAR 1.2      /* neighbours within this factor are as long, */
#define MOST_SIMILAR 0.2 /* and more than this share of them make it the cadence */
#define JITTER (1 * NS_PER_MS)
#define LONGEST_CADENCE 8 /* frames */
#define BEATS 6           /* on each side, that make a cadence */
#define SLOWEST_BEAT (70 * NS_PER_MS)
#define SAME_BEAT 1.5

struct search {
    struct span span;
    bool displayed;
    double *intervals;
    uint32_t *indexes; /* of the frame that ends each interval */
    size_t count;
    size_t unblamed;     /* the first frame after the previous hitch */
    size_t at, from, to; /* the interval in question, and its neighbourhood [from, to) */
};

static size_t neighbour_values(const struct search *search, frame_metric *metric, double *values)
{
    size_t count = 0;

    for (size_t i = search->from; i < search->to; i++) {
        values[count] = metric(search->span, search->indexes[i]);
        count += i != search->at && !isnan(values[count]);
    }
    return count;
}

static double among_neighbours(const struct search *search, frame_metric *metric, double share)
{
    double values[2 * REACH + 1];

    return percentile(values, neighbour_values(search, metric, values), share);
}

static double usual(const struct search *search, frame_metric *metric)
{
    return among_neighbours(search, metric, 0.5);
}

/* Returns what the interval should have been if it is a hitch, else NAN. */
static double expected_if_hitch(const struct search *search)
{
    double interval = search->intervals[search->at];
    size_t similar = 0, most_similar = MOST_SIMILAR * (search->to - search->from - 1);

    if (interval < PS_LEAST_HITCH_EXCESS)
        return NAN;
    for (size_t i = search->from; i < search->to; i++) {
        similar += i != search->at && SIMILAR * search->intervals[i] >= interval;
        if (similar > most_similar)
            return NAN;
    }

    double expected = usual(search, search->displayed ? display_interval : frame_time);
    double cycles = search->displayed ? refreshes(search->span, search->indexes[search->at]) : NAN;
    double factor =
        ps_is_whole_refreshes(cycles) ? PS_HITCH_FACTOR_ON_GRID : PS_HITCH_FACTOR_OFF_GRID;
    return interval >= factor * expected && interval - expected >= PS_LEAST_HITCH_EXCESS ? expected
                                                                                         : NAN;
}

static bool recurs_every(const struct search *search, size_t period)
{
    double interval = search->intervals[search->at];
    size_t first = search->at > BEATS * period ? search->at - BEATS * period : search->at % period;
    size_t beats = 0, alike = 0;

    for (size_t i = first; i < search->count && i <= search->at + BEATS * period; i += period) {
        double other = search->intervals[i];

        beats++;
        alike += SAME_BEAT * other >= interval && SAME_BEAT * interval >= other;
    }
    return alike > BEATS && alike >= 0.8 * beats;
}

/* Frame generation presents a few frames at once, and then none for a while. */
static bool join_cadence(const struct search *search, struct cadence *cadence)
{
    double interval = search->intervals[search->at];

    for (size_t period = 2; period <= LONGEST_CADENCE && interval <= SLOWEST_BEAT; period++) {
        if (recurs_every(search, period)) {
            *cadence = (struct cadence){cadence->count + 1, period, cadence->total_time + interval};
            return true;
        }
    }
    return false;
}

static void blame(struct hitch *hitch, enum ps_cause cause, enum evidence evidence, size_t culprit,
                  double measured, double usual_value)
{
    hitch->suspect = cause;
    hitch->evidence = evidence;
    hitch->culprit = culprit;
    hitch->measured = measured;
    hitch->usual = usual_value;
}

static double excess(const struct hitch *hitch)
{
    return hitch->evidence == EVIDENCE_NONE ? 0 : hitch->measured - hitch->usual;
}

/* Blames this step of the frame if it overran by more than what is blamed so far. */
static void consider(const struct search *search, struct hitch *hitch, size_t frame,
                     frame_metric *step, enum ps_cause cause, enum evidence evidence)
{
    double measured = step(search->span, frame);

    if (!(measured > excess(hitch)))
        return;
    double usual_value = usual(search, step);
    if (measured - usual_value > excess(hitch))
        blame(hitch, cause, evidence, frame, measured, usual_value);
}

static void consider_gpu(const struct search *search, struct hitch *hitch, size_t frame)
{
    consider(search, hitch, frame, whole_gpu_busy, PS_CAUSE_GPU, EVIDENCE_GPU_TIME);
    consider(search, hitch, frame, gpu_tail, PS_CAUSE_GPU, EVIDENCE_GPU_TIME);
}

/* A hold within the pacing period only makes up for a quick frame before it. */
static double unplanned_hold(struct span span, size_t index)
{
    double held = held_time(span, index);

    return held <= frame_get(&span.frames[index], PACING_PERIOD) ? 0 : held;
}

static void consider_steps(const struct search *search, struct hitch *hitch, size_t frame)
{
    /* With GPU times, a wait that no GPU work explains was for something else. */
    bool knows_gpu = !isnan(ready_time(search->span, frame));

    consider(search, hitch, frame, cpu_time, PS_CAUSE_CPU, EVIDENCE_CPU_TIME);
    consider(search, hitch, frame, compile_time, PS_CAUSE_COMPILE, EVIDENCE_COMPILE_TIME);
    consider(search, hitch, frame, unplanned_hold, PS_CAUSE_LIMITER, EVIDENCE_HELD_TIME);
    consider(search, hitch, frame, sync_time, knows_gpu ? PS_CAUSE_UNKNOWN : PS_CAUSE_GPU,
             EVIDENCE_SYNC_TIME);
    consider(search, hitch, frame, blocked_time,
             knows_gpu && search->displayed ? PS_CAUSE_DISPLAY : PS_CAUSE_UNKNOWN,
             EVIDENCE_BLOCKED_TIME);
    if (search->displayed)
        consider_gpu(search, hitch, frame);
}

/* An app that waited may have waited for an earlier frame's GPU work, which ended meanwhile. */
static void trace_wait_to_gpu(const struct search *search, struct hitch *hitch)
{
    struct span span = search->span;
    struct hitch earlier = *hitch;
    size_t waiter = hitch->culprit;

    if (hitch->suspect == PS_CAUSE_COMPILE || hitch->evidence == EVIDENCE_GPU_TIME || waiter == 0)
        return;
    double waited_from = span.frames[waiter - 1].present_begin;
    double waited_to = span.frames[waiter].present_begin;

    earlier.evidence = EVIDENCE_NONE;
    for (size_t back = 0; back <= MOST_IN_FLIGHT && back <= waiter; back++) {
        double ready = ready_time(span, waiter - back);

        if (ready > waited_from + excess(hitch) / 2 && ready <= waited_to)
            consider_gpu(search, &earlier, waiter - back);
    }
    if (excess(&earlier) > excess(hitch) / 2)
        *hitch = earlier;
}

/* Looks in `first`, and then in the frames before it, which may have used up the queue. */
static bool blame_slow_step(const struct search *search, struct hitch *hitch, size_t first,
                            double enough)
{
    size_t furthest = search->displayed ? MOST_IN_FLIGHT : 0;

    for (size_t back = 0; back <= furthest && first >= search->unblamed + back; back++) {
        hitch->evidence = EVIDENCE_NONE;
        consider_steps(search, hitch, first - back);
        /* A delay that the queue could not have held showed when it happened, or not at all. */
        if (back > 0 && excess(hitch) > hitch->duration + usual(search, latency))
            break;
        if (excess(hitch) >= enough) {
            trace_wait_to_gpu(search, hitch);
            return true;
        }
        enough = fmax(enough, (hitch->duration - hitch->expected) / 2);
    }
    blame(hitch, PS_CAUSE_UNKNOWN, EVIDENCE_NONE, first, NAN, NAN);
    return false;
}

/* With no queue to even them out, a quick frame is shown early and an ordinary one seems late. */
static void blame_uneven_work(struct span span, struct hitch *hitch, size_t first, double enough)
{
    double work = cpu_time(span, first), before = cpu_time(span, first - 1);

    if (work - before >= enough)
        blame(hitch, PS_CAUSE_CPU, EVIDENCE_UNEVEN_CPU_TIME, first, work, before);
}

static void explain_displayed(const struct search *search, struct hitch *hitch, size_t first)
{
    struct span span = search->span;
    bool knows_ready = !isnan(ready_time(span, first));
    frame_metric *wait = knows_ready ? ready_wait : latency;
    double ready = fmax(ready_time(span, first), span.frames[first].present_begin);
    double shown = display_time(span, hitch->index);
    double overrun = hitch->duration - hitch->expected, due = shown - overrun;
    double lead = fmin(among_neighbours(search, wait, 0), hitch->expected);
    double lateness = ready + lead - due;

    /* A late frame waits for one refresh at most; any more was not the app's doing. */
    double refresh = fmin(frame_get(&span.frames[first], REFRESH), hitch->expected);
    bool kept_waiting = shown - ready - lead - refresh > overrun / 2;

    double usual_wait = usual(search, wait);
    bool wait_explains = shown - ready - usual_wait > 0.75 * overrun;
    /* A frame that waited no longer than others was shown late because it came late. */
    bool in_time = lateness <= (wait_explains ? JITTER : 0) && shown - ready - usual_wait > JITTER;

    if (!in_time && !kept_waiting) {
        double enough = fmax(lateness / 2, JITTER);

        if (blame_slow_step(search, hitch, first, enough))
            return;
        if (!wait_explains || ready > due) {
            blame_uneven_work(span, hitch, first, enough);
            return;
        }
    }
    /* `first` may have been discarded. The frame that was shown says it better, if it waited. */
    double own_wait = wait(span, hitch->index);
    bool itself = own_wait - usual_wait >= overrun / 2;
    blame(hitch, knows_ready ? PS_CAUSE_DISPLAY : PS_CAUSE_UNKNOWN,
          knows_ready ? EVIDENCE_READY_WAIT : EVIDENCE_LATENCY, itself ? hitch->index : first,
          itself ? own_wait : shown - ready, usual_wait);
}

/* A step explains half of the overrun, or all but the wait for a refresh, or it is not the cause.
 */
static void weigh_step(const struct search *search, struct hitch *hitch)
{
    double overrun = hitch->duration - hitch->expected;
    double cycles = search->displayed ? refreshes(search->span, hitch->index) : NAN;
    double refresh = ps_is_whole_refreshes(cycles) ? hitch->duration / cycles : 0;

    if (hitch->evidence == EVIDENCE_READY_WAIT || hitch->evidence == EVIDENCE_LATENCY)
        return;
    if (excess(hitch) < (overrun - refresh) / 2)
        blame(hitch, PS_CAUSE_UNKNOWN, EVIDENCE_NONE, hitch->culprit, NAN, NAN);
    else
        hitch->missed_refresh = refresh > 0 && excess(hitch) < 0.75 * overrun;
}

static void find_suspect(const struct search *search, struct hitch *hitch)
{
    struct span span = search->span;
    size_t first =
        search->displayed ? (size_t)previous_displayed(span, hitch->index) + 1 : hitch->index;
    double overrun = hitch->duration - hitch->expected;

    for (size_t i = first; i <= hitch->index; i++) {
        if (i > 0 && span.frames[i].swapchain != span.frames[i - 1].swapchain &&
            compile_time(span, i) < overrun / 2) {
            blame(hitch, PS_CAUSE_RECREATION, EVIDENCE_NEW_SWAPCHAIN, i, frame_time(span, i),
                  usual(search, frame_time));
            return;
        }
    }
    if (search->displayed)
        explain_displayed(search, hitch, first);
    else
        blame_slow_step(search, hitch, first, overrun / 2);
    weigh_step(search, hitch);
}

static double end_of(const struct hitch *hitch)
{
    return hitch->begin + hitch->duration;
}

/* An app that goes on presenting, as it can in mailbox mode, has not stood still. */
static bool presents_throughout(struct span span, const struct hitch *hitch)
{
    double longest = (hitch->duration - hitch->expected) / 2, reached = hitch->begin;
    size_t index = hitch->index;

    while (index > 0 && span.frames[index].present_begin > hitch->begin)
        index--;
    for (; index < span.count && reached < end_of(hitch); index++) {
        double present = span.frames[index].present_begin;

        if (fmin(present, end_of(hitch)) - reached >= longest)
            return false;
        reached = fmax(reached, present);
    }
    return end_of(hitch) - reached < longest;
}

static double other_sync_time(struct span span, size_t index)
{
    return ps_or_zero(frame_get(&span.frames[index], OTHER_SYNC));
}

static void explain(const struct search *search, struct hitch *hitch)
{
    struct span span = search->span;

    find_suspect(search, hitch);
    bool has_step = excess(hitch) > 0;
    struct ps_suspicion suspicion = {
        .suspect = hitch->suspect,
        .begin = hitch->begin,
        .end = end_of(hitch),
        .excess = has_step ? excess(hitch) : hitch->duration - hitch->expected,
        .usual = has_step ? hitch->usual : hitch->expected,
        .is_gpu_timed = hitch->evidence == EVIDENCE_GPU_TIME,
        .kept_running = presents_throughout(span, hitch),
    };
    double other_sync = other_sync_time(span, hitch->culprit);
    suspicion.others_waited = other_sync > 0 && isnan(ready_time(span, hitch->culprit)) &&
                              other_sync - usual(search, other_sync_time) >= suspicion.excess / 2;
    if (span.machine) {
        suspicion.is_translated = span.machine->is_translated;
        suspicion.has_software_gpu = span.machine->has_software_gpu;
        ps_gather_samples(&suspicion, span.machine->samples,
                          span.frames[hitch->culprit].present_begin);
    }
    hitch->finding = ps_find_cause(&suspicion);
    hitch->cause = hitch->finding.cause;
}

static void add(struct hitches *hitches, const struct hitch *hitch)
{
    hitches->items = analysis_resize(hitches->items, hitches->count + 1, sizeof(*hitch));
    hitches->items[hitches->count++] = *hitch;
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

static struct hitches search_series(struct span span, bool displayed)
{
    struct search search = {
        .span = span,
        .displayed = displayed,
        .intervals = analysis_resize(NULL, span.count, sizeof(*search.intervals)),
        .indexes = analysis_resize(NULL, span.count, sizeof(*search.indexes)),
    };

    for (size_t i = 0; i < span.count; i++) {
        search.intervals[search.count] = (displayed ? display_interval : frame_time)(span, i);
        search.indexes[search.count] = i;
        search.count += !isnan(search.intervals[search.count]);
    }

    struct hitches found = {.searched = search.count > FEWEST_NEIGHBOURS};
    for (; found.searched && search.at < search.count; search.at++) {
        search.from = search.at > REACH ? search.at - REACH : 0;
        search.to = search.at + REACH < search.count ? search.at + REACH + 1 : search.count;

        struct hitch hitch = {
            .index = search.indexes[search.at],
            .duration = search.intervals[search.at],
            .expected = expected_if_hitch(&search),
            .displayed = displayed,
        };
        if (isnan(hitch.expected) || join_cadence(&search, &found.cadence))
            continue;
        hitch.begin =
            (displayed ? display_time(span, hitch.index) : span.frames[hitch.index].present_begin) -
            hitch.duration;
        explain(&search, &hitch);
        search.unblamed = hitch.index + 1;
        add(&found, &hitch);
    }
    free(search.intervals);
    free(search.indexes);
    return found;
}

/*
 * No display interval spans an unknown frame, and the frames in flight when a swapchain is
 * destroyed often are unknown. So a hitch between presents counts there, if it is long against the
 * display's intervals too and is not the app's side of one that was seen on screen.
 */
static void add_unseen(struct hitches *seen, struct span span, double usual_interval)
{
    struct hitches presented = search_series(span, false),
                   all = {.cadence = seen->cadence, .searched = true};
    size_t next = 0, answered_to = 0;
    bool unseen = false;

    for (size_t i = 0; i < presented.count; i++) {
        struct hitch hitch = presented.items[i];

        /* One answer holds for a whole stretch of discarded frames, which can be very long. */
        if (i == 0 || hitch.index > answered_to) {
            unseen = is_unseen(span, hitch.index);
            answered_to = skip_discarded(span, hitch.index);
        }
        if (!unseen)
            continue;
        for (; next < seen->count && end_of(&seen->items[next]) <= hitch.begin; next++)
            add(&all, &seen->items[next]);

        bool was_seen = next < seen->count && seen->items[next].begin < end_of(&hitch);
        hitch.expected = fmax(hitch.expected, usual_interval);
        if (!was_seen && hitch.duration >= PS_HITCH_FACTOR_OFF_GRID * hitch.expected)
            add(&all, &hitch);
    }
    for (; next < seen->count; next++)
        add(&all, &seen->items[next]);
    free(presented.items);
    free(seen->items);
    *seen = all;
}

struct hitches find_hitches(struct span span, bool displayed, double median_display_interval)
{
    struct hitches found = search_series(span, displayed);

    if (displayed && found.searched)
        add_unseen(&found, span, median_display_interval);
    return found;
}
