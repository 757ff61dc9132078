#include "record/resolve.h"

#include "base/time.h"

/* Mesa and compositors round times, and Mesa converts the GPU's clock with a calibration of its
 * own. */
#define EARLY_TOLERANCE_NS PS_MS
#define FUTURE_TOLERANCE_NS PS_SECOND

/* Two images cannot start at one instant. Mesa on X11 reports a replaced one so, 1 ns apart. */
static bool is_tied(const struct ps_report *report, const struct ps_report *next,
                    enum ps_stage shown)
{
    uint64_t gap =
        (uint64_t)next->outcome.stage_ns[shown] - (uint64_t)report->outcome.stage_ns[shown];
    return ps_same_domain(next->domain, report->domain) && gap <= 1;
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
    if (outcome->status == PS_DISPLAYED && ps_mode_replaces(frame->mode) &&
        outcome->stage_ns[shown]) {
        if (!evidence->next_report && evidence->has_next && !evidence->overdue_reason)
            return PS_AWAITS_REPORT;
        if (evidence->next_report && is_tied(evidence->report, evidence->next_report, shown)) {
            outcome->status = PS_DISCARDED;
            forget_display_times(outcome);
        }
    }
    return convert_times(evidence, clocks, outcome);
}
