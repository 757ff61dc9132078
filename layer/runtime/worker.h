/*
 * The background thread: when it runs, how often, and when it ends. What it does is its owner's
 * job. It runs every 1 to 100 ms, by the frame rate, and sleeps while nothing happens. Any thread
 * may call these.
 */
#ifndef PS_RUNTIME_WORKER_H
#define PS_RUNTIME_WORKER_H

#include "base/memory.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The longest that an app's thread waits for the worker. */
#define PS_LONGEST_APP_WAIT_NS (2 * PS_SECOND)

/* How one round of the job went. */
struct ps_round {
    uint64_t new_events;
    int64_t due_ns;   /* it needs a round then, even if nothing is presented; or PS_NEVER */
    bool is_followed; /* a feature acts on its results, or holds resources until then */
    bool is_busy;     /* it needs another round soon */
    bool is_urgent;   /* and someone outside the app is waiting for the outcome */
    bool is_awaited;  /* or one of the app's threads is */
    bool is_wound_up; /* as it was asked to: the thread may end */
    bool is_stalled;  /* nobody should wait for that */
};

typedef struct ps_round ps_job(void *owner, bool wind_up);

struct ps_worker {
    /* Read on every present, so kept apart from all that changes. */
    alignas(PS_CACHE_LINE) atomic_bool asleep;

    alignas(PS_CACHE_LINE) sem_t wake;
    ps_job *job;
    void *owner;
    atomic_bool is_running;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    bool has_thread, stop_wanted, is_summoned, stalled;
    unsigned users;
};

void ps_worker_init(struct ps_worker *worker, ps_job *job, void *owner);

/* It runs from the first retain until it is stopped with no user left. */
void ps_worker_retain(struct ps_worker *worker);
void ps_worker_release(struct ps_worker *worker);
void ps_worker_stop_if_unused(struct ps_worker *worker);

/* Has it do one more round, even if it has been stopped. */
void ps_worker_summon(struct ps_worker *worker);

/*
 * For the process's exit, perhaps from a signal handler that has interrupted one of the above. It
 * starts the thread for good, or else runs the job once itself.
 */
void ps_worker_force_round(struct ps_worker *worker);

void ps_worker_wake(struct ps_worker *worker);

/* Follows each present. It makes a system call only if the worker had gone to sleep. */
static inline void ps_worker_nudge(struct ps_worker *worker)
{
    if (atomic_load(&worker->asleep))
        ps_worker_wake(worker);
}

#endif
