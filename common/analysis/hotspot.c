/*
 * Time is summed by function and not by stack, because a deep stack is cut at another call in
 * each sample.
 */
#include "analysis/hotspot.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_OF 0.6 /* of the thread's excess, which a function must hold */
#define LEAST_SAMPLES 2.5
#define LEAST_WORK 0.2 /* of the frame's excess, which a busy CPU may have stretched */
/* A sleep is seen only once the frame is late, so a short one may be an innocent last step. */
#define LEAST_SLEEP 0.4

/* Whoever calls these can be changed, and they cannot. */
static const char *const system_modules[] = {
    "libc.so",
    "libc-",
    "libm.so",
    "libm-",
    "libpthread",
    "ld-",
    "[vdso]",
    "libstdc++",
    "libc++",
    "libgcc_s",
    "ntdll.",
    "win32u.",
    "kernel32.",
    "msvcrt.dll",
    "ucrtbase.dll",
    "kernelbase.dll",
    "libwinpthread",
    "libvulkan.so",
    "libVkLayer_presentscope",
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

const char *module_name(const struct ps_profile *profile, const struct ps_call *call)
{
    const char *path = profile->modules[call->module].path, *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

static bool is_systems(const struct ps_profile *profile, const struct ps_call *call)
{
    const char *module = module_name(profile, call);

    for (size_t i = 0; i < sizeof(system_modules) / sizeof(*system_modules); i++) {
        if (starts_with(module, system_modules[i]))
            return true;
    }
    return call->name && (starts_with(call->name, "std::") || starts_with(call->name, "__"));
}

void name_function(char *text, size_t size, const struct ps_profile *profile,
                   const struct ps_call *call)
{
    if (call->name)
        snprintf(text, size, "%s", call->name);
    else if (strcmp(module_name(profile, call), "[anonymous]") == 0)
        snprintf(text, size, "code generated at run time");
    else if (call->function)
        snprintf(text, size, "%s+0x%" PRIx64, module_name(profile, call), call->function);
    else
        snprintf(text, size, "%s", module_name(profile, call));
}

int compare_functions(const struct ps_call *a, const struct ps_call *b)
{
    if (a->module != b->module)
        return a->module > b->module ? 1 : -1;
    if (a->name && b->name)
        return strcmp(a->name, b->name);
    if (a->name || b->name)
        return a->name ? 1 : -1;
    return (a->function > b->function) - (a->function < b->function);
}

void forget_profiles(struct ps_profiles *profiles, double instant)
{
    size_t old = PS_FIRST_AFTER(*profiles, time, instant);

    if (!old)
        return;
    for (size_t i = 0; i < old; i++)
        ps_profile_finish(&profiles->items[i]);
    profiles->count -= old;
    memmove(profiles->items, profiles->items + old, profiles->count * sizeof(*profiles->items));
}

struct period blamed_frame(struct span span, const struct hitch *hitch)
{
    if (hitch->evidence == EVIDENCE_NEVER_CAME || hitch->culprit == 0)
        return (struct period){hitch->longest_begin, hitch->longest_begin + hitch->longest};
    return (struct period){span.frames[hitch->culprit - 1].present_begin,
                           span.frames[hitch->culprit].present_begin};
}

/* A long frame has several, each of the time so far. The one that covers most has seen the most. */
static const struct ps_profile *find_profile(struct span span, const struct hitch *hitch)
{
    struct ps_profiles all = span.machine ? span.machine->profiles : (struct ps_profiles){0};
    const struct ps_profile *best = NULL;
    double most = 0;

    if (!all.count)
        return NULL;
    struct period frame = blamed_frame(span, hitch);
    for (size_t i = PS_FIRST_AFTER(all, time, frame.from);
         i < all.count && all.items[i].time - all.items[i].frame < frame.to; i++) {
        double covered = covered_of(frame, all.items[i].time, all.items[i].frame);

        best = covered > most ? &all.items[i] : best;
        most = fmax(covered, most);
    }
    return best;
}

static bool blames_work(enum ps_proof proof)
{
    return proof == PS_PROOF_RUNNING || proof == PS_PROOF_COMPILE || proof == PS_PROOF_STORAGE;
}

static bool blames_sleep(enum ps_proof proof)
{
    return proof == PS_PROOF_ASLEEP || proof == PS_PROOF_STORAGE;
}

/* Where nobody is known to have held the frame up, the place of its wait is the best lead. */
static const struct ps_thread *examined_thread(const struct ps_finding *finding)
{
    return finding->thread ? finding->thread : finding->sleeper;
}

double *excess_of_calls(const struct ps_profile *profile, const struct hitch *hitch)
{
    const struct ps_thread *thread = examined_thread(&hitch->finding);
    bool works = blames_work(hitch->finding.proof), sleeps = blames_sleep(hitch->finding.proof);
    double *excess = thread && (works || sleeps) && profile->call_count
                         ? analysis_resize(NULL, profile->call_count, sizeof(*excess))
                         : NULL;

    if (!excess)
        return NULL;
    memset(excess, 0, profile->call_count * sizeof(*excess));
    for (size_t i = 0; i < profile->slices.count; i++) {
        const struct ps_slice *slice = &profile->slices.items[i];

        if (slice->tid == thread->values[PS_THREAD_ID] && (slice->is_asleep ? sleeps : works))
            excess[slice->call] += slice->duration;
    }
    double ordinary = profile->time - profile->from - (profile->frame - profile->usual_frame);
    for (size_t i = 0; works && profile->usual_span > 0 && i < profile->usual.count; i++) {
        const struct ps_slice *total = &profile->usual.items[i];

        if (total->tid == thread->values[PS_THREAD_ID])
            excess[total->call] -= total->duration * fmax(ordinary, 0) / profile->usual_span;
    }
    return excess;
}

/* One for each call. The function's sums are in that of its first call. */
struct share {
    const struct ps_call *call;
    struct share *function;
    double excess;
    size_t counted_for; /* the last stack that was added, so that recursion counts once */
};

static int by_function(const void *left, const void *right)
{
    const struct share *a = *(struct share *const *)left, *b = *(struct share *const *)right;

    return compare_functions(a->call, b->call);
}

static struct share *join_functions(const struct ps_profile *profile)
{
    struct share *shares = analysis_resize(NULL, profile->call_count, sizeof(*shares));
    struct share **sorted = analysis_resize(NULL, profile->call_count, sizeof(*sorted));

    if (!shares || !sorted) {
        free(shares);
        free(sorted);
        return NULL;
    }
    for (size_t i = 0; i < profile->call_count; i++) {
        shares[i] = (struct share){&profile->calls[i], &shares[i], 0, SIZE_MAX};
        sorted[i] = &shares[i];
    }
    qsort(sorted, profile->call_count, sizeof(*sorted), by_function);
    for (size_t i = 1; i < profile->call_count; i++) {
        if (by_function(&sorted[i - 1], &sorted[i]) == 0)
            sorted[i]->function = sorted[i - 1]->function;
    }
    free(sorted);
    return shares;
}

#define EACH_OUTWARD(at, profile, from)                                                            \
    for (uint32_t at = (from); (at) < PS_STACK_CUT; (at) = (profile)->calls[at].caller)

/* Returns the thread's excess. Ordinary work that fell short does not make that look smaller. */
static double add_up(const struct ps_profile *profile, const double *excess, struct share *shares)
{
    double total = 0;

    for (uint32_t stack = 0; stack < profile->call_count; stack++) {
        if (excess[stack] == 0)
            continue;
        total += excess[stack];
        EACH_OUTWARD(at, profile, stack)
        {
            struct share *function = shares[at].function;

            function->excess += function->counted_for == stack ? 0 : excess[stack];
            function->counted_for = stack;
        }
    }
    for (size_t i = 0; i < profile->call_count; i++) {
        total = fmax(total, shares[i].excess);
        shares[i].counted_for = SIZE_MAX;
    }
    return total;
}

/* The one with the most of the functions that hold that much, and among those the costliest. */
static uint32_t typical_stack(const struct ps_profile *profile, const double *excess,
                              struct share *shares, double enough)
{
    uint32_t best = PS_STACK_CUT;
    size_t most = 0;

    for (uint32_t stack = 0; stack < profile->call_count; stack++) {
        size_t count = 0;

        if (!(excess[stack] > 0))
            continue;
        EACH_OUTWARD(at, profile, stack)
        {
            struct share *function = shares[at].function;

            count += function->excess >= enough && function->counted_for != stack;
            function->counted_for = stack;
        }
        if (count > most || (count && count == most && excess[stack] > excess[best])) {
            best = stack;
            most = count;
        }
    }
    return best;
}

/* The excess of the stacks in which one function has called the other, however indirectly. */
static double excess_within(const struct ps_profile *profile, const double *excess,
                            const struct share *shares, const struct share *inner,
                            const struct share *outer)
{
    double sum = 0;

    for (uint32_t stack = 0; stack < profile->call_count; stack++) {
        bool has_inner = false, has_both = false;

        EACH_OUTWARD(at, profile, excess[stack] != 0 ? stack : PS_STACK_CUT)
        {
            has_both |= has_inner && shares[at].function == outer;
            has_inner |= shares[at].function == inner;
        }
        sum += has_both ? excess[stack] : 0;
    }
    return sum;
}

/* A function that is also among the callers holds their excess, which need not be this call's. */
static bool holds_enough(const struct ps_profile *profile, const double *excess,
                         const struct share *shares, uint32_t call, double enough)
{
    const struct share *function = shares[call].function, *between = NULL;

    if (function->excess < enough)
        return false;
    EACH_OUTWARD(at, profile, call)
    {
        const struct share *outer = shares[at].function;

        if (outer == function && between)
            return excess_within(profile, excess, shares, function, between) >= enough;
        if (outer != function && !between && outer->excess >= enough)
            between = outer;
    }
    return true;
}

/* Stacks that are cut short, as a compiler's large frames make them, can share no function. */
static const char *blame_module(const struct ps_profile *profile, const double *excess,
                                double enough)
{
    double *sums = analysis_resize(NULL, profile->module_count, sizeof(*sums));
    const struct ps_call *most = NULL;

    if (!sums)
        return NULL;
    memset(sums, 0, profile->module_count * sizeof(*sums));
    for (uint32_t stack = 0; stack < profile->call_count; stack++) {
        const struct ps_call *call = excess[stack] != 0 ? &profile->calls[stack] : NULL;

        while (call && is_systems(profile, call))
            call = caller_of(profile, call);
        if (call)
            sums[call->module] += excess[stack];
    }
    for (const struct ps_call *call = profile->calls; call < profile->calls + profile->call_count;
         call++) {
        if (sums[call->module] >= (most ? sums[most->module] : enough))
            most = call;
    }
    free(sums);
    return most ? module_name(profile, most) : NULL;
}

/* What the samples must add up to, if they are to speak for the hitch. */
static double least_excess(const struct ps_profile *profile, const struct ps_finding *finding)
{
    const double *values = examined_thread(finding)->values;
    double late = profile->frame - profile->usual_frame;
    /* Most systems let perf see nothing of the kernel's work. */
    double seen = late - ps_or_zero(values[PS_THREAD_KERNEL] + values[PS_THREAD_RUNNABLE]);
    /* Ordinary work may come out a frame's worth too long, by where the samples begin and end. */
    double work = fmin(LEAST_WORK * late, fmax(LEAST_WORK * seen, values[PS_THREAD_USUAL]));

    return fmax(LEAST_SAMPLES * profile->period,
                blames_work(finding->proof) ? work : LEAST_SLEEP * late);
}

static void blame_function(struct hotspot *hotspot, const struct hitch *hitch, const double *excess,
                           struct share *shares)
{
    const struct ps_profile *profile = hotspot->profile;
    double total = add_up(profile, excess, shares);

    if (total < least_excess(profile, &hitch->finding))
        return;
    uint32_t stack = typical_stack(profile, excess, shares, MOST_OF * total);
    EACH_OUTWARD(at, profile, stack)
    {
        if (!holds_enough(profile, excess, shares, at, MOST_OF * total))
            continue;
        if (!hotspot->innermost)
            hotspot->call = hotspot->innermost = &profile->calls[at];
        if (!is_systems(profile, &profile->calls[at])) {
            hotspot->call = &profile->calls[at];
            break;
        }
    }
    hotspot->module = hotspot->call ? module_name(profile, hotspot->call)
                                    : blame_module(profile, excess, MOST_OF * total);
}

struct hotspot find_hotspot(struct span span, const struct hitch *hitch)
{
    struct hotspot hotspot = {find_profile(span, hitch), NULL, NULL, NULL};
    const struct ps_profile *profile = hotspot.profile;
    /* Without ordinary frames to subtract, the thread's everyday work would be blamed. */
    bool can_tell =
        profile && (profile->usual_span > 0 || !blames_work(hitch->finding.proof) ||
                    profile->frame - profile->usual_frame > 0.8 * (profile->time - profile->from));
    double *excess = can_tell ? excess_of_calls(profile, hitch) : NULL;
    struct share *shares = excess ? join_functions(profile) : NULL;

    if (shares)
        blame_function(&hotspot, hitch, excess, shares);
    free(shares);
    free(excess);
    return hotspot;
}
