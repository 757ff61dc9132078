#include "x11/completion.h"

#include "base/time.h"

#include <xcb/present.h>

const char ps_x11_unmapped_reason[] = "the window was not mapped";

/*
 * The server stamps a present that does not wait for a vblank with the time of the one before, and
 * Xwayland with that of the frame callback before. The event's arrival is all that dates it.
 */
static bool skipped_the_wait(const struct ps_x11_completion *completion,
                             const struct ps_x11_survey *survey, enum ps_present_mode mode,
                             int64_t presented_ns)
{
    if (mode == PS_MODE_IMMEDIATE)
        return survey->is_xwayland || survey->flips_without_vblank ||
               completion->mode != XCB_PRESENT_COMPLETE_MODE_FLIP;
    if (mode == PS_MODE_MAILBOX && survey->is_xwayland)
        return true;
    return mode == PS_MODE_FIFO_RELAXED && completion->time_ns < presented_ns;
}

static void describe_scanout(struct ps_outcome *outcome, const struct ps_x11_survey *survey,
                             bool is_flip, bool is_between_vblanks)
{
    outcome->scanout = is_flip                  ? PS_SCANOUT_DIRECT
                       : survey->has_compositor ? PS_SCANOUT_COMPOSITED
                                                : PS_SCANOUT_COPIED;
    if (is_flip)
        outcome->tearing = outcome->estimate == PS_ESTIMATE_ARRIVAL ? PS_TORN : PS_WHOLE;
    else if (is_between_vblanks && !survey->has_compositor)
        outcome->tearing = PS_TORN;
}

struct ps_outcome ps_x11_judge(const struct ps_x11_completion *completion,
                               const struct ps_x11_survey *survey, enum ps_present_mode mode,
                               int64_t presented_ns)
{
    if (completion->mode == XCB_PRESENT_COMPLETE_MODE_SKIP)
        return (struct ps_outcome){.status = PS_DISCARDED};
    if (!survey->is_viewable)
        return (struct ps_outcome){.reason = ps_x11_unmapped_reason};

    bool is_flip = completion->mode == XCB_PRESENT_COMPLETE_MODE_FLIP;
    bool is_undated = skipped_the_wait(completion, survey, mode, presented_ns);
    struct ps_outcome outcome = {
        .status = PS_DISPLAYED,
        .error_ns = (int32_t)PS_US, /* the protocol's unit */
        .estimate = is_undated            ? PS_ESTIMATE_ARRIVAL
                    : survey->is_xwayland ? PS_ESTIMATE_XWAYLAND
                    : is_flip             ? PS_NO_ESTIMATE
                                          : PS_ESTIMATE_COPY,
    };
    outcome.stage_ns[ps_x11_stage(survey)] =
        is_undated ? completion->heard_ns : completion->time_ns;
    if (!survey->is_xwayland)
        describe_scanout(&outcome, survey, is_flip,
                         is_undated && completion->time_ns < presented_ns);
    return outcome;
}
