#include "pacing/method.h"

static const char *why_no_target(const struct ps_pacing_situation *situation)
{
    if (situation->preference == PS_PACING_SLEEP)
        return "chosen by PRESENTSCOPE_PACING";
    if (situation->preference == PS_PACING_AUTO && situation->reason_to_sleep)
        return situation->reason_to_sleep;
    if (situation->app_sets_targets)
        return "the app's own targets allow a higher rate";
    if (!situation->offered)
        return "the surface and its source take no target times";
    if (!situation->mode_takes_targets)
        return "this present mode takes no target times";
    if (!situation->present_takes_target)
        return "this present could not take a target time";
    return situation->offered & ~situation->unfit ? NULL : situation->unfit_reason;
}

static enum ps_pacing_method first_choice(const struct ps_pacing_situation *situation,
                                          const char **reason)
{
    static const char *const automatic[] = {
        [PS_PACE_ABSOLUTE] = "the surface takes absolute targets",
        [PS_PACE_RELATIVE] = "the surface takes relative targets only",
        [PS_PACE_DISPLAY_TIMING] = "the source takes desired present times",
    };
    enum ps_pacing_method best = __builtin_ctz(situation->offered);
    enum ps_pacing_method preferred =
        situation->preference == PS_PACING_RELATIVE ? PS_PACE_RELATIVE : PS_PACE_ABSOLUTE;
    if (situation->preference == PS_PACING_AUTO) {
        *reason = automatic[best];
        return best;
    }
    bool is_offered = situation->offered & 1u << preferred;
    *reason = is_offered ? "chosen by PRESENTSCOPE_PACING"
                         : "the surface lacks the method in PRESENTSCOPE_PACING";
    return is_offered ? preferred : best;
}

enum ps_pacing_method ps_choose_method(const struct ps_pacing_situation *situation,
                                       const char **reason)
{
    if (situation->app_sets_targets && !situation->app_is_faster) {
        *reason = "the app sets its own targets";
        return PS_PACE_APP;
    }
    if (situation->preference == PS_PACING_LATE_SLEEP) {
        *reason = "chosen by PRESENTSCOPE_PACING";
        return PS_PACE_LATE_SLEEP;
    }
    *reason = why_no_target(situation);
    bool holds_frame = situation->may_hold_frame && situation->preference == PS_PACING_AUTO &&
                       !situation->reason_to_sleep && !situation->app_sets_targets;
    if (*reason)
        return holds_frame ? PS_PACE_LATE_SLEEP : PS_PACE_SLEEP;

    enum ps_pacing_method method = first_choice(situation, reason);
    if (!(situation->unfit & 1u << method))
        return method;
    *reason = situation->unfit_reason;
    return __builtin_ctz(situation->offered & ~situation->unfit);
}
