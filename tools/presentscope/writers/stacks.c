#include "writers/stacks.h"

#include "analysis/culprit.h"
#include "writers/json.h"

#include <inttypes.h>
#include <stdlib.h>

#define LONGEST_FUNCTION 256

void say_function(struct sentence *sentence, const struct ps_profile *profile,
                  const struct ps_call *call)
{
    char name[LONGEST_FUNCTION];

    name_function(name, sizeof(name), profile, call);
    SAY(*sentence, "%s", name);
}

struct sentence describe_state(const struct ps_thread *thread, enum ps_state state)
{
    const char *kind = ps_wait_kind_names[thread->waited_on];
    struct sentence words = {""};

    if (state == PS_STATE_RUNNING)
        SAY(words, "running");
    else if (state == PS_STATE_RUNNABLE)
        SAY(words, "waiting for a CPU");
    else if (state == PS_STATE_WAITING && kind)
        SAY(words, "waiting: %s%s%s", kind, thread->wait_name[0] ? " " : "", thread->wait_name);
    else
        SAY(words, "asleep");
    return words;
}

void say_hotspot(struct sentence *sentence, struct hotspot hotspot)
{
    const struct ps_profile *profile = hotspot.profile;
    const struct ps_call *call = hotspot.call, *caller = call;

    if (!call && hotspot.module)
        SAY(*sentence, ", in %s", hotspot.module);
    if (!call)
        return;
    SAY(*sentence, ", in ");
    say_function(sentence, profile, call);
    if (call->file)
        SAY(*sentence, " (%s:%u)", call->file, call->line);
    while (caller && compare_functions(caller, call) == 0)
        caller = caller_of(profile, caller);
    /* In a stripped module, only the call that entered it can tell the reader anything. */
    bool is_direct = true;
    for (; caller && !caller->name && caller->module == call->module; is_direct = false)
        caller = caller_of(profile, caller);
    if (caller) {
        SAY(*sentence, is_direct ? ", called from " : ", under ");
        say_function(sentence, profile, caller);
    }
}

static void add_call(cJSON *object, const struct ps_profile *profile, const struct ps_call *call)
{
    char offset[24];

    snprintf(offset, sizeof(offset), "0x%" PRIx64, call->offset);
    json_add_text(object, "function", call->name);
    json_add_text(object, "module", module_name(profile, call));
    json_add_text(object, "offset", call->offset ? offset : NULL);
    json_add_text(object, "file", call->file);
    json_add_number(object, "line", call->file ? call->line : NAN);
}

void json_add_hotspot(cJSON *hitch, struct hotspot hotspot)
{
    if (!hotspot.call) {
        json_add_text(hitch, "module", hotspot.module);
        return;
    }
    add_call(hitch, hotspot.profile, hotspot.call);

    cJSON *stack = cJSON_AddArrayToObject(hitch, "stack");
    for (const struct ps_call *call = hotspot.innermost; call;
         call = caller_of(hotspot.profile, call)) {
        add_call(json_append_object(stack), hotspot.profile, call);
        if (call->caller == PS_STACK_CUT)
            cJSON_AddTrueToObject(hitch, "stack_is_cut");
    }
}

void json_add_culprits(cJSON *object, const struct log *log, const struct hitches *hitches)
{
    struct culprit_group *groups;
    size_t count = group_by_culprit(hitches, &groups);
    cJSON *list = cJSON_AddArrayToObject(object, "culprits");

    for (const struct culprit_group *group = groups; count--; group++) {
        cJSON *item = json_append_object(list);
        const char *kind = culprit_kind_names[group->culprit.kind].key;

        json_add_text(item, "cause", ps_cause_names[group->culprit.cause].key);
        json_add_text(item, "kind", kind);
        json_add_text(item, "name", kind ? group->culprit.name : NULL);
        json_add_number(item, "count", group->count);
        json_add_number(item, "lost_ms", group->lost / NS_PER_MS);
        json_add_number(item, "worst_time_s", hitch_second(log, group->worst));
    }
    free(groups);
}
