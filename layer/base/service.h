/* A thread that works by the clock until it is told to stop. Zeroed, it is stopped. */
#ifndef PS_BASE_SERVICE_H
#define PS_BASE_SERVICE_H

#include "base/thread.h"

#include <semaphore.h>

struct ps_service {
    pthread_t thread;
    bool has_thread, is_told_to_stop;
    sem_t stop, stopped;
    void *state; /* the thread's own */
};

/* Its owner calls these under a lock. */

/* One that was too slow to stop goes on if it has not yet heard, and is otherwise awaited. */
bool ps_service_is_running(struct ps_service *service);

/* As ps_thread_start_set_up. */
bool ps_service_start(struct ps_service *service, const char *name, void (*set_up)(void *),
                      void *(*run)(void *), void *argument);

/* It waits for a bounded time. */
void ps_service_stop(struct ps_service *service);

/* The thread itself calls these. */

/* Returns false as soon as it is to stop. */
bool ps_service_rest_until(struct ps_service *service, int64_t deadline_ns);

/* The last thing that it does, and what it returns. */
void *ps_service_end(struct ps_service *service);

#endif
