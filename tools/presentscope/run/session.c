#include "run/session.h"

#include "base/support.h"
#include "run/descendants.h"
#include "run/interrupt.h"

#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* How long after a launcher's exit the processes that it left have to present a first frame. */
#define LAUNCHER_PATIENCE_S 15
#define POLL_S 0.1
#define LONGEST_WAIT_S 3600
#define LOOK_EVERY_S 0.25
#define GRACE_S 5 /* between SIGTERM and SIGKILL */

struct session {
    struct harvest *harvest;
    struct ending ending;
    struct sentinel sentinel;
    sigset_t signals, original_mask;
    double begin;
    bool was_sent_interrupt;
    const struct supervisor *supervisor; /* or NULL */
    double next_look;
    bool is_called_off;
};

/* Blocks the signals that are passed on. Returns the app's process id, or 0. */
static pid_t start(struct session *session, char **app)
{
    static const int handled[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    posix_spawnattr_t attributes;
    pid_t pid;

    sigemptyset(&session->signals);
    for (size_t i = 0; i < LENGTH(handled); i++)
        sigaddset(&session->signals, handled[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &session->signals, &session->original_mask);
    /* A game that its launcher leaves behind becomes our child, so that we can wait for it. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    session->sentinel = sentinel_start();

    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &session->original_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawnp(&pid, app[0], NULL, &attributes, app, environ);
    posix_spawnattr_destroy(&attributes);
    if (!error)
        return pid;
    session->ending.start_error = error;
    session->ending.status = error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    return 0;
}

struct received {
    int number; /* 0 for none, and for SIGCHLD */
    bool reached_group;
};

static struct received receive(struct session *session, double seconds)
{
    struct timespec patience = {(time_t)seconds, (long)(fmod(seconds, 1) * NS_PER_S)};
    siginfo_t signal;
    int number = sigtimedwait(&session->signals, &signal, &patience);

    if (number < 0 || number == SIGCHLD)
        return (struct received){0};
    if (asks_to_stop(number))
        session->ending.asked_to_stop =
            fmin(session->ending.asked_to_stop, monotonic_seconds() * NS_PER_S);
    /* The terminal's own signals reach the whole group, except that a hang-up may not. */
    if (number != SIGINT)
        return (struct received){number, signal.si_code == SI_KERNEL && number != SIGHUP};

    bool reached_group = reached_whole_group(session->sentinel, &signal);
    session->was_sent_interrupt = true;
    session->ending.was_interrupted |= reached_group;
    return (struct received){number, reached_group};
}

static void pass_on(struct received signal, pid_t pid)
{
    if (signal.number && !(signal.reached_group && getpgid(pid) == getpgrp()))
        kill(pid, signal.number);
}

/* Returns whether any child is left. */
static bool reap(struct ending *ending, pid_t app)
{
    struct child child;

    while ((child.pid = waitpid(-1, &child.status, WNOHANG)) > 0) {
        ending->children = grow(ending->children, ending->child_count, sizeof(child));
        ending->children[ending->child_count++] = child;
        if (child.pid == app)
            ending->app = child;
    }
    return child.pid == 0;
}

static bool is_called_off(struct session *session)
{
    const struct supervisor *supervisor = session->supervisor;

    if (supervisor && !session->is_called_off && monotonic_seconds() >= session->next_look) {
        session->is_called_off = supervisor->has_seen_enough(supervisor->state);
        session->next_look = monotonic_seconds() + LOOK_EVERY_S;
    }
    return session->is_called_off || (supervisor && !isnan(session->ending.asked_to_stop));
}

static void wait_for_app(struct session *session, pid_t app)
{
    struct ending *ending = &session->ending;

    while (!ending->app.pid) {
        if (is_called_off(session))
            return;
        pass_on(receive(session, session->supervisor ? LOOK_EVERY_S : LONGEST_WAIT_S), app);
        reap(ending, app);
    }
    int status = ending->app.status;
    ending->status = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_BY_SIGNAL + WTERMSIG(status);
    ending->was_interrupted |=
        session->was_sent_interrupt && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT;
}

static bool has_living_writer(const struct harvest *harvest)
{
    for (size_t i = 0; i < harvest->count; i++) {
        if (harvest->logs[i].writer > 0 && kill(harvest->logs[i].writer, 0) == 0)
            return true;
    }
    return false;
}

/* Only to those that are our children: a process id from a container may be anyone's. */
static void pass_on_to_writers(const struct harvest *harvest, struct received signal)
{
    for (size_t i = 0; i < harvest->count; i++) {
        pid_t pid = harvest->logs[i].writer;
        bool is_first_log = true;
        siginfo_t state;

        for (size_t k = 0; k < i; k++)
            is_first_log &= harvest->logs[k].writer != pid;
        if (pid > 0 && is_first_log && waitid(P_PID, pid, &state, WEXITED | WNOHANG | WNOWAIT) == 0)
            pass_on(signal, pid);
    }
}

/* A launcher starts its game after its own first frame. What is older than every log is a daemon.
 */
static bool game_may_be_to_come(const struct harvest *harvest)
{
    double youngest = harvest->count ? youngest_descendant() : NAN;

    for (size_t i = 0; i < harvest->count; i++) {
        if (!(youngest > harvest->logs[i].begun))
            return false;
    }
    return true;
}

/* Waits for what a launcher left running, but not for a daemon that never presents. */
static void wait_for_descendants(struct session *session)
{
    double begin = monotonic_seconds(), last_writer = begin;
    bool told = false;
    int unlogged = 0; /* a game that has no log yet, through a delay or manual capture */

    while (reap(&session->ending, 0) && !is_called_off(session)) {
        harvest_update(session->harvest);
        double now = monotonic_seconds();
        bool has_writer = has_living_writer(session->harvest);
        if (has_writer)
            unlogged = 0;
        else if (!unlogged || !is_measured(unlogged))
            unlogged = measured_descendant();
        if (has_writer || unlogged)
            last_writer = now;
        else if (now - last_writer > LAUNCHER_PATIENCE_S || !game_may_be_to_come(session->harvest))
            return;
        if (!told && !session->supervisor && now - begin > 1) {
            warn("waiting for the processes that the app left running; Ctrl-C stops waiting");
            told = true;
        }

        struct received signal = receive(session, POLL_S);
        if (signal.number) {
            pass_on_to_writers(session->harvest, signal);
            if (unlogged)
                pass_on(signal, unlogged);
            session->ending.was_interrupted |= signal.number == SIGINT;
            return;
        }
    }
}

/* One that not even SIGKILL ends is stuck in the kernel, and is left there. */
static void end_descendants(struct session *session)
{
    double begin = monotonic_seconds();
    sigset_t ended;

    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    signal_descendants(SIGTERM);
    signal_descendants(SIGCONT);
    while (reap(&session->ending, 0) && monotonic_seconds() < begin + 2 * GRACE_S) {
        if (monotonic_seconds() > begin + GRACE_S)
            signal_descendants(SIGKILL);
        sigtimedwait(&ended, NULL, &(struct timespec){0, POLL_S * NS_PER_S});
    }
}

struct ending run_session(char **app, struct harvest *harvest)
{
    return supervise_session(app, harvest, NULL);
}

struct ending supervise_session(char **app, struct harvest *harvest,
                                const struct supervisor *supervisor)
{
    struct session session = {harvest, .supervisor = supervisor, .ending.asked_to_stop = NAN,
                              .begin = monotonic_seconds()};
    pid_t pid = start(&session, app);

    if (pid)
        wait_for_app(&session, pid);
    if (session.ending.status == 0)
        wait_for_descendants(&session);
    /* The app may have died of a Ctrl-C before ours was taken. */
    for (sigset_t pending; sigpending(&pending) == 0 && sigismember(&pending, SIGINT);)
        receive(&session, 0);
    sentinel_stop(session.sentinel);
    if (supervisor)
        end_descendants(&session);
    sigprocmask(SIG_SETMASK, &session.original_mask, NULL);
    session.ending.seconds = monotonic_seconds() - session.begin;
    harvest_update(harvest);
    return session.ending;
}
