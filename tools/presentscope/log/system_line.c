#include "log/system_line.h"

#include <presentscope/log_fields.h>
#include <string.h>

static double whole_member(yyjson_val *object, const char *key, struct problem *problem)
{
    return whole_number(problem, yyjson_obj_get(object, key), key, 0);
}

static double sensor_member(yyjson_val *line, const char *key, struct problem *problem)
{
    yyjson_val *item = yyjson_obj_get(line, key);
    double value = yyjson_is_num(item) ? yyjson_get_num(item) : NAN;

    if (item && !yyjson_is_null(item) && !(value >= 0 && value < LARGEST_VALUE))
        refuse(problem, "\"%s\" must be a number, 0 or more", key);
    return value;
}

static void text_member(char *text, size_t size, yyjson_val *object, const char *key)
{
    const char *found = yyjson_get_str(yyjson_obj_get(object, key));

    append(text, size, "%s", found ? found : "");
    make_printable(text);
}

/* A letter that a later version adds is a state that was not seen. */
static void read_states(struct ps_thread *thread, yyjson_val *item)
{
    static const char known[] = {PS_STATE_RUNNING, PS_STATE_RUNNABLE, PS_STATE_WAITING,
                                 PS_STATE_ASLEEP, PS_STATE_ENDED};
    const char *letters = yyjson_get_str(item);

    if (!letters || strlen(letters) != PS_STATE_PARTS)
        return;
    memset(thread->states, PS_STATE_UNSEEN, PS_STATE_PARTS);
    for (int i = 0; i < PS_STATE_PARTS; i++) {
        if (memchr(known, letters[i], sizeof(known)))
            thread->states[i] = letters[i];
    }
}

static void read_wait(struct ps_thread *thread, yyjson_val *object)
{
    thread->waited_on = choice(yyjson_obj_get(object, PS_KEY(thread, waited_on)),
                               ps_wait_kind_names, PS_WAIT_KINDS, PS_WAIT_UNKNOWN);
    thread->access = choice(yyjson_obj_get(object, PS_KEY(thread, access)), ps_access_names,
                            PS_ACCESS_COUNT, PS_ACCESS_UNKNOWN);
    text_member(thread->wait_name, sizeof(thread->wait_name), object, PS_KEY(thread, wait_name));
    thread->is_usual_wait = yyjson_is_true(yyjson_obj_get(object, PS_KEY(thread, usual_wait)));
}

static void read_thread(struct ps_thread *thread, yyjson_val *object, double pid,
                        struct problem *problem)
{
    text_member(thread->name, sizeof(thread->name), object, PS_KEY(thread, name));
    text_member(thread->preempted_by, sizeof(thread->preempted_by), object,
                PS_KEY(thread, preempted_by));
    read_states(thread, yyjson_obj_get(object, PS_KEY(thread, states)));
    read_wait(thread, object);
    for (int i = 0; i < PS_THREAD_VALUE_COUNT; i++)
        thread->values[i] = whole_member(object, ps_thread_keys[i], problem);
    thread->presents = yyjson_is_true(yyjson_obj_get(object, PS_KEY(thread, presents)));
    thread->is_main = thread->values[PS_THREAD_ID] == pid;
}

void take_system(struct log *log, yyjson_val *line, struct problem *problem)
{
    const char *time_key = PS_KEY(system, time_ns);
    struct ps_sample sample;
    size_t position, count;
    yyjson_val *object;

    ps_sample_init(&sample, required(problem, whole_member(line, time_key, problem), time_key));
    for (int i = 0; i < PS_VALUE_COUNT; i++)
        sample.values[i] =
            (i < PS_FIRST_SENSOR ? whole_member : sensor_member)(line, ps_value_keys[i], problem);
    yyjson_arr_foreach(yyjson_obj_get(line, PS_KEY(system, threads)), position, count, object)
    {
        struct ps_thread *thread = ps_sample_add_thread(&sample);

        if (thread)
            read_thread(thread, object, log->pid, problem);
    }
    /* Without a span, it is a sample of some kind that a later version adds. */
    if (!problem->text[0] && sample.values[PS_SPAN] > 0)
        machine_add(machine_of(&log->machine), &sample);
}
