/* Threads and waits, all timed on the monotonic clock. Any thread. */
#ifndef PS_BASE_THREAD_H
#define PS_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Enough to open some files, unless a disk has stalled; and for a library to start. */
#define PS_BRIEF_SET_UP_NS INT64_C(20000000)
#define PS_LONG_SET_UP_NS INT64_C(1000000000)

/*
 * The thread blocks the app's signals, and has the C locale. The caller waits, for at most
 * `longest_ns`, until it has called `set_up`. That is the place for a library that reads the
 * environment, and for opening many files: once its call has returned, the app may use setenv or
 * shut itself in.
 */
bool ps_thread_start_set_up(pthread_t *thread, const char *name, void (*set_up)(void *),
                            int64_t longest_ns, void *(*run)(void *), void *argument);

static inline bool ps_thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
                                   void *argument)
{
    return ps_thread_start_set_up(thread, name, NULL, PS_BRIEF_SET_UP_NS, run, argument);
}

/* gettid is a system call. The kernel's number for a thread's clock holds its id, inverted. */
static inline int ps_own_tid(void)
{
    clockid_t clock = 0;
    pthread_getcpuclockid(pthread_self(), &clock);
    return ~clock >> 3;
}

void ps_cond_init(pthread_cond_t *cond);

/* Returns false once the deadline has passed. */
bool ps_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *lock, int64_t deadline_ns);

void ps_sleep_until(int64_t deadline_ns);

#endif
