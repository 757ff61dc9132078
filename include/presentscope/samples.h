/*
 * A `system` line as a plain value, for the layer that takes it and the command that reads it.
 * Times are in nanoseconds, and what was not measured is NAN. There are three kinds:
 *
 *     tally      the kernel's counters since the previous tally, about a second ago
 *     close-up   the same counters around one slow frame; it overlaps the tallies
 *     reading    the sensors
 */
#ifndef PRESENTSCOPE_SAMPLES_H
#define PRESENTSCOPE_SAMPLES_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

enum ps_value {
    PS_SPAN, /* the sample covers this long, up to its time */
    PS_PRESENTS,
    PS_PROCESS_RUNNING,
    PS_FAULTS,
    PS_FROZEN,
    PS_OVER_QUOTA,
    PS_CPU_PRESSURE,
    PS_IO_PRESSURE,
    PS_MEMORY_PRESSURE,
    /* A close-up's. */
    PS_PRESENTED, /* when the present that ended the slow frame began */
    PS_FRAME,
    PS_USUAL_FRAME,
    /* A reading's. Its reads follow one another, and end at its time. */
    PS_CPU_READ,
    PS_GPU_READ,
    PS_SLOW_READ,
    PS_CPU_PERCENT,
    PS_CPU_MHZ,
    PS_CPU_CELSIUS,
    PS_CPU_WATTS,
    PS_CPU_HEAT_LIMIT,
    PS_RAM_MIB,
    PS_APP_RAM_MIB,
    PS_GPU_PERCENT,
    PS_APP_GPU_PERCENT,
    PS_GPU_MHZ,
    PS_VRAM_MHZ,
    PS_GPU_CELSIUS,
    PS_GPU_WATTS,
    PS_GPU_HEAT_LIMIT,
    PS_GPU_POWER_LIMIT,
    PS_VRAM_MIB,
    PS_APP_VRAM_MIB,
    PS_VALUE_COUNT,
    PS_FIRST_SENSOR = PS_CPU_PERCENT,
};

enum ps_thread_value {
    PS_THREAD_ID,
    PS_THREAD_RUNNING,
    PS_THREAD_RUNNABLE,
    PS_THREAD_STORAGE,
    PS_THREAD_FAULTS,
    /* In a close-up only. */
    PS_THREAD_ASLEEP,
    PS_THREAD_BYTES,  /* that it read from storage or wrote to it, while the frame was overdue */
    PS_THREAD_KERNEL, /* and its running time in the kernel then */
    PS_THREAD_USUAL,  /* its running time in a usual frame, if it works on every frame */
    PS_THREAD_COMPILE,
    PS_THREAD_COMPILE_END,
    PS_THREAD_VALUE_COUNT,
};

#define PS_SAMPLE_THREADS 6
#define PS_THREAD_NAME_SIZE 48

struct ps_thread {
    char name[PS_THREAD_NAME_SIZE]; /* UTF-8, and perhaps empty */
    bool presents;                  /* and no other thread does */
    bool is_main;                   /* its id is the process's */
    double values[PS_THREAD_VALUE_COUNT];
};

struct ps_sample {
    double time;
    double values[PS_VALUE_COUNT];
    size_t thread_count;
    struct ps_thread threads[PS_SAMPLE_THREADS];
};

enum ps_sample_kind {
    PS_TALLY,
    PS_CLOSE_UP,
    PS_READING,
    PS_SAMPLE_KINDS,
};

/* Samples of one kind, in order of time. */
struct ps_samples {
    struct ps_sample *items;
    size_t count;
};

/* Their names in the log. */
extern const char *const ps_value_keys[PS_VALUE_COUNT];
extern const char *const ps_thread_keys[PS_THREAD_VALUE_COUNT];

/* With every value absent. */
void ps_sample_init(struct ps_sample *sample, double time);
struct ps_thread *ps_sample_add_thread(struct ps_sample *sample); /* NULL when it is full */

enum ps_sample_kind ps_sample_kind(const struct ps_sample *sample);
size_t ps_first_sample_after(struct ps_samples samples, double time); /* or their count */
double ps_read_time(const struct ps_sample *reading);

/* NULL if there is none, or if several threads present. */
const struct ps_thread *ps_presenter(const struct ps_sample *sample);

/* Whether it is one of the layer's own. */
bool ps_is_ours(const struct ps_thread *thread);

/* A software renderer's threads do the GPU's work, not the app's. */
bool ps_is_software_renderer(const char *gpu_or_thread_name);

/* Whether this engine presents another API's frames, from a thread that is not the game's. */
bool ps_engine_translates(const char *engine);

static inline double ps_or_zero(double value)
{
    return isnan(value) ? 0 : value;
}

#endif
