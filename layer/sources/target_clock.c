#include "sources/target_clock.h"

#include "base/time.h"

#define SPACING_NS (40 * PS_MS)
/* At the worst drift, a sample of this age is off by 2 ms. */
#define OLDEST_NS (2 * PS_SECOND)

static bool is_same_clock(const struct ps_clock_name *a, const struct ps_clock_name *b)
{
    return a->reader.read && ps_same_domain(a->domain, b->domain) && a->stage == b->stage;
}

static bool is_usable(const struct ps_clock_reading *reading, int64_t now_ns)
{
    return reading->sample.ticks && now_ns - reading->sample.monotonic_ns < OLDEST_NS;
}

/* A failure leaves the older sample in place. */
static void try_to_read(struct ps_clock_reading *reading)
{
    struct ps_clock_sample sample;
    reading->tried_ns = ps_now();
    if (ps_clock_read(&reading->name, &sample))
        reading->sample = sample;
}

static void keep_newer(struct ps_clock_reading *kept, const struct ps_clock_reading *other)
{
    if (!is_same_clock(&kept->name, &other->name))
        return;
    kept->tried_ns = ps_max(kept->tried_ns, other->tried_ns);
    if (other->sample.monotonic_ns > kept->sample.monotonic_ns)
        kept->sample = other->sample;
}

bool ps_target_clock_prepare(struct ps_target_clock *clock, const struct ps_clock_name *name,
                             int64_t now_ns)
{
    struct ps_clock_reading *own = &clock->own;
    if (!is_same_clock(&own->name, name))
        *own = (struct ps_clock_reading){.name = *name};
    if (pthread_mutex_trylock(&clock->lock) == 0) {
        keep_newer(own, &clock->shared);
        clock->shared = *own;
        pthread_mutex_unlock(&clock->lock);
    }
    if (!is_usable(own, now_ns) && now_ns - own->tried_ns >= OLDEST_NS)
        try_to_read(own);
    return is_usable(own, now_ns);
}

uint64_t ps_target_clock_convert(const struct ps_target_clock *clock, int64_t instant_ns)
{
    const struct ps_clock_sample *sample = &clock->own.sample;
    if (ps_same_domain(clock->own.name.domain, PS_MONOTONIC))
        return (uint64_t)instant_ns;
    return sample->ticks + (uint64_t)(instant_ns - sample->monotonic_ns);
}

void ps_target_clock_maintain(struct ps_target_clock *clock)
{
    /* A signal handler may have called exit while its thread held the lock. */
    if (pthread_mutex_trylock(&clock->lock) != 0)
        return;
    struct ps_clock_reading reading = clock->shared;
    pthread_mutex_unlock(&clock->lock);
    if (!reading.name.reader.read || ps_now() - reading.tried_ns < SPACING_NS)
        return;

    try_to_read(&reading);
    if (pthread_mutex_trylock(&clock->lock) != 0)
        return;
    keep_newer(&clock->shared, &reading);
    pthread_mutex_unlock(&clock->lock);
}
