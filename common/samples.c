#include <presentscope/samples.h>

#include <string.h>
#include <strings.h>

const char *const ps_value_keys[PS_VALUE_COUNT] = {
    PS_SYSTEM_FIELDS(PS_FIELD_KEY_AT_PLACE, PS_FIELD_SKIP)};
const char *const ps_thread_keys[PS_THREAD_VALUE_COUNT] = {
    PS_THREAD_FIELDS(PS_FIELD_KEY_AT_PLACE, PS_FIELD_SKIP)};

void ps_sample_init(struct ps_sample *sample, double time)
{
    *sample = (struct ps_sample){.time = time};
    for (int i = 0; i < PS_VALUE_COUNT; i++)
        sample->values[i] = NAN;
}

struct ps_thread *ps_sample_add_thread(struct ps_sample *sample)
{
    if (sample->thread_count == PS_SAMPLE_THREADS)
        return NULL;
    struct ps_thread *thread = &sample->threads[sample->thread_count++];
    for (int i = 0; i < PS_THREAD_VALUE_COUNT; i++)
        thread->values[i] = NAN;
    return thread;
}

enum ps_sample_kind ps_sample_kind(const struct ps_sample *sample)
{
    return !isnan(sample->values[PS_FRAME])      ? PS_CLOSE_UP
           : !isnan(sample->values[PS_PRESENTS]) ? PS_TALLY
                                                 : PS_READING;
}

size_t ps_first_sample_after(struct ps_samples samples, double time)
{
    size_t low = 0, high = samples.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (samples.items[middle].time > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

double ps_read_time(const struct ps_sample *reading)
{
    return ps_or_zero(reading->values[PS_CPU_READ]) + ps_or_zero(reading->values[PS_GPU_READ]) +
           ps_or_zero(reading->values[PS_SLOW_READ]);
}

const struct ps_thread *ps_presenter(const struct ps_sample *sample)
{
    for (size_t i = 0; i < sample->thread_count; i++) {
        if (sample->threads[i].presents)
            return &sample->threads[i];
    }
    return NULL;
}

static bool begins_with(const char *text, const char *start)
{
    return text && strncasecmp(text, start, strlen(start)) == 0;
}

bool ps_is_ours(const struct ps_thread *thread)
{
    return !thread->is_main && !thread->presents && begins_with(thread->name, "presentscope");
}

bool ps_is_software_renderer(const char *gpu_or_thread_name)
{
    return begins_with(gpu_or_thread_name, "llvmpipe") ||
           begins_with(gpu_or_thread_name, "SwiftShader");
}

bool ps_engine_translates(const char *engine)
{
    return begins_with(engine, "DXVK") || begins_with(engine, "vkd3d");
}
