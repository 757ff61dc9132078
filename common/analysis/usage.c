#include "analysis/usage.h"

#include "analysis/compiles.h"
#include "analysis/hotspot.h"
#include "analysis/idle.h"
#include "analysis/statistics.h"

#include <stdlib.h>
#include <string.h>

/* Beyond this many, the least busy so far makes room. */
#define MOST_THREADS 64

struct ps_samples samples_during(struct span span, enum ps_sample_kind kind)
{
    return span.count ? samples_between(span.machine, kind, span.frames[0].present_begin,
                                        span.frames[span.count - 1].present_begin)
                      : (struct ps_samples){NULL, 0};
}

void forget_samples(struct machine *machine, double instant)
{
    forget_profiles(&machine->profiles, instant);
    forget_compiles(&machine->compiles, instant);
    forget_idle(&machine->idle, instant);
    for (struct ps_samples *samples = machine->samples;
         samples < machine->samples + PS_SAMPLE_KINDS; samples++) {
        /* A reading is compared with the one before it. */
        size_t old = ps_first_sample_after(*samples, instant);

        if (old-- < 2)
            continue;
        samples->count -= old;
        memmove(samples->items, samples->items + old, samples->count * sizeof(*samples->items));
    }
}

static struct thread_usage *entry_of(struct thread_usage *entries, const struct ps_thread *thread)
{
    struct thread_usage *idlest = entries;

    for (struct thread_usage *entry = entries; entry < entries + MOST_THREADS; entry++) {
        if (entry->thread && entry->thread->values[PS_THREAD_ID] == thread->values[PS_THREAD_ID])
            return entry;
        if (entry->running < idlest->running)
            idlest = entry;
    }
    *idlest = (struct thread_usage){0};
    return idlest;
}

static int busiest_first(const void *left, const void *right)
{
    const struct thread_usage *a = left, *b = right;

    return (a->running < b->running) - (a->running > b->running);
}

static bool is_apps_own(const struct ps_thread *thread)
{
    return !ps_is_software_renderer(thread->name) && !ps_is_ours(thread);
}

double busiest_percent(const struct ps_sample *tally)
{
    double running = NAN;

    for (size_t i = 0; i < tally->thread_count; i++) {
        if (is_apps_own(&tally->threads[i]))
            running = fmax(running, tally->threads[i].values[PS_THREAD_RUNNING]);
    }
    return 100 * running / tally->values[PS_SPAN];
}

static void add_up_tallies(struct usage *usage, struct ps_samples tallies)
{
    struct thread_usage entries[MOST_THREADS] = {0};

    for (size_t i = 0; i < tallies.count; i++) {
        const struct ps_sample *tally = &tallies.items[i];

        usage->time += tally->values[PS_SPAN];
        usage->presents += tally->values[PS_PRESENTS];
        usage->running += tally->values[PS_PROCESS_RUNNING];
        usage->frozen += tally->values[PS_FROZEN];
        usage->over_quota += tally->values[PS_OVER_QUOTA];
        for (size_t k = 0; k < tally->thread_count; k++) {
            const struct ps_thread *thread = &tally->threads[k];

            if (!is_apps_own(thread))
                continue;
            struct thread_usage *entry = entry_of(entries, thread);
            entry->thread = thread;
            entry->running += ps_or_zero(thread->values[PS_THREAD_RUNNING]);
            entry->runnable += ps_or_zero(thread->values[PS_THREAD_RUNNABLE]);
            entry->storage += ps_or_zero(thread->values[PS_THREAD_STORAGE]);
        }
    }
    qsort(entries, MOST_THREADS, sizeof(*entries), busiest_first);
    for (size_t i = 0; i < LISTED_THREADS && entries[i].running > 0; i++)
        usage->busiest[usage->thread_count++] = entries[i];
}

static double median_load(struct ps_samples tallies, size_t offset)
{
    double *shares = analysis_resize(NULL, tallies.count, sizeof(*shares));
    size_t count = 0;

    for (size_t i = 0; shares && i < tallies.count; i++) {
        struct ps_load load = ps_load_of(&tallies.items[i]);

        memcpy(&shares[count], (const char *)&load + offset, sizeof(*shares));
        count += isfinite(shares[count]) != 0;
    }
    double median = percentile(shares, count, 0.5);
    free(shares);
    return median;
}

static void average_readings(struct usage *usage, struct ps_samples readings)
{
    usage->longest_read = NAN;
    for (size_t i = 0; i < readings.count; i++)
        usage->longest_read = fmax(usage->longest_read, ps_read_time(&readings.items[i]));

    for (int sensor = PS_FIRST_SENSOR; sensor < PS_VALUE_COUNT; sensor++) {
        double sum = 0, time = 0;

        usage->highest[sensor] = NAN;
        usage->latest[sensor] =
            readings.count ? readings.items[readings.count - 1].values[sensor] : NAN;
        for (size_t i = 0; i < readings.count; i++) {
            const double *values = readings.items[i].values;

            if (isnan(values[sensor]))
                continue;
            sum += values[sensor] * values[PS_SPAN];
            time += values[PS_SPAN];
            usage->highest[sensor] = fmax(usage->highest[sensor], values[sensor]);
        }
        usage->means[sensor] = time > 0 ? sum / time : NAN;
    }
}

struct usage measure_usage(struct span span)
{
    struct ps_samples tallies = samples_during(span, PS_TALLY);
    struct usage usage = {.load = {median_load(tallies, offsetof(struct ps_load, presenter)),
                                   median_load(tallies, offsetof(struct ps_load, busiest)),
                                   median_load(tallies, offsetof(struct ps_load, process))}};

    add_up_tallies(&usage, tallies);
    average_readings(&usage, samples_during(span, PS_READING));
    return usage;
}

double usage_watts(const struct usage *usage)
{
    double cpu = usage->means[PS_CPU_WATTS], gpu = usage->means[PS_GPU_WATTS];

    if (!isnan(usage->means[PS_SOCKET_WATTS]))
        return usage->means[PS_SOCKET_WATTS];
    return isnan(cpu) ? gpu : cpu + ps_or_zero(gpu);
}
