#include "base/service.h"

#include "base/time.h"

/* A sensor's driver may never answer. */
#define LONGEST_STOP_NS (500 * PS_MS)

static bool is_posted_by(sem_t *semaphore, int64_t deadline_ns)
{
    struct timespec deadline = ps_timespec(deadline_ns);
    return sem_clockwait(semaphore, CLOCK_MONOTONIC, &deadline) == 0;
}

bool ps_service_is_running(struct ps_service *service)
{
    if (service->is_told_to_stop && sem_trywait(&service->stop) == 0)
        service->is_told_to_stop = false;
    if (service->is_told_to_stop)
        ps_service_stop(service);
    return service->has_thread;
}

bool ps_service_start(struct ps_service *service, const char *name, void (*set_up)(void *),
                      void *(*run)(void *), void *argument)
{
    sem_init(&service->stop, 0, 0);
    sem_init(&service->stopped, 0, 0);
    service->has_thread =
        ps_thread_start_set_up(&service->thread, name, set_up, PS_LONG_SET_UP_NS, run, argument);
    return service->has_thread;
}

void ps_service_stop(struct ps_service *service)
{
    if (!service->has_thread)
        return;
    if (!service->is_told_to_stop)
        sem_post(&service->stop);
    service->is_told_to_stop = true;
    if (is_posted_by(&service->stopped, ps_now() + LONGEST_STOP_NS)) {
        pthread_join(service->thread, NULL);
        service->has_thread = service->is_told_to_stop = false;
    }
}

bool ps_service_rest_until(struct ps_service *service, int64_t deadline_ns)
{
    return !is_posted_by(&service->stop, deadline_ns);
}

void *ps_service_end(struct ps_service *service)
{
    sem_post(&service->stopped);
    return NULL;
}
