#include "runtime/worker.h"

#include "base/hot.h"
#include "base/say.h"
#include "base/thread.h"
#include "base/time.h"

#define AWAITED_PERIOD_NS (100 * PS_US)
#define SHORTEST_PERIOD_NS PS_MS
#define LONGEST_FOLLOWED_PERIOD_NS (50 * PS_MS)
/* A round costs much the same whatever it finds, as it starts with cold caches. */
#define LONGEST_PERIOD_NS (100 * PS_MS)
#define EVENTS_PER_ROUND 64
#define LINGER_NS (250 * PS_MS)

void ps_worker_init(struct ps_worker *worker, ps_job *job, void *owner)
{
    *worker = (struct ps_worker){.job = job, .owner = owner};
    sem_init(&worker->wake, 0, 0);
    pthread_mutex_init(&worker->lock, NULL);
    ps_cond_init(&worker->changed);
}

/*
 * Returns whether the worker may sleep until it is woken. The flag goes up one round ahead, so that
 * a present either sees it or is seen by that round. This spares each present a memory fence.
 */
static bool fall_asleep(struct ps_worker *worker, bool is_idle)
{
    bool was_drowsy = atomic_load(&worker->asleep);
    if (was_drowsy != is_idle)
        atomic_store(&worker->asleep, is_idle);
    return was_drowsy && is_idle;
}

/* Returns whether the thread is to end. It never waits for the lock, which exit may have left. */
static bool report(struct ps_worker *worker, const struct ps_round *round, bool *wind_up)
{
    if (pthread_mutex_trylock(&worker->lock) != 0) {
        ps_sleep_until(ps_now() + AWAITED_PERIOD_NS);
        sem_post(&worker->wake);
        return false;
    }
    bool ends = round->is_wound_up && worker->stop_wanted && !worker->is_summoned;
    worker->is_summoned = false;
    *wind_up = worker->stop_wanted;
    worker->stalled = round->is_stalled;
    atomic_store(&worker->is_running, !ends);
    pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
    return ends;
}

static void rest(struct ps_worker *worker, int64_t until_ns)
{
    struct timespec until = ps_timespec(until_ns);
    if (until_ns == PS_NEVER)
        sem_wait(&worker->wake);
    else
        sem_clockwait(&worker->wake, CLOCK_MONOTONIC, &until);
}

static void *run(void *argument)
{
    struct ps_worker *worker = argument;
    int64_t period_ns = SHORTEST_PERIOD_NS, active_ns = ps_now();
    for (bool wind_up = false;;) {
        int64_t now_ns = ps_now();
        struct ps_round round = worker->job(worker->owner, wind_up);
        if (report(worker, &round, &wind_up))
            return NULL;
        if (round.new_events)
            active_ns = now_ns;

        bool hurry = (wind_up || round.is_awaited) && !round.is_stalled;
        bool is_idle = !round.is_busy && !hurry && now_ns - active_ns > LINGER_NS;
        bool is_asleep = fall_asleep(worker, is_idle);
        period_ns =
            period_ns * EVENTS_PER_ROUND / ps_max((int64_t)round.new_events, EVENTS_PER_ROUND / 2);
        int64_t longest_ns = round.is_followed ? LONGEST_FOLLOWED_PERIOD_NS : LONGEST_PERIOD_NS;
        period_ns = is_asleep || round.is_urgent
                        ? SHORTEST_PERIOD_NS
                        : ps_clamp(period_ns, SHORTEST_PERIOD_NS, longest_ns);
        rest(worker, is_asleep ? round.due_ns : now_ns + (hurry ? AWAITED_PERIOD_NS : period_ns));
    }
}

static void join_if_ended_locked(struct ps_worker *worker)
{
    if (worker->has_thread && !atomic_load(&worker->is_running)) {
        pthread_join(worker->thread, NULL);
        worker->has_thread = false;
        ps_say(PS_DEBUG, "the worker has ended");
    }
}

static void start_locked(struct ps_worker *worker)
{
    join_if_ended_locked(worker);
    if (!worker->has_thread) {
        worker->has_thread = ps_thread_start(&worker->thread, "presentscope", run, worker);
        atomic_store(&worker->is_running, worker->has_thread);
    }
}

static void retain_locked(struct ps_worker *worker)
{
    worker->users++;
    worker->stop_wanted = false;
    start_locked(worker);
}

void ps_worker_summon(struct ps_worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    worker->is_summoned = true;
    start_locked(worker);
    pthread_mutex_unlock(&worker->lock);
    ps_worker_wake(worker);
}

void ps_worker_retain(struct ps_worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    retain_locked(worker);
    if (!worker->has_thread)
        PS_WARN_ONCE("cannot start a thread: most frames will be counted as lost");
    pthread_mutex_unlock(&worker->lock);
    ps_worker_nudge(worker);
}

void ps_worker_release(struct ps_worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    PS_ASSERT(worker->users > 0);
    worker->users--;
    pthread_mutex_unlock(&worker->lock);
    ps_worker_wake(worker);
}

void ps_worker_stop_if_unused(struct ps_worker *worker)
{
    int64_t limit_ns = ps_now() + PS_LONGEST_APP_WAIT_NS;
    pthread_mutex_lock(&worker->lock);
    worker->stop_wanted = worker->has_thread && worker->users == 0;
    if (worker->stop_wanted)
        ps_worker_wake(worker);
    while (worker->stop_wanted && atomic_load(&worker->is_running) && !worker->stalled) {
        if (!ps_cond_wait_until(&worker->changed, &worker->lock, limit_ns))
            break;
    }
    join_if_ended_locked(worker);
    pthread_mutex_unlock(&worker->lock);
}

void ps_worker_force_round(struct ps_worker *worker)
{
    if (pthread_mutex_trylock(&worker->lock) == 0) {
        retain_locked(worker);
        if (!worker->has_thread)
            worker->job(worker->owner, false);
        pthread_mutex_unlock(&worker->lock);
    }
    ps_worker_wake(worker);
}

PS_ASIDE void ps_worker_wake(struct ps_worker *worker)
{
    atomic_store(&worker->asleep, false);
    sem_post(&worker->wake);
}
