#include "record/resolve.h"

#include "base/time.h"

/* Mesa and compositors round times, and Mesa converts the GPU's clock in its own way. */
#define EARLY_TOLERANCE_NS PS_MS
#define FUTURE_TOLERANCE_NS PS_SECOND

/* Less than any display's refresh. */
#define LEAST_REFRESH_NS (400 * PS_US)

/*
 * Mesa on X11 gives a replaced image a time too, just before that of the image that replaced it.
 * Without tearing, two images cannot start within one refresh; with it, not at one instant.
 */
static bool was_replaced(const struct ps_evidence *evidence, enum ps_stage shown)
{
    const struct ps_report *report = evidence->report, *next = evidence->next_report;
    uint64_t gap_ns =
        (uint64_t)next->outcome.stage_ns[shown] - (uint64_t)report->outcome.stage_ns[shown];
    bool tears = evidence->frame->mode != VK_PRESENT_MODE_MAILBOX_KHR &&
                 evidence->frame->mode != VK_PRESENT_MODE_FIFO_LATEST_READY_KHR;
    int64_t least_ns = tears || !evidence->next || evidence->next->mode != evidence->frame->mode
                           ? 1
                           : ps_max(evidence->refresh_ns, LEAST_REFRESH_NS) / 4;
    return ps_same_domain(next->domain, report->domain) && gap_ns <= (uint64_t)least_ns;
}

static bool expects_report(const struct ps_frame *frame)
{
    return frame && frame->result >= 0 && !frame->untimed_reason;
}

static void forget_display_times(struct ps_outcome *outcome)
{
    for (int stage = PS_STAGE_DEQUEUED; stage < PS_STAGE_COUNT; stage++)
        outcome->stage_ns[stage] = 0;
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

        if (converted.time_ns == 0) {
            outcome->reason = "the clock of a stage could not be calibrated";
        } else if (converted.time_ns > evidence->now_ns + FUTURE_TOLERANCE_NS ||
                   converted.time_ns < earliest_ns - converted.error_ns) {
            outcome->reason = "a reported time lay before the present or in the future";
        } else {
            outcome->stage_ns[stage] = converted.time_ns;
            outcome->error_ns = (int32_t)ps_max(outcome->error_ns, converted.error_ns);
        }
    }
    return will_improve && !evidence->overdue_reason ? PS_AWAITS_CLOCK : PS_RESOLVED;
}

enum ps_resolution ps_resolve(const struct ps_evidence *evidence, struct ps_clock_set *clocks,
                              struct ps_outcome *outcome)
{
    const struct ps_frame *frame = evidence->frame;
    *outcome = (struct ps_outcome){0};

    if (frame->result == VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT) {
        outcome->status = PS_DISCARDED;
        return PS_RESOLVED;
    }
    outcome->reason = frame->result < 0   ? "the present failed"
                      : !evidence->stages ? "no source of display times"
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
    if (replaceable && shown == PS_STAGE_DEQUEUED) {
        outcome->status = PS_UNKNOWN;
        outcome->reason = "in this mode, leaving the queue does not prove display";
    } else if (replaceable && outcome->stage_ns[shown] && !outcome->has_presentation_flags) {
        if (!evidence->next_report && expects_report(evidence->next) && !evidence->overdue_reason)
            return PS_AWAITS_REPORT;
        if (evidence->next_report && was_replaced(evidence, shown)) {
            outcome->status = PS_DISCARDED;
            forget_display_times(outcome);
        }
    }
    return convert_times(evidence, clocks, outcome);
}
