/*
 * Virtual time, preloaded. The app, the simulated display and the layer get a clock that stands
 * still while any of their threads runs, and jumps to the next deadline when all of them wait. A
 * scenario then takes the same course on any machine, and minutes pass in milliseconds.
 *
 * Calls are told apart by where they come from. The loader and the real driver keep real time,
 * so to the others their work takes none.
 */
#include "options.h"
#include "preload.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>

#define NEVER INT64_MAX
#define START_NS (1000 * NS_PER_S)
#define READ_NS 2 /* so that time always moves forward */

#define CALLER_IS_VIRTUAL is_virtual(__builtin_return_address(0))

struct waiter {
    struct waiter *next;
    const void *key;
    int64_t deadline;
    bool woken, timed_out;
    cnd_t wake;
};

struct thread {
    struct thread *next;
    pthread_t id;
    void *(*function)(void *);
    void *argument;
    bool ended;
};

static _Atomic int64_t now = START_NS;
/* Guards what follows. ThreadSanitizer does not see C11's locks, so this one hides no races. */
static mtx_t lock;
static struct waiter *waiters;
static struct thread *threads;
static int running = 1;

static bool is_virtual(void *address)
{
    const char *name = library_at(address);
    return !*name || strstr(name, "/libVkLayer_presentscope") ||
           strstr(name, "/libVkLayer_simulated_display") || strstr(name, "/libfaults");
}

static void enter(void)
{
    mtx_lock(&lock);
}

static void leave(void)
{
    mtx_unlock(&lock);
}

static void wake_locked(struct waiter **link)
{
    struct waiter *waiter = *link;
    *link = waiter->next;
    waiter->woken = true;
    running++;
    cnd_signal(&waiter->wake);
}

static void wake_all_locked(const void *key)
{
    for (struct waiter **link = &waiters; *link;) {
        if ((*link)->key == key)
            wake_locked(link);
        else
            link = &(*link)->next;
    }
}

static void wake_all(const void *key)
{
    enter();
    wake_all_locked(key);
    leave();
}

static void stop_running_locked(void)
{
    if (--running > 0 || !waiters)
        return;
    struct waiter **first = &waiters;
    for (struct waiter **link = &waiters; *link; link = &(*link)->next)
        if ((*link)->deadline <= (*first)->deadline)
            first = link;
    if ((*first)->deadline == NEVER || now > START_NS + 3600 * NS_PER_S) {
        fputs("virtual time: deadlock, or an hour has passed\n", stderr);
        abort();
    }
    if ((*first)->deadline > now)
        now = (*first)->deadline;
    (*first)->timed_out = true;
    wake_locked(first);
}

/* Returns false at the deadline. */
static bool wait_locked(const void *key, int64_t deadline)
{
    struct waiter waiter = {waiters, key, deadline};
    waiters = &waiter;
    stop_running_locked();
    while (!waiter.woken)
        cnd_wait(&waiter.wake, &lock);
    return !waiter.timed_out; /* NOLINT(clang-analyzer-core.StackAddressEscape): it is unlinked */
}

static int64_t to_ns(const struct timespec *time)
{
    return time->tv_sec >= NEVER / NS_PER_S ? NEVER : time->tv_sec * NS_PER_S + time->tv_nsec;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    if ((clock_id != CLOCK_MONOTONIC && clock_id != CLOCK_MONOTONIC_RAW) || !CALLER_IS_VIRTUAL)
        return REAL(clock_gettime)(clock_id, tp);
    int64_t time = atomic_fetch_add(&now, READ_NS) + READ_NS;
    /* As under NTP, the raw clock stands apart and runs at another rate. */
    if (clock_id == CLOCK_MONOTONIC_RAW)
        time += 375 * NS_PER_MS + (time - START_NS) / 8000;
    *tp = to_timespec(time);
    return 0;
}

static int sleep_to(int64_t deadline)
{
    enter();
    if (deadline > now)
        wait_locked(NULL, deadline);
    leave();
    return 0;
}

int clock_nanosleep(clockid_t clock_id, int flags, const struct timespec *req, struct timespec *rem)
{
    if (!CALLER_IS_VIRTUAL)
        return REAL(clock_nanosleep)(clock_id, flags, req, rem);
    return sleep_to(to_ns(req) + (flags & TIMER_ABSTIME ? 0 : now));
}

int nanosleep(const struct timespec *requested_time, struct timespec *remaining)
{
    if (!CALLER_IS_VIRTUAL)
        return REAL(nanosleep)(requested_time, remaining);
    return sleep_to(now + to_ns(requested_time));
}

/* What the layer awaits from outside the process is looked for every 20 ms. */
int poll(struct pollfd *fds, nfds_t nfds, int timeout)
{
    if (!strstr(library_at(__builtin_return_address(0)), "/libVkLayer_presentscope"))
        return REAL(poll)(fds, nfds, timeout);
    int64_t deadline = timeout < 0 ? NEVER : now + timeout * NS_PER_MS;
    int ready;
    while ((ready = REAL(poll)(fds, nfds, 0)) == 0 && now < deadline)
        sleep_to(deadline - now < 20 * NS_PER_MS ? deadline : now + 20 * NS_PER_MS);
    return ready;
}

