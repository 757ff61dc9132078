#include "log/sample_line.h"

#include <presentscope/log_fields.h>

#define LARGEST_READING 1e9

static void add_whole(cJSON *object, const char *key, double value)
{
    if (value >= 0)
        ps_json_integer(object, key, (int64_t)value);
}

static void add_thread(cJSON *object, const struct ps_thread *thread)
{
    ps_json_text(object, "name", thread->name);
    if (thread->presents)
        ps_json_bool(object, "presents", true);
    for (int i = 0; i < PS_THREAD_VALUE_COUNT; i++)
        add_whole(object, ps_thread_keys[i], thread->values[i]);
}

cJSON *ps_sample_line(const struct ps_sample *sample)
{
    cJSON *line = ps_json_begin("system");
    add_whole(line, PS_KEY(system, time_ns), sample->time);
    for (int i = 0; i < PS_FIRST_SENSOR; i++)
        add_whole(line, ps_value_keys[i], sample->values[i]);
    for (int i = PS_FIRST_SENSOR; i < PS_VALUE_COUNT; i++) {
        double value = sample->values[i];
        if (value >= 0 && value < LARGEST_READING)
            ps_json_decimal(line, ps_value_keys[i],
                            value < 100 ? round(10 * value) / 10 : round(value));
    }
    cJSON *threads = sample->thread_count ? ps_json_array(line, PS_KEY(system, threads)) : NULL;
    for (size_t i = 0; i < sample->thread_count; i++)
        add_thread(ps_json_object(threads, NULL), &sample->threads[i]);
    return line;
}
