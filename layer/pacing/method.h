/* Chooses how a present is paced. Plain functions. */
#ifndef PS_PACING_METHOD_H
#define PS_PACING_METHOD_H

#include "core/frame.h"

#include <presentscope/settings.h>

struct ps_pacing_situation {
    enum ps_pacing_preference preference;
    unsigned offered; /* a bit for each method that the source has */
    unsigned unfit;   /* and for each that has failed, or cannot be used just now */
    const char *unfit_reason;
    const char *reason_to_sleep; /* unless a method is asked for */
    bool app_sets_targets, app_is_faster;
    bool mode_takes_targets, present_takes_target;
    bool may_hold_frame; /* in place of a target that cannot be had */
};

/* `reason` is set to a string constant. */
enum ps_pacing_method ps_choose_method(const struct ps_pacing_situation *situation,
                                       const char **reason);

#endif
