/* What the sampler's ticks, close-ups and tallies share. The sampler's thread only. */
#ifndef PS_SYSTEM_SAMPLING_H
#define PS_SYSTEM_SAMPLING_H

#include "base/time.h"
#include "system/sampler.h"
#include "system/trails.h"

#define PS_SHORTEST_TICK_NS (10 * PS_MS)
#define PS_LONGEST_TICK_NS (100 * PS_MS)
/* While frames are on time. A standstill shorter than a rest may go unseen. */
#define PS_LONGEST_REST_NS (20 * PS_MS)
#define PS_LONG_DELAY_NS (30 * PS_MS)
#define PS_RECENT_FRAMES 15

struct ps_totals {
    int64_t time_ns, presents, frozen_ns;
    int64_t blind_ticks; /* in which a standstill could not be told from a wait for a CPU */
    double over_quota;
};

struct ps_sampler {
    struct ps_pulse *pulse;
    ps_sample_sink *sink;
    void *owner;
    struct ps_observer observer;
    int pid;
    struct ps_kept_file quota;
    double cpu_share;

    struct ps_task self;
    int64_t tick_ns, slept_from_ns, due_ns;
    struct ps_totals now, last_tick, frame_from, tallied;

    int64_t recent_ns[PS_RECENT_FRAMES], recent_count, usual_ns;
    int64_t present_ns, credit, slow_frames;
    bool has_scanned;   /* during this frame */
    int64_t scan_ns;    /* how long this frame must last for its next scan */
    int64_t looking_ns; /* our running time in this tally's overdue frames */
    int64_t interim_ns; /* how long this frame must last for its next close-up before its end */
    int presenter_tid;
    unsigned presenter_changes;
    int64_t compiled_ns[PS_MOST_COMPILERS]; /* before this frame */

    double counted[PS_PRESENTED]; /* the totals behind a tally's values, as last read */
    int64_t tally_due_ns;
    bool has_tallied;
    int game_tid; /* of the busiest thread that works on every frame and does not present */
    struct ps_idling idling;
    struct ps_tasks tasks;
    struct ps_trails trails;
    struct ps_sleepers sleepers;
};

#define PS_EACH_TASK(task, sampler)                                                                \
    for (struct ps_task *task = (sampler)->tasks.items;                                            \
         task < (sampler)->tasks.items + (sampler)->tasks.count; task++)

static inline int64_t ps_active_ns(struct ps_schedule now, struct ps_schedule before)
{
    return now.running_ns - before.running_ns + now.runnable_ns - before.runnable_ns;
}

static inline double ps_unless_zero(int64_t value)
{
    return value > 0 ? (double)value : NAN;
}

/* Begins a sample. */
void ps_set_totals(struct ps_sample *sample, struct ps_totals now, struct ps_totals from);

/* Returns NULL when the sample is full. */
struct ps_thread *ps_sampling_add_thread(const struct ps_sampler *sampler, struct ps_sample *sample,
                                         int tid, const char *name);
void ps_set_schedule(struct ps_thread *thread, struct ps_schedule now, struct ps_schedule from);
struct ps_thread *ps_sample_thread(struct ps_sample *sample, int tid); /* or NULL */

/* How much a thread has to tell. At 0 it is left out. */
typedef int64_t ps_weigh(const struct ps_sampler *sampler, const struct ps_task *task);

/* The next that the sample lacks: the presenting thread, the main one, and then by weight. */
struct ps_task *ps_next_heaviest(struct ps_sampler *sampler, struct ps_sample *sample,
                                 ps_weigh *weight_of);

#endif
