/* Threads and waits, all timed on the monotonic clock. Any thread. */
#ifndef PS_BASE_THREAD_H
#define PS_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* The thread starts with every signal blocked, so that none of the app's lands on it. */
bool ps_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

void ps_cond_init(pthread_cond_t *cond);

/* Returns false once the deadline has passed. */
bool ps_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *lock, int64_t deadline_ns);

void ps_sleep_until(int64_t deadline_ns);

#endif
