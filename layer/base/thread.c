#include "base/thread.h"

#include "base/sandbox.h"
#include "base/say.h"
#include "base/time.h"

#include <errno.h>
#include <locale.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

struct launch {
    const char *name;
    void (*set_up)(void *);
    void *(*run)(void *);
    void *argument;
    bool is_starter_sandboxed;
    sem_t is_set_up;
    atomic_uint references;
};

static void drop(struct launch *launch)
{
    if (--launch->references == 0)
        free(launch);
}

static void *begin(void *argument)
{
    struct launch *launch = argument;
    struct ps_filter_view view;
    ps_filter_view_open(&view, launch->is_starter_sandboxed);
    if (!launch->is_starter_sandboxed)
        pthread_setname_np(pthread_self(), launch->name);
    /* In any other locale, the words for an error are looked for by way of the environment. */
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    uselocale(c_locale);

    void *(*run)(void *) = launch->run;
    argument = launch->argument;
    if (launch->set_up)
        launch->set_up(argument);
    sem_post(&launch->is_set_up);
    drop(launch);
    void *result = run(argument);

    uselocale(LC_GLOBAL_LOCALE);
    if (c_locale)
        freelocale(c_locale);
    ps_filter_view_close(&view);
    return result;
}

bool ps_thread_start_set_up(pthread_t *thread, const char *name, void (*set_up)(void *),
                            int64_t longest_ns, void *(*run)(void *), void *argument)
{
    struct launch *launch = malloc(sizeof(*launch));
    if (!launch) {
        ps_warn_out_of_memory();
        return false;
    }
    *launch = (struct launch){name, set_up, run, argument, ps_is_sandboxed(), .references = 2};
    sem_init(&launch->is_set_up, 0, 0);

    /* A filter may leave a call to the app's handler for SIGSYS, and kills if that is blocked. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSYS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool started = pthread_create(thread, NULL, begin, launch) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!started) {
        free(launch);
        return false;
    }

    struct timespec limit = ps_timespec(ps_now() + longest_ns);
    while (sem_clockwait(&launch->is_set_up, CLOCK_MONOTONIC, &limit) != 0 && errno == EINTR)
        continue;
    drop(launch);
    return true;
}

void ps_cond_init(pthread_cond_t *cond)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attributes);
    pthread_condattr_destroy(&attributes);
}

bool ps_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *lock, int64_t deadline_ns)
{
    struct timespec deadline = ps_timespec(deadline_ns);
    return pthread_cond_timedwait(cond, lock, &deadline) == 0;
}

void ps_sleep_until(int64_t deadline_ns)
{
    struct timespec deadline = ps_timespec(deadline_ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) == EINTR)
        continue;
}
