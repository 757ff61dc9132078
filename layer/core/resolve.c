#include "core/resolve.h"

#include "base/time.h"

/* Mesa and compositors round times, and Mesa converts the GPU's clock in its own way. */
#define EARLY_TOLERANCE_NS PS_MS
#define FUTURE_TOLERANCE_NS PS_SECOND

/* Longer than any display's refresh. */
#define LONGEST_REFRESH_NS (100 * PS_MS)
/* Less than any display's refresh. */
#define LEAST_REFRESH_NS (400 * PS_US)
/* A compositor takes a frame at least so long before the vblank that it waits for. */
#define LEAST_LEAD_NS PS_MS
#define VBLANK_JITTER_NS (50 * PS_US)

static bool replaces_whole_images(const struct ps_frame *frame)
{
    return frame->mode == PS_MODE_MAILBOX || frame->mode == PS_MODE_FIFO_LATEST_READY;
}

static bool waits_for_refresh(const struct ps_frame *frame)
{
    return frame && (replaces_whole_images(frame) || frame->mode == PS_MODE_FIFO);
}

static uint64_t gap_to_next_ns(const struct ps_evidence *evidence, enum ps_stage shown)
{
    return (uint64_t)evidence->next_report->outcome.stage_ns[shown] -
           (uint64_t)evidence->report->outcome.stage_ns[shown];
}

static bool shares_refresh_with_next(const struct ps_evidence *evidence, enum ps_stage shown)
{
    return replaces_whole_images(evidence->frame) &&
           gap_to_next_ns(evidence, shown) <=
               (uint64_t)ps_max(evidence->refresh_ns, LEAST_REFRESH_NS) / 4;
}

/*
 * Mesa on X11 gives a replaced image a time too, just before that of the image that replaced it.
 * Without tearing, two images cannot start within one refresh; with it, not at one instant. From
 * any other source, frames that tear share the time of the vblank before them.
 */
static bool was_replaced(const struct ps_evidence *evidence, enum ps_stage shown)
{
    const struct ps_report *next = evidence->next_report;
    uint64_t gap_ns = gap_to_next_ns(evidence, shown);
    /* That time is when Mesa heard of it, which can even be after the next frame's. */
    bool is_overtaken =
        evidence->times_replaced_frames && next->outcome.stage_ns[shown] && (int64_t)gap_ns <= 1;
    return ps_same_domain(next->domain, evidence->report->domain) &&
           (is_overtaken ||
            (waits_for_refresh(evidence->next) && shares_refresh_with_next(evidence, shown)));
}

/* Where replaced images get times too, returns why the next frame leaves this one in doubt. */
static const char *doubt_from_next(const struct ps_evidence *evidence,
                                   const struct ps_outcome *outcome, enum ps_stage shown)
{
    const struct ps_report *next = evidence->next_report;
    if (!evidence->times_replaced_frames || outcome->status != PS_DISPLAYED || !evidence->next ||
        evidence->next->present.begin_ns > outcome->stage_ns[shown])
        return NULL;
    if (!next || !next->outcome.stage_ns[shown])
        return "the next frame has no time, and may have replaced it";
    if (!ps_same_domain(next->domain, evidence->report->domain))
        return "the next frame was timed on another clock, and may have replaced it";
    return shares_refresh_with_next(evidence, shown)
               ? "the next frame either tore into it or replaced it"
               : NULL;
}

bool ps_neighbours_can_tell(const struct ps_evidence *evidence)
{
    const struct ps_report *report = evidence->report;
    enum ps_stage shown = ps_display_stage(evidence->stages);
    return report && report->outcome.status == PS_UNKNOWN &&
           replaces_whole_images(evidence->frame) && evidence->refresh_ns &&
           (shown == PS_STAGE_PIXEL_OUT || shown == PS_STAGE_PIXEL_VISIBLE) &&
           evidence->shown_before->outcome.stage_ns[PS_STAGE_PIXEL_OUT];
}

/* Between two frames that were shown on successive refreshes, no other can have been. */
static bool had_no_refresh(const struct ps_evidence *evidence)
{
    const struct ps_report *before = evidence->shown_before, *after = evidence->shown_after;
    if (!after || !ps_same_domain(before->domain, after->domain))
        return false;
    uint64_t gap_ns = (uint64_t)after->outcome.stage_ns[PS_STAGE_PIXEL_OUT] -
                      (uint64_t)before->outcome.stage_ns[PS_STAGE_PIXEL_OUT];
    return gap_ns < (uint64_t)evidence->refresh_ns * 3 / 2;
}

