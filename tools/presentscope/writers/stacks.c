#include "writers/stacks.h"

#include "writers/json.h"

#include <inttypes.h>

#define LONGEST_FUNCTION 256

static void say_function(struct sentence *sentence, const struct ps_profile *profile,
                         const struct ps_call *call)
{
    char name[LONGEST_FUNCTION];

    name_function(name, sizeof(name), profile, call);
    SAY(*sentence, "%s", name);
}

void say_call(struct sentence *sentence, const struct ps_profile *profile,
              const struct ps_call *call)
{
    say_function(sentence, profile, call);
    if (call->file)
        SAY(*sentence, " (%s:%u)", call->file, call->line);
}

void say_hotspot(struct sentence *sentence, struct hotspot hotspot)
{
    const struct ps_profile *profile = hotspot.profile;
    const struct ps_call *call = hotspot.call, *caller = call;

    if (!call)
        return;
    SAY(*sentence, ", in ");
    say_call(sentence, profile, call);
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
    if (!hotspot.call)
        return;
    add_call(hitch, hotspot.profile, hotspot.call);

    cJSON *stack = cJSON_AddArrayToObject(hitch, "stack");
    for (const struct ps_call *call = hotspot.innermost; call;
         call = caller_of(hotspot.profile, call)) {
        add_call(json_append_object(stack), hotspot.profile, call);
        if (call->caller == PS_STACK_CUT)
            cJSON_AddTrueToObject(hitch, "stack_is_cut");
    }
}
