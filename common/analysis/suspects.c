/*
 * A slow frame's cause is sought in the first frame that could have ended it. Say frames are shown
 * every 16.7 ms, one at 100.0 and the next at 150.0. That one was due at 116.7. If it was ready by
 * 109, and its neighbours needed 7 ms from ready to screen, the display side is to blame. If it was
 * ready at 138, the blame goes to whichever of its steps exceeded its usual time the most.
 * That step is only a suspect, until the kernel's counters say what the app did during it.
 */
#include "analysis/suspects.h"

#include "analysis/statistics.h"

#define JITTER (1 * NS_PER_MS)

static double among_neighbours(const struct search *search, frame_metric *metric, double share)
{
    double values[2 * HITCH_NEIGHBOURS];
    size_t count = 0;

    for (size_t i = 0; i < search->neighbour_count; i++) {
        values[count] = metric(search->span, search->neighbours[i]);
        count += !isnan(values[count]);
    }
    return percentile(values, count, share);
}

static double usual(const struct search *search, frame_metric *metric)
{
    return among_neighbours(search, metric, 0.5);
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

    consider(search, hitch, frame, app_time, PS_CAUSE_CPU, EVIDENCE_APP_TIME);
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
    double work = app_time(span, first), before = app_time(span, first - 1);

    if (work - before >= enough)
        blame(hitch, PS_CAUSE_CPU, EVIDENCE_UNEVEN_APP_TIME, first, work, before);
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

/* The sampler takes close-ups of an overdue frame while it lasts. The last has seen the most. */
static const struct ps_sample *last_close_up(struct span span, const struct hitch *hitch)
{
    struct ps_samples all =
        span.machine ? span.machine->samples[PS_CLOSE_UP] : (struct ps_samples){0};
    const struct ps_sample *last = all.count ? &all.items[all.count - 1] : NULL;

    return last && last->values[PS_PRESENTED] > hitch->begin + hitch->expected ? last : NULL;
}

void explain(const struct search *search, struct hitch *hitch)
{
    struct span span = search->span;

    if (hitch->evidence != EVIDENCE_NEVER_CAME)
        find_suspect(search, hitch);
    bool has_step = excess(hitch) > 0;
    struct ps_suspicion suspicion = {
        .suspect = hitch->suspect,
        .begin = hitch->begin,
        .end = end_of(hitch),
        .excess = has_step ? excess(hitch) : hitch->duration - hitch->expected,
        .usual = has_step ? hitch->usual : hitch->expected,
        .is_gpu_timed = hitch->evidence == EVIDENCE_GPU_TIME,
        .kept_running = hitch->evidence != EVIDENCE_NEVER_CAME && presents_throughout(span, hitch),
    };
    double other_sync = other_sync_time(span, hitch->culprit);
    suspicion.others_waited = other_sync > 0 && isnan(ready_time(span, hitch->culprit)) &&
                              other_sync - usual(search, other_sync_time) >= suspicion.excess / 2;
    double presented = span.frames[hitch->culprit].present_begin;
    const struct ps_sample *overdue =
        hitch->evidence == EVIDENCE_NEVER_CAME ? last_close_up(span, hitch) : NULL;
    if (overdue) {
        suspicion.suspect = PS_CAUSE_CPU;
        suspicion.excess = overdue->values[PS_FRAME] - hitch->expected;
        presented = overdue->values[PS_PRESENTED] - 1; /* the search begins after that instant */
    }
    if (span.machine) {
        suspicion.is_translated = span.machine->is_translated;
        suspicion.has_software_gpu = span.machine->has_software_gpu;
        ps_gather_samples(&suspicion, span.machine->samples, presented);
    }
    hitch->finding = ps_find_cause(&suspicion);
    /* It may have slept inside a call that never returned, on the GPU or the compositor. */
    if (overdue && hitch->finding.cause == PS_CAUSE_BLOCKED)
        hitch->finding.cause = PS_CAUSE_UNKNOWN;
    hitch->cause = hitch->finding.cause;
}
