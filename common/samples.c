#include <presentscope/samples.h>

#include <presentscope/log_fields.h>
#include <string.h>
#include <strings.h>

const char *const ps_value_keys[PS_VALUE_COUNT] = {
    [PS_SPAN] = PS_KEY(system, span_ns),
    [PS_PRESENTS] = PS_KEY(system, presents),
    [PS_PROCESS_RUNNING] = PS_KEY(system, running_ns),
    [PS_FAULTS] = PS_KEY(system, major_faults),
    [PS_FROZEN] = PS_KEY(system, frozen_ns),
    [PS_OVER_QUOTA] = PS_KEY(system, over_quota_ns),
    [PS_CPU_PRESSURE] = PS_KEY(system, cpu_pressure_ns),
    [PS_IO_PRESSURE] = PS_KEY(system, io_pressure_ns),
    [PS_MEMORY_PRESSURE] = PS_KEY(system, memory_pressure_ns),
    [PS_PRESENTED] = PS_KEY(system, present_begin_ns),
    [PS_FRAME] = PS_KEY(system, frame_ns),
    [PS_USUAL_FRAME] = PS_KEY(system, usual_frame_ns),
    [PS_CPU_READ] = PS_KEY(system, cpu_read_ns),
    [PS_GPU_READ] = PS_KEY(system, gpu_read_ns),
    [PS_SLOW_READ] = PS_KEY(system, slow_read_ns),
    [PS_CPU_PERCENT] = PS_KEY(system, cpu_percent),
    [PS_CPU_MHZ] = PS_KEY(system, cpu_mhz),
    [PS_CPU_CELSIUS] = PS_KEY(system, cpu_celsius),
    [PS_CPU_WATTS] = PS_KEY(system, cpu_watts),
    [PS_CPU_HEAT_LIMIT] = PS_KEY(system, cpu_heat_limit),
    [PS_RAM_MIB] = PS_KEY(system, ram_mib),
    [PS_APP_RAM_MIB] = PS_KEY(system, app_ram_mib),
    [PS_GPU_PERCENT] = PS_KEY(system, gpu_percent),
    [PS_APP_GPU_PERCENT] = PS_KEY(system, app_gpu_percent),
    [PS_GPU_MHZ] = PS_KEY(system, gpu_mhz),
    [PS_VRAM_MHZ] = PS_KEY(system, vram_mhz),
    [PS_GPU_CELSIUS] = PS_KEY(system, gpu_celsius),
    [PS_GPU_WATTS] = PS_KEY(system, gpu_watts),
    [PS_GPU_HEAT_LIMIT] = PS_KEY(system, gpu_heat_limit),
    [PS_GPU_POWER_LIMIT] = PS_KEY(system, gpu_power_limit),
    [PS_VRAM_MIB] = PS_KEY(system, vram_mib),
    [PS_APP_VRAM_MIB] = PS_KEY(system, app_vram_mib),
};

const char *const ps_thread_keys[PS_THREAD_VALUE_COUNT] = {
    [PS_THREAD_ID] = "tid",
    [PS_THREAD_RUNNING] = "running_ns",
    [PS_THREAD_RUNNABLE] = "runnable_ns",
    [PS_THREAD_STORAGE] = "storage_ns",
    [PS_THREAD_FAULTS] = "major_faults",
    [PS_THREAD_ASLEEP] = "asleep_ns",
    [PS_THREAD_BYTES] = "storage_bytes",
    [PS_THREAD_KERNEL] = "kernel_ns",
    [PS_THREAD_USUAL] = "usual_ns",
    [PS_THREAD_COMPILE] = "compile_ns",
    [PS_THREAD_COMPILE_END] = "compile_end_ns",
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