static bool expects_report(const struct ps_frame *frame)
{
    return frame && frame->submission == PS_SUBMITTED && !frame->untimed_reason;
}

static void forget_display_times(struct ps_outcome *outcome)
{
    for (int stage = PS_STAGE_DEQUEUED; stage < PS_STAGE_COUNT; stage++)
        outcome->stage_ns[stage] = 0;
}

static int64_t ready_time(const struct ps_frame *frame, const struct ps_outcome *outcome)
{
    return ps_max(outcome->stage_ns[PS_STAGE_QUEUE_END], frame->present.begin_ns);
}

/* The kernel dates a flip that tears with the vblank before it, and compositors pass that on. */
static bool is_vblank_before_tear(const struct ps_evidence *evidence,
                                  const struct ps_outcome *outcome, struct ps_conversion out)
{
    int64_t early_ns = ready_time(evidence->frame, outcome) - out.time_ns;
    bool may_tear = evidence->frame->mode == PS_MODE_IMMEDIATE && !evidence->times_replaced_frames;
    bool has_torn =
        outcome->has_presentation_flags && outcome->tearing == PS_TORN && !outcome->estimate;
    /* That vblank can also fall between the image being ready and its flip. An arrival is none. */
    bool is_shared = !outcome->estimate && evidence->next_report &&
                     gap_to_next_ns(evidence, PS_STAGE_PIXEL_OUT) <= PS_US;
    return early_ns < LONGEST_REFRESH_NS &&
           (has_torn || (may_tear && (is_shared || early_ns > out.error_ns + outcome->error_ns)));
}

/*
 * Xwayland gives a present that may tear the time of the previous frame callback. That lies before
 * the image was ready, if only just, so where it can happen the doubt goes against the time.
 */
static bool is_earlier_frames(const struct ps_evidence *evidence, const struct ps_outcome *outcome,
                              struct ps_conversion dequeued)
{
    return evidence->times_replaced_frames && evidence->frame->mode != PS_MODE_FIFO &&
           dequeued.time_ns <=
               ready_time(evidence->frame, outcome) + dequeued.error_ns + outcome->error_ns;
}

static enum ps_resolution convert_times(const struct ps_evidence *evidence,
                                        struct ps_clock_set *clocks, struct ps_outcome *outcome)
{
    int64_t earliest_ns = evidence->frame->present.begin_ns - EARLY_TOLERANCE_NS;
    bool will_improve = false;

    for (int stage = 0; stage < PS_VULKAN_STAGES; stage++) {
        if (outcome->stage_ns[stage] == 0)
            continue;
        struct ps_conversion converted =
            ps_clocks_convert(clocks, evidence->report->domain, stage, outcome->stage_ns[stage]);
        will_improve |= converted.will_improve;
        outcome->stage_ns[stage] = 0;
        if (stage == PS_STAGE_PIXEL_OUT && is_vblank_before_tear(evidence, outcome, converted)) {
            converted.time_ns = ps_max(converted.time_ns, ready_time(evidence->frame, outcome));
            outcome->estimate = PS_ESTIMATE_READY;
        }

        if (converted.time_ns == 0) {
            outcome->reason = "the clock of a stage could not be calibrated";
        } else if (stage == PS_STAGE_DEQUEUED && is_earlier_frames(evidence, outcome, converted)) {
            outcome->reason = "the driver gave it the time at which an earlier frame was dequeued";
        } else if (converted.time_ns > evidence->now_ns + FUTURE_TOLERANCE_NS ||
                   converted.time_ns < earliest_ns - converted.error_ns) {
            outcome->reason = "a reported time lay before the present or in the future";
        } else {
            /* What is left of an early time is rounding: no frame precedes its own present. */
            outcome->stage_ns[stage] = ps_max(converted.time_ns, evidence->frame->present.begin_ns);
            outcome->error_ns = (int32_t)ps_max(outcome->error_ns, converted.error_ns);
        }
    }
    return will_improve && !evidence->overdue_reason ? PS_AWAITS_CLOCK : PS_RESOLVED;
}

