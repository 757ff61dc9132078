#include <presentscope/samples.h>

#include <string.h>
#include <strings.h>

const char *const ps_value_keys[PS_VALUE_COUNT] = {
    PS_SYSTEM_FIELDS(PS_FIELD_KEY_AT_PLACE, PS_FIELD_SKIP)};
const char *const ps_thread_keys[PS_THREAD_VALUE_COUNT] = {
    PS_THREAD_FIELDS(PS_FIELD_KEY_AT_PLACE, PS_FIELD_SKIP)};

const char *const ps_wait_kind_names[PS_WAIT_KINDS] = {
    [PS_WAIT_FILE] = "file",   [PS_WAIT_PIPE] = "pipe",     [PS_WAIT_SOCKET] = "socket",
    [PS_WAIT_LOCK] = "lock",   [PS_WAIT_THREAD] = "thread", [PS_WAIT_CHILD] = "child",
    [PS_WAIT_TIMER] = "timer", [PS_WAIT_EVENT] = "event",
};
const char *const ps_access_names[PS_ACCESS_COUNT] = {
    [PS_ACCESS_READ] = "read", [PS_ACCESS_WRITE] = "write", [PS_ACCESS_SYNC] = "sync",
    [PS_ACCESS_OPEN] = "open", [PS_ACCESS_FAULT] = "fault", [PS_ACCESS_POLL] = "poll",
};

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

size_t ps_first_after(const void *items, size_t count, size_t size, size_t offset, double instant)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (*(const double *)(const void *)((const char *)items + middle * size + offset) > instant)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

size_t ps_first_sample_after(struct ps_samples samples, double time)
{
    return PS_FIRST_AFTER(samples, time, time);
}

double ps_read_time(const struct ps_sample *reading)
{
    return ps_or_zero(reading->values[PS_CPU_READ]) + ps_or_zero(reading->values[PS_GPU_READ]) +
           ps_or_zero(reading->values[PS_SLOW_READ]);
}

size_t ps_thread_stretches(const struct ps_sample *close_up, const struct ps_thread *thread,
                           struct ps_stretch stretches[PS_STATE_PARTS])
{
    double span = close_up->values[PS_SPAN], begin = close_up->time - span;
    const char *states = thread->states;
    size_t count = 0;

    for (int from = 0, to = 0; states[from]; from = to) {
        while (states[to] == states[from])
            to++;
        if (states[from] != PS_STATE_UNSEEN && states[from] != PS_STATE_ENDED)
            stretches[count++] = (struct ps_stretch){begin + span * from / PS_STATE_PARTS,
                                                     begin + span * to / PS_STATE_PARTS,
                                                     (enum ps_state)states[from]};
    }
    return count;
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
    return !thread->is_main && !thread->presents && ps_is_our_name(thread->name);
}

bool ps_is_our_name(const char *thread_name)
{
    return begins_with(thread_name, "presentscope");
}

bool ps_is_blind_wait(enum ps_wait_kind kind, bool is_named)
{
    return kind == PS_WAIT_UNKNOWN || kind == PS_WAIT_EVENT ||
           (!is_named && (kind == PS_WAIT_LOCK || kind == PS_WAIT_THREAD));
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
