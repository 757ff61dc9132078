#include "analysis/culprit.h"

#include "analysis/compiles.h"
#include "analysis/hotspot.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct ps_name culprit_kind_names[CULPRIT_KINDS] = {
    [CULPRIT_THREAD] = {"thread", "Thread"},       [CULPRIT_CODE] = {"code", "Code"},
    [CULPRIT_FUNCTION] = {"function", "Function"}, [CULPRIT_WAIT] = {"wait", "Waited on"},
    [CULPRIT_PIPELINE] = {"pipeline", "Pipeline"}, [CULPRIT_PROGRAM] = {"program", "Program"},
};

/* The first name that is given stays. */
static void offer(struct culprit *culprit, enum culprit_kind kind, const char *name)
{
    if (culprit->kind != CULPRIT_UNNAMED || !name[0])
        return;
    culprit->kind = kind;
    snprintf(culprit->name, sizeof(culprit->name), "%.*s", CULPRIT_NAME_SIZE - 1, name);
}

struct culprit culprit_of(struct span span, const struct hitch *hitch)
{
    struct culprit culprit = {hitch->cause, CULPRIT_UNNAMED, ""};
    const struct ps_thread *thread = hitch->finding.thread;

    struct hitch_compiles compiles = compiles_of(span, hitch);
    if (compiles.count && (hitch->cause == PS_CAUSE_COMPILE || hitch->cause == PS_CAUSE_GPU))
        offer(&culprit, CULPRIT_PIPELINE, label_of_compile(compiles.items[0]).text);
    if (!thread || culprit.kind != CULPRIT_UNNAMED)
        return culprit;
    if (hitch->cause == PS_CAUSE_PREEMPTED)
        offer(&culprit, CULPRIT_PROGRAM, thread->preempted_by);
    if (hitch->finding.sleeper == thread)
        offer(&culprit, CULPRIT_WAIT, thread->wait_name);

    struct hotspot hotspot = find_hotspot(span, hitch);
    if (hotspot.call) {
        char name[CULPRIT_NAME_SIZE];

        name_function(name, sizeof(name), hotspot.profile, hotspot.call);
        offer(&culprit, hotspot.call->name ? CULPRIT_FUNCTION : CULPRIT_CODE, name);
    }
    offer(&culprit, CULPRIT_CODE, hotspot.module ? hotspot.module : "");
    offer(&culprit, CULPRIT_THREAD, thread->name);
    return culprit;
}

static int by_culprit(const void *left, const void *right)
{
    const struct culprit *a = left, *b = right;

    if (a->cause != b->cause)
        return (int)a->cause - (int)b->cause;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->name, b->name);
}

static bool is_worse(const struct hitch *a, const struct hitch *b)
{
    return a->duration != b->duration ? a->duration > b->duration : a < b;
}

static int costliest_first(const void *left, const void *right)
{
    const struct culprit_group *a = left, *b = right;

    if (a->lost != b->lost)
        return a->lost < b->lost ? 1 : -1;
    return is_worse(b->worst, a->worst) - is_worse(a->worst, b->worst);
}

size_t group_by_culprit(const struct hitches *hitches, struct culprit_group **groups)
{
    struct culprit_group *all =
        hitches->count ? analysis_resize(NULL, hitches->count, sizeof(*all)) : NULL;
    size_t count = 0;

    *groups = all;
    if (!all)
        return 0;
    for (size_t i = 0; i < hitches->count; i++) {
        const struct hitch *hitch = &hitches->items[i];

        all[i] = (struct culprit_group){culprit_of(hitches->span, hitch), 1, hitch->lost, hitch};
    }
    qsort(all, hitches->count, sizeof(*all), by_culprit);
    for (size_t i = 1; i < hitches->count; i++) {
        struct culprit_group *group = &all[count];

        if (by_culprit(group, &all[i]) != 0) {
            all[++count] = all[i];
            continue;
        }
        group->count++;
        group->lost += all[i].lost;
        group->worst = is_worse(all[i].worst, group->worst) ? all[i].worst : group->worst;
    }
    qsort(all, ++count, sizeof(*all), costliest_first);
    return count;
}
