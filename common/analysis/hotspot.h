/*
 * Finds the function behind a hitch: the innermost one that holds most of the time that the blamed
 * thread spent beyond what ordinary frames take.
 */
#ifndef PRESENTSCOPE_ANALYSIS_HOTSPOT_H
#define PRESENTSCOPE_ANALYSIS_HOTSPOT_H

#include "analysis/hitches.h"

struct period {
    double from, to;
};

/* From the present before the frame that the evidence is about, to that frame's own. */
struct period blamed_frame(struct span span, const struct hitch *hitch);

/* How much of the period a record of a slow frame covers; 0 if it is mostly of another. */
static inline double covered_of(struct period period, double end, double length)
{
    double overlap = fmin(end, period.to) - fmax(end - length, period.from);

    return overlap > length / 2 ? overlap : 0;
}

/* It points into the profile. Without a `call`, the stacks name no function. */
struct hotspot {
    const struct ps_profile *profile; /* of the hitch's longest frame, or NULL */
    const struct ps_call *call;
    const struct ps_call *innermost; /* `call`, or the system's code that it spent the time in */
    const char *module; /* that of `call`; or one that holds the time though no function does */
};

/* `span` is the one that the hitch's indexes count in. */
struct hotspot find_hotspot(struct span span, const struct hitch *hitch);

/*
 * For each of the profile's calls, the time that the blamed thread spent with it innermost, beyond
 * the usual; it can be negative. The caller frees it. NULL without such a thread, or memory.
 */
double *excess_of_calls(const struct ps_profile *profile, const struct hitch *hitch);

/* Orders calls so that those in one function are equal. */
int compare_functions(const struct ps_call *a, const struct ps_call *b);

static inline const struct ps_call *caller_of(const struct ps_profile *profile,
                                              const struct ps_call *call)
{
    return call->caller < PS_STACK_CUT ? &profile->calls[call->caller] : NULL;
}

const char *module_name(const struct ps_profile *profile, const struct ps_call *call);

/* Its name, or else its module and where in that it starts. */
void name_function(char *text, size_t size, const struct ps_profile *profile,
                   const struct ps_call *call);

/* Drops the profiles, which are in order, that no hitch from that instant on can rest on. */
void forget_profiles(struct ps_profiles *profiles, double instant);

#endif
