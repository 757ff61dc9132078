/*
 * A frame is known to be slow only when it is over, so each tick reads the few threads that matter,
 * and remembers their counters as they stood just before the newest present:
 *
 *     ticks      |    |    |    |    |    |    |
 *     presents      P             (overdue)  P
 *     close-up   [_____________________________]
 *
 * While a frame is overdue, the ticks come faster, and each also looks at what the threads do
 * (trails.h). The kernel counts no sleep by default.
 */
#include "system/sampler.h"

#include "system/close_ups.h"
#include "system/idle_ticks.h"
#include "system/quota.h"
#include "system/tallies.h"

#include <presentscope/causes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LEAST_STANDSTILL_NS (3 * PS_MS)
#define SLOW_FACTOR 1.3
#define AT_REST_NS (2 * PS_SECOND)

/* These keep the samples under a fifth of the log. A long delay may borrow up to MOST_CREDIT. */
#define FRAMES_PER_TALLY 20
#define FRAMES_PER_CLOSE_UP 24 /* a common one */
#define MOST_CREDIT (16 * FRAMES_PER_CLOSE_UP)

/* An engine whose jobs present from any thread has no presenting thread. */
static void find_presenter(struct ps_sampler *sampler)
{
    unsigned changes = atomic_load(&sampler->pulse->presenter_changes);
    int tid = atomic_load(&sampler->pulse->presenter_tid);
    sampler->presenter_tid = changes - sampler->presenter_changes <= 1 ? tid : 0;
    if (sampler->presenter_tid)
        ps_task_follow(ps_tasks_find(&sampler->tasks, tid));
}

/* What a thread is first seen to do in an overdue frame, it may have been doing for a while. */
static void note_spell(struct ps_task *task, int64_t last_tick_ns, int64_t now_ns)
{
    int64_t active_ns = ps_active_ns(task->now, task->last_tick);
    task->still_since_ns = active_ns ? PS_NEVER : ps_min(task->still_since_ns, last_tick_ns);
    bool was_busy =
        5 * (task->now.running_ns - task->last_tick.running_ns) >= 4 * (now_ns - last_tick_ns);
    task->busy_since_ns = was_busy ? ps_min(task->busy_since_ns, last_tick_ns) : PS_NEVER;
}

/* A standstill is time in which this thread was neither asleep by choice, nor running, nor
 * runnable. */
static void read_counters(struct ps_sampler *sampler)
{
    int64_t now_ns = ps_now(), planned_ns = ps_max(sampler->due_ns - sampler->slept_from_ns, 0);
    int64_t elapsed_ns = now_ns - sampler->slept_from_ns;
    struct ps_schedule before = sampler->self.now;
    bool is_known = ps_task_read_schedule(&sampler->self);
    int64_t still_ns = elapsed_ns - planned_ns - ps_active_ns(sampler->self.now, before);
    sampler->slept_from_ns = ps_now();

    sampler->last_tick = sampler->now;
    sampler->now.time_ns = now_ns;
    PS_EACH_TASK(task, sampler)
    {
        if (task->is_followed) {
            task->last_tick = task->now;
            ps_task_read_schedule(task);
            note_spell(task, sampler->last_tick.time_ns, now_ns);
            still_ns =
                ps_min(still_ns, elapsed_ns - (task->now.running_ns - task->last_tick.running_ns));
        }
    }
    if (ps_is_kept(&sampler->quota)) {
        sampler->now.over_quota = ps_quota_throttled(&sampler->quota);
        still_ns -= (int64_t)ps_or_zero(sampler->now.over_quota - sampler->last_tick.over_quota);
    }
    sampler->now.blind_ticks += !is_known;
    if (is_known && still_ns >= LEAST_STANDSTILL_NS)
        sampler->now.frozen_ns += still_ns;
}

/* It runs on every tick, when the caches have long lost qsort's code. */
static void learn_frame_time(struct ps_sampler *sampler, int64_t frame_ns)
{
    int64_t sorted[PS_RECENT_FRAMES] = {0};
    sampler->recent_ns[sampler->recent_count++ % PS_RECENT_FRAMES] = frame_ns;
    size_t count = (size_t)ps_min(sampler->recent_count, PS_RECENT_FRAMES);
    for (size_t i = 0; i < count; i++) {
        size_t place = 0;
        for (size_t k = 0; k < count; k++)
            place += sampler->recent_ns[k] < sampler->recent_ns[i] + (k < i);
        sorted[place] = sampler->recent_ns[i];
    }
    sampler->usual_ns = sorted[(count - 1) / 2];
}

static int64_t slow_from_ns(const struct ps_sampler *sampler)
{
    return (int64_t)fmax(SLOW_FACTOR * (double)sampler->usual_ns,
                         (double)sampler->usual_ns + PS_LEAST_HITCH_EXCESS);
}

static bool is_slow(const struct ps_sampler *sampler, int64_t frame_ns)
{
    return sampler->usual_ns && frame_ns >= slow_from_ns(sampler);
}

static bool can_afford(const struct ps_sampler *sampler, int64_t frame_ns)
{
    bool is_long = frame_ns - sampler->usual_ns >= PS_LONG_DELAY_NS;
    return sampler->credit - FRAMES_PER_CLOSE_UP >= (is_long ? -MOST_CREDIT : 0);
}

