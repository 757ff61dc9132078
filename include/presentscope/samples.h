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
#include <presentscope/log_fields.h>
#include <stdbool.h>
#include <stddef.h>

// clang-format off
enum ps_value {
    PS_SYSTEM_FIELDS(PS_FIELD_PLACE, PS_FIELD_SKIP)
    PS_VALUE_COUNT,
    PS_FIRST_SENSOR = PS_CPU_PERCENT,
};

enum ps_thread_value {
    PS_THREAD_FIELDS(PS_FIELD_PLACE, PS_FIELD_SKIP)
    PS_THREAD_VALUE_COUNT,
};
// clang-format on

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
