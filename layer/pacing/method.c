#include "pacing/method.h"

static const char *why_no_target(const struct ps_pacing_situation *situation)
{
    if (situation->wanted == PS_PACING_SLEEP)
        return "chosen by PRESENTSCOPE_PACING";
    if (!situation->targets)
        return "the surface and its source take no target times";
    if (!situation->mode_takes_targets)
        return "this present mode takes no target times";
    return situation->present_takes_target ? NULL : "this present could not take a target time";
}

enum ps_method ps_choose_method(const struct ps_pacing_situation *situation, const char **reason)
{
    static const char *const automatic[] = {
        [PS_METHOD_ABSOLUTE] = "the surface takes absolute targets",
        [PS_METHOD_RELATIVE] = "the surface takes relative targets only",
        [PS_METHOD_DISPLAY_TIMING] = "the source takes desired present times",
    };
    if (situation->app_sets_targets) {
        *reason = "the app sets its own targets";
        return PS_METHOD_APP;
    }
    *reason = why_no_target(situation);
    if (*reason)
        return PS_METHOD_SLEEP;

    enum ps_method best = __builtin_ctz(situation->targets);
    enum ps_method wanted =
        situation->wanted == PS_PACING_RELATIVE ? PS_METHOD_RELATIVE : PS_METHOD_ABSOLUTE;
    if (situation->wanted == PS_PACING_AUTO) {
        *reason = automatic[best];
        return best;
    }
    bool available = situation->targets & 1u << wanted;
    *reason = available ? "chosen by PRESENTSCOPE_PACING"
                        : "the surface lacks the method in PRESENTSCOPE_PACING";
    return available ? wanted : best;
}

const char *ps_method_name(enum ps_method method)
{
    static const char *const names[] = {"absolute", "relative", "display_timing", "sleep", "app"};
    return names[method];
}
