#include "log/machine.h"

#include "analysis/idle.h"
#include "analysis/usage.h"
#include "base/support.h"

#include <stdlib.h>

struct machine *machine_of(struct machine **machine)
{
    if (!*machine)
        *machine = allocate(1, sizeof(**machine));
    return *machine;
}

void machine_add(struct machine *machine, const struct ps_sample *sample)
{
    struct ps_samples *samples = &machine->samples[ps_sample_kind(sample)];

    samples->items = grow(samples->items, samples->count, sizeof(*samples->items));
    samples->items[samples->count++] = *sample;
}

static int earliest_first(const void *left, const void *right)
{
    const struct ps_sample *a = left, *b = right;

    return (a->time > b->time) - (a->time < b->time);
}

static int earliest_profile_first(const void *left, const void *right)
{
    const struct ps_profile *a = left, *b = right;

    return (a->time > b->time) - (a->time < b->time);
}

static int earliest_compile_first(const void *left, const void *right)
{
    const struct ps_compile *a = left, *b = right;

    return (a->end > b->end) - (a->end < b->end);
}

void machine_sort(struct machine *machine)
{
    struct ps_profiles profiles = machine->profiles;

    if (machine->compiles.count)
        qsort(machine->compiles.items, machine->compiles.count, sizeof(struct ps_compile),
              earliest_compile_first);
    if (profiles.count)
        qsort(profiles.items, profiles.count, sizeof(*profiles.items), earliest_profile_first);
    for (int kind = 0; kind < PS_SAMPLE_KINDS; kind++) {
        struct ps_samples samples = machine->samples[kind];

        if (samples.count)
            qsort(samples.items, samples.count, sizeof(*samples.items), earliest_first);
    }
}

/* The first item that ends after an instant may have begun before it. */
static size_t with_one_more(size_t ended, size_t count)
{
    return ended + (ended < count);
}

void machine_keep(struct machine *machine, double from, double to)
{
    struct ps_profiles *profiles = &machine->profiles;

    forget_samples(machine, from);
    for (struct ps_samples *samples = machine->samples;
         samples < machine->samples + PS_SAMPLE_KINDS; samples++)
        samples->count = with_one_more(ps_first_sample_after(*samples, to), samples->count);
    machine->idle.count = with_one_more(first_idle_after(machine->idle, to), machine->idle.count);
    machine->compiles.count = PS_FIRST_AFTER(machine->compiles, end, to);
    for (size_t kept = PS_FIRST_AFTER(*profiles, time, to); profiles->count > kept;)
        ps_profile_finish(&profiles->items[--profiles->count]);
}

void machine_free(struct machine *machine)
{
    if (!machine)
        return;
    for (int kind = 0; kind < PS_SAMPLE_KINDS; kind++)
        free(machine->samples[kind].items);
    for (size_t i = 0; i < machine->profiles.count; i++)
        ps_profile_finish(&machine->profiles.items[i]);
    free(machine->profiles.items);
    free(machine->compiles.items);
    free(machine->idle.items);
    free(machine->stacks_reason);
    free(machine);
}
