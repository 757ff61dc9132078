/*
 * Tells a SIGINT that was sent to our whole process group, as Ctrl-C and killpg() send it, from one
 * sent to us alone. The app has had the first already, and a second Ctrl-C means more than one.
 * The kernel does not say which it was, so a small process stands in the group as a sentinel.
 */
#ifndef PRESENTSCOPE_RUN_INTERRUPT_H
#define PRESENTSCOPE_RUN_INTERRUPT_H

#include <signal.h>
#include <stdbool.h>

struct sentinel {
    pid_t pid; /* or -1, if it could not be started */
    int socket;
};

/* SIGINT must be blocked. waitpid(-1) does not see the sentinel. */
struct sentinel sentinel_start(void);
void sentinel_stop(struct sentinel sentinel);

/* To be asked once for each SIGINT that is taken. */
bool reached_whole_group(struct sentinel sentinel, const siginfo_t *interrupt);

/* Dies of SIGINT, which is what stops a shell's loop. Returns if SIGINT is being ignored. */
void die_of_interrupt(void);

#endif
