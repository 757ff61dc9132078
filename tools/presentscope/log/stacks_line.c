#include "log/stacks_line.h"

#include "log/intake.h"

#include <stdlib.h>
#include <string.h>

#define NS_PER_US 1e3
#define DEEPEST_STACK 1024 /* The layer's are far shorter. It bounds the time of a walk. */

static double time_member(yyjson_val *line, const char *key, struct problem *problem)
{
    return required(problem, whole_number(problem, yyjson_obj_get(line, key), key, 0), key);
}

/* An item of a row of the list `key`: at least `least`, and under `limit`. */
static double cell(yyjson_val *row, size_t index, const char *key, double least, double limit,
                   struct problem *problem)
{
    double value = whole_number(problem, yyjson_arr_get(row, index), key, least);

    if (value >= least && value < limit)
        return value;
    refuse(problem, "a row of \"%s\" is too short, or refers to what the line does not have", key);
    return 0;
}

static void read_modules(struct ps_profile *profile, yyjson_val *list)
{
    size_t i, count;
    yyjson_val *object;

    profile->module_count = yyjson_arr_size(list);
    profile->modules = allocate(profile->module_count, sizeof(*profile->modules));
    yyjson_arr_foreach(list, i, count, object)
    {
        const char *path = yyjson_get_str(yyjson_obj_get(object, "path"));
        const char *id = yyjson_get_str(yyjson_obj_get(object, "build_id"));

        profile->modules[i].path = make_printable(format_text("%s", path ? path : "[anonymous]"));
        profile->modules[i].build_id = id && id[0] ? make_printable(format_text("%s", id)) : NULL;
    }
}

static void read_calls(struct ps_profile *profile, yyjson_val *list, struct problem *problem)
{
    const char *key = "calls";
    size_t i, count;
    yyjson_val *row;

    profile->call_count = yyjson_arr_size(list);
    profile->calls = allocate(profile->call_count, sizeof(*profile->calls));
    unsigned *depths = allocate(profile->call_count, sizeof(*depths));
    yyjson_arr_foreach(list, i, count, row)
    {
        double caller = cell(row, 0, key, -2, (double)i, problem);

        profile->calls[i] = (struct ps_call){
            .caller = caller == -1   ? PS_STACK_WHOLE
                      : caller == -2 ? PS_STACK_CUT
                                     : (uint32_t)caller,
            .module = (uint32_t)cell(row, 1, key, 0, (double)profile->module_count, problem),
            .function = (uint64_t)cell(row, 2, key, 0, LARGEST_VALUE, problem),
            .offset = (uint64_t)cell(row, 3, key, 0, LARGEST_VALUE, problem),
        };
        depths[i] = caller < 0 ? 1 : depths[(size_t)caller] + 1;
        if (depths[i] > DEEPEST_STACK)
            refuse(problem, "a stack is more than %d calls deep", DEEPEST_STACK);
    }
    free(depths);
}

/* Totals lack the second column, a slice's beginning, and the last. */
static struct ps_slices read_slices(const struct ps_profile *profile, yyjson_val *line,
                                    const char *key, bool are_totals, struct problem *problem)
{
    yyjson_val *list = yyjson_obj_get(line, key), *row;
    struct ps_slices slices = {allocate(yyjson_arr_size(list), sizeof(*slices.items)),
                               yyjson_arr_size(list)};
    size_t i, count;

    yyjson_arr_foreach(list, i, count, row)
    {
        struct ps_slice *slice = &slices.items[i];
        size_t column = 0;

        slice->tid = (int)cell(row, column++, key, 0, INT32_MAX, problem);
        slice->begin = are_totals ? NAN : cell(row, column++, key, 0, LARGEST_VALUE, problem);
        slice->begin = profile->from + NS_PER_US * slice->begin;
        slice->duration = NS_PER_US * cell(row, column++, key, 0, LARGEST_VALUE, problem);
        slice->call = (uint32_t)cell(row, column++, key, 0, (double)profile->call_count, problem);
        slice->is_asleep = !are_totals && cell(row, column, key, 0, 2, problem) > 0;
    }
    return slices;
}

void take_stacks(struct log *log, yyjson_val *line, struct problem *problem)
{
    struct machine *machine = machine_of(&log->machine);
    struct ps_profile profile = {0};

    if (!machine->stacks_reason)
        machine->stacks_reason = keep_text(yyjson_get_str(yyjson_obj_get(line, "reason")));
    if (!yyjson_obj_get(line, "frame_ns"))
        return;
    profile.time = time_member(line, "time_ns", problem);
    profile.frame = time_member(line, "frame_ns", problem);
    profile.usual_frame = time_member(line, "usual_frame_ns", problem);
    profile.from = time_member(line, "from_ns", problem);
    profile.usual_span = ps_or_zero(
        whole_number(problem, yyjson_obj_get(line, "usual_span_ns"), "usual_span_ns", 0));
    profile.period = time_member(line, "period_ns", problem);
    read_modules(&profile, yyjson_obj_get(line, "modules"));
    read_calls(&profile, yyjson_obj_get(line, "calls"), problem);
    profile.slices = read_slices(&profile, line, "slices", false, problem);
    profile.usual = read_slices(&profile, line, "usual", true, problem);
    if (problem->text[0]) {
        ps_profile_finish(&profile);
        return;
    }
    struct ps_profiles *all = &machine->profiles;
    all->items = grow(all->items, all->count, sizeof(*all->items));
    all->items[all->count++] = profile;
}