static void look_at_presents(struct ps_sampler *sampler, int64_t presents, int64_t present_ns)
{
    struct ps_pulse *pulse = sampler->pulse;
    int64_t count = presents - sampler->last_tick.presents;
    sampler->now.presents = presents;
    if (count == 0) {
        int64_t so_far_ns = ps_time_awake(sampler, present_ns);
        if (ps_is_idle(&sampler->idling) || !is_slow(sampler, so_far_ns) ||
            !can_afford(sampler, so_far_ns + PS_LONG_DELAY_NS / 2))
            return;
        ps_close_up_look(sampler, so_far_ns);
        /* A look can wait for a lock of the kernel's, which is no standstill. */
        sampler->slept_from_ns = ps_now();
        /* The app may be killed before this frame ends. */
        if (so_far_ns >= sampler->interim_ns) {
            ps_close_up_take(sampler, so_far_ns, sampler->now.time_ns, false);
            sampler->interim_ns = 2 * so_far_ns;
        }
        return;
    }
    int64_t longest_end_ns = atomic_load(&pulse->longest_end_ns);
    int64_t gap_ns = atomic_exchange(&pulse->longest_ns, 0);
    int64_t longest_ns = ps_frame_awake(sampler, gap_ns, longest_end_ns);
    if (is_slow(sampler, longest_ns) && can_afford(sampler, longest_ns))
        ps_close_up_take(sampler, longest_ns, longest_end_ns, true);
    if (sampler->present_ns && longest_ns == gap_ns)
        learn_frame_time(sampler, (present_ns - sampler->present_ns) / count);
    sampler->present_ns = present_ns;
    sampler->credit = ps_min(sampler->credit + count, MOST_CREDIT);
    find_presenter(sampler);
    ps_close_up_begin(sampler);
}

/* There is nothing to see until the next present is overdue, and then there is. */
static int64_t rest_ns(const struct ps_sampler *sampler)
{
    int64_t now_ns = sampler->now.time_ns;
    int64_t overdue_ns = sampler->present_ns + slow_from_ns(sampler);
    if (now_ns - ps_max(sampler->present_ns, sampler->tallied.time_ns) > AT_REST_NS)
        return PS_LONGEST_TICK_NS;
    int64_t so_far_ns = now_ns - sampler->present_ns;
    if (sampler->trails.look_count || (now_ns >= overdue_ns && sampler->usual_ns &&
                                       can_afford(sampler, so_far_ns + PS_LONG_DELAY_NS / 2)))
        return ps_clamp(so_far_ns / PS_STATE_PARTS, PS_LOOK_NS, PS_LONGEST_TICK_NS);
    /* With frames this short, it would always be about to be. */
    if (slow_from_ns(sampler) < PS_LONGEST_REST_NS * 3 / 4)
        return ps_max(sampler->tick_ns, PS_LONGEST_REST_NS);
    return ps_max(sampler->tick_ns, ps_min(overdue_ns - now_ns, PS_LONGEST_REST_NS));
}

int64_t ps_sampler_tick(struct ps_sampler *sampler)
{
    /* The presents are read first, so that the counters cover all of the frames that they end. */
    int64_t presents = atomic_load(&sampler->pulse->presents);
    int64_t present_ns = atomic_load(&sampler->pulse->present_ns);
    int64_t ran_ns = sampler->self.now.running_ns;
    read_counters(sampler);
    if (sampler->trails.look_count)
        sampler->looking_ns += sampler->self.now.running_ns - ran_ns;
    look_at_presents(sampler, presents, present_ns);

    int64_t now_ns = sampler->now.time_ns;
    if (now_ns >= sampler->tally_due_ns && presents > sampler->last_tick.presents &&
        presents - sampler->tallied.presents >= FRAMES_PER_TALLY)
        ps_tally_take(sampler);
    sampler->due_ns =
        ps_min(now_ns + (ps_is_idle(&sampler->idling) ? PS_LONGEST_TICK_NS : rest_ns(sampler)),
               ps_idling_due(&sampler->idling, now_ns, present_ns));
    return sampler->due_ns;
}

struct ps_sampler *ps_sampler_create(struct ps_pulse *pulse, double cpu_share, ps_sample_sink *sink,
                                     ps_idle_sink *idle_sink, void *owner)
{
    struct ps_sampler *sampler = calloc(1, sizeof(*sampler));
    if (!sampler)
        return NULL;
    sampler->pulse = pulse;
    sampler->sink = sink;
    sampler->owner = owner;
    sampler->idling = (struct ps_idling){.post = idle_sink, .owner = owner};
    sampler->cpu_share = cpu_share;
    sampler->pid = getpid();
    sampler->tick_ns = PS_SHORTEST_TICK_NS;
    sampler->credit = MOST_CREDIT;
    sampler->quota = ps_quota_open("");
    sampler->self = (struct ps_task){.tid = gettid()};
    ps_wait_setting_init(&sampler->trails.setting);
    ps_tasks_scan(&sampler->tasks);
    ps_task_follow(&sampler->self);

    sampler->due_ns = sampler->slept_from_ns = ps_now();
    sampler->now = (struct ps_totals){.time_ns = sampler->due_ns,
                                      .presents = atomic_load(&pulse->presents),
                                      .over_quota = ps_quota_throttled(&sampler->quota)};
    ps_tallies_begin(sampler);
    ps_task_follow(ps_tasks_find(&sampler->tasks, sampler->pid));
    return sampler;
}

void ps_sampler_observe(struct ps_sampler *sampler, struct ps_observer observer)
{
    sampler->observer = observer;
}

void ps_sampler_destroy(struct ps_sampler *sampler)
{
    if (!sampler)
        return;
    if (sampler->now.presents - sampler->tallied.presents >= FRAMES_PER_TALLY)
        ps_tally_take(sampler);
    ps_trails_clear(&sampler->trails, 0);
    ps_idling_interrupt(&sampler->idling, ps_now());
    ps_tasks_close(&sampler->tasks);
    ps_task_unfollow(&sampler->self);
    ps_let_go(&sampler->quota);
    free(sampler);
}
