/* An app's life under `run`: starting it, passing signals on, and waiting for it and its game. */
#ifndef PRESENTSCOPE_RUN_SESSION_H
#define PRESENTSCOPE_RUN_SESSION_H

#include "run/harvest.h"

#include <signal.h>

#define EXIT_BY_SIGNAL 128

/* The app, or a process that it left behind. */
struct child {
    pid_t pid;
    int status; /* as waitpid() gives it */
};

/* How it went. The caller frees `children`. */
struct ending {
    int status;           /* as a shell would give it */
    int start_error;      /* an errno, if the app could not be started */
    bool was_interrupted; /* by a SIGINT that the shell above us must learn of */
    double seconds;
    double asked_to_stop;   /* when the first such signal came: CLOCK_MONOTONIC in ns, or NAN */
    struct child app;       /* zeros if it was not started */
    struct child *children; /* all that have ended */
    size_t child_count;
};

static inline bool asks_to_stop(int signal)
{
    return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

/* Returns when the app has ended, with the harvest up to date. */
struct ending run_session(char **app, struct harvest *harvest);

/* Looks at the app a few times a second, and returns true to have it ended. */
struct supervisor {
    bool (*has_seen_enough)(void *state);
    void *state;
};

/* Likewise; but then, or at a signal that asks us to stop, it ends all that the app started. */
struct ending supervise_session(char **app, struct harvest *harvest,
                                const struct supervisor *supervisor);

#endif
