/* Chooses how a present is paced. Plain functions. */
#ifndef PS_PACING_METHOD_H
#define PS_PACING_METHOD_H

#include <presentscope/settings.h>

/* Those that give a target come first, best first. */
enum ps_method {
    PS_METHOD_ABSOLUTE,
    PS_METHOD_RELATIVE,
    PS_METHOD_DISPLAY_TIMING,
    PS_METHOD_SLEEP,
    PS_METHOD_APP,
};

struct ps_pacing_situation {
    enum ps_pacing_method wanted;
    unsigned targets; /* a bit for each method that the source has */
    bool app_sets_targets, mode_takes_targets, present_takes_target;
};

/* `reason` is set to a string constant. */
enum ps_method ps_choose_method(const struct ps_pacing_situation *situation, const char **reason);

const char *ps_method_name(enum ps_method method);

#endif