/* Weston dates a flip that tears by its own clock. Only the flags would say which frames tore. */
static bool may_be_arrival(const struct ps_evidence *evidence, const struct ps_outcome *outcome)
{
    if (!evidence->hides_tearing || evidence->frame->mode != PS_MODE_IMMEDIATE)
        return false;
    const struct ps_report *before = evidence->shown_before, *own = evidence->report;
    int64_t before_ns = before->outcome.stage_ns[PS_STAGE_PIXEL_OUT];
    uint64_t gap_ns = (uint64_t)own->outcome.stage_ns[PS_STAGE_PIXEL_OUT] - (uint64_t)before_ns;
    return outcome->stage_ns[PS_STAGE_PIXEL_OUT] - ready_time(evidence->frame, outcome) <
               LEAST_LEAD_NS ||
           (before_ns && ps_same_domain(before->domain, own->domain) &&
            !ps_is_on_grid(gap_ns, evidence->refresh_ns, VBLANK_JITTER_NS));
}

/* What is said about a time, or about how a frame was shown, goes when that goes. */
static void qualify(struct ps_outcome *outcome, enum ps_stage shown, enum ps_estimate usual)
{
    if (shown == PS_STAGE_NONE || !outcome->stage_ns[shown])
        outcome->estimate = PS_NO_ESTIMATE;
    else if (!outcome->estimate)
        outcome->estimate = (uint8_t)usual;
    if (outcome->status == PS_DISCARDED)
        outcome->scanout = outcome->tearing = 0;
}

const char *ps_doubt_display(const struct ps_frame *frame, const struct ps_outcome *outcome,
                             enum ps_stage shown)
{
    if (!ps_mode_replaces(frame->mode))
        return NULL;
    if (shown == PS_STAGE_DEQUEUED)
        return "in this mode, leaving the queue does not prove display";
    return outcome->scanout == PS_SCANOUT_COMPOSITED && outcome->estimate == PS_ESTIMATE_ARRIVAL
               ? "in this mode, a copy for the compositor does not prove display"
               : NULL;
}

enum ps_resolution ps_resolve(const struct ps_evidence *evidence, struct ps_clock_set *clocks,
                              struct ps_outcome *outcome)
{
    const struct ps_frame *frame = evidence->frame;
    *outcome = (struct ps_outcome){0};

    if (frame->submission == PS_SUBMISSION_REFUSED) {
        outcome->status = PS_DISCARDED;
        return PS_RESOLVED;
    }
    outcome->reason = frame->submission == PS_SUBMISSION_FAILED ? "the present failed"
                      : !evidence->stages                       ? "no source of display times"
                                                                : frame->untimed_reason;
    if (outcome->reason)
        return PS_RESOLVED;
    if (!evidence->report) {
        outcome->reason = evidence->overdue_reason;
        return outcome->reason ? PS_RESOLVED : PS_AWAITS_REPORT;
    }

    *outcome = evidence->report->outcome;
    enum ps_stage shown = ps_display_stage(evidence->stages);
    bool replaceable = outcome->status == PS_DISPLAYED && ps_mode_replaces(frame->mode);
    if (ps_neighbours_can_tell(evidence)) {
        if (!evidence->shown_after && !evidence->overdue_reason)
            return PS_AWAITS_REPORT;
        if (had_no_refresh(evidence)) {
            outcome->status = PS_DISCARDED;
            outcome->reason = NULL;
        }
    } else if (replaceable && ps_doubt_display(frame, outcome, shown)) {
        outcome->status = PS_UNKNOWN;
        outcome->reason = ps_doubt_display(frame, outcome, shown);
    } else if (replaceable && outcome->stage_ns[shown] && !outcome->has_presentation_flags) {
        bool awaits_next = evidence->next ? !evidence->next_report && expects_report(evidence->next)
                                          : evidence->is_next_under_way;
        if (awaits_next && !evidence->overdue_reason)
            return PS_AWAITS_REPORT;
        if (evidence->next_report && was_replaced(evidence, shown)) {
            outcome->status = PS_DISCARDED;
            forget_display_times(outcome);
        }
    }
    enum ps_resolution resolution = convert_times(evidence, clocks, outcome);
    const char *doubt = replaceable ? doubt_from_next(evidence, outcome, shown) : NULL;
    if (doubt) {
        outcome->status = PS_UNKNOWN;
        outcome->reason = doubt;
        forget_display_times(outcome);
    }
    bool is_arrival = !evidence->estimate && may_be_arrival(evidence, outcome);
    qualify(outcome, shown, is_arrival ? PS_ESTIMATE_ARRIVAL : evidence->estimate);
    return resolution;
}