static int lock_mutex(pthread_mutex_t *mutex)
{
    if (pthread_mutex_trylock(mutex) == 0)
        return 0;
    enter();
    while (pthread_mutex_trylock(mutex) != 0)
        wait_locked(mutex, NEVER);
    leave();
    return 0;
}

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    return CALLER_IS_VIRTUAL ? lock_mutex(mutex) : REAL(pthread_mutex_lock)(mutex);
}

/* Wakes whoever calls, since a tail call hides where an unlock, signal or post comes from. */
int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    int result = REAL(pthread_mutex_unlock)(mutex);
    wake_all(mutex);
    return result;
}

static int wait_for_condition(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t deadline)
{
    enter();
    REAL(pthread_mutex_unlock)(mutex);
    wake_all_locked(mutex);
    bool signalled = wait_locked(cond, deadline);
    leave();
    lock_mutex(mutex);
    return signalled ? 0 : ETIMEDOUT;
}

int pthread_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex)
{
    return CALLER_IS_VIRTUAL ? wait_for_condition(cond, mutex, NEVER)
                             : REAL(pthread_cond_wait)(cond, mutex);
}

int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
                           const struct timespec *abstime)
{
    return CALLER_IS_VIRTUAL ? wait_for_condition(cond, mutex, to_ns(abstime))
                             : REAL(pthread_cond_timedwait)(cond, mutex, abstime);
}

int pthread_cond_clockwait(pthread_cond_t *cond, pthread_mutex_t *mutex, clockid_t clock_id,
                           const struct timespec *abstime)
{
    return CALLER_IS_VIRTUAL ? wait_for_condition(cond, mutex, to_ns(abstime))
                             : REAL(pthread_cond_clockwait)(cond, mutex, clock_id, abstime);
}

int pthread_cond_signal(pthread_cond_t *cond)
{
    wake_all(cond);
    return REAL(pthread_cond_signal)(cond);
}

int pthread_cond_broadcast(pthread_cond_t *cond)
{
    wake_all(cond);
    return REAL(pthread_cond_broadcast)(cond);
}

static int wait_for_semaphore(sem_t *sem, int64_t deadline)
{
    int result;
    enter();
    while ((result = sem_trywait(sem)) != 0 && wait_locked(sem, deadline))
        continue;
    leave();
    if (result != 0)
        errno = ETIMEDOUT;
    return result;
}

int sem_wait(sem_t *sem)
{
    return CALLER_IS_VIRTUAL ? wait_for_semaphore(sem, NEVER) : REAL(sem_wait)(sem);
}

int sem_clockwait(sem_t *sem, clockid_t clock, const struct timespec *abstime)
{
    return CALLER_IS_VIRTUAL ? wait_for_semaphore(sem, to_ns(abstime))
                             : REAL(sem_clockwait)(sem, clock, abstime);
}

int sem_post(sem_t *sem)
{
    int result = REAL(sem_post)(sem);
    wake_all(sem);
    return result;
}

static void *run_thread(void *argument)
{
    struct thread *thread = argument;
    void *result = thread->function(thread->argument);
    enter();
    thread->ended = true;
    wake_all_locked(thread);
    stop_running_locked();
    leave();
    return result;
}

int pthread_create(pthread_t *newthread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                   void *arg)
{
    if (!CALLER_IS_VIRTUAL)
        return REAL(pthread_create)(newthread, attr, start_routine, arg);
    struct thread *thread = calloc(1, sizeof(*thread));
    enter();
    *thread = (struct thread){threads, .function = start_routine, .argument = arg};
    threads = thread;
    running++;
    if (REAL(pthread_create)(newthread, attr, run_thread, thread) != 0)
        abort();
    thread->id = *newthread;
    leave();
    return 0;
}

static int join_thread(pthread_t id, void **result, int64_t deadline)
{
    enter();
    struct thread *thread = threads;
    while (!pthread_equal(thread->id, id))
        thread = thread->next;
    while (!thread->ended && wait_locked(thread, deadline))
        continue;
    bool ended = thread->ended;
    leave();
    return ended ? REAL(pthread_join)(id, result) : ETIMEDOUT;
}

int pthread_join(pthread_t th, void **thread_return)
{
    return CALLER_IS_VIRTUAL ? join_thread(th, thread_return, NEVER)
                             : REAL(pthread_join)(th, thread_return);
}

int pthread_clockjoin_np(pthread_t th, void **thread_return, clockid_t clockid,
                         const struct timespec *abstime)
{
    return CALLER_IS_VIRTUAL ? join_thread(th, thread_return, to_ns(abstime))
                             : REAL(pthread_clockjoin_np)(th, thread_return, clockid, abstime);
}
