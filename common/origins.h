/* Follows a wait from thread to thread, in a close-up. For holdups.c. Plain functions. */
#ifndef PRESENTSCOPE_ORIGINS_H
#define PRESENTSCOPE_ORIGINS_H

#include <presentscope/causes.h>

/*
 * Through joins and locks, which name the next thread. It takes NULL. Where that leads to a wait
 * that does not say what is behind it, the finding has a `sleeper` and no `thread`.
 */
struct ps_finding ps_follow_wait(const struct ps_suspicion *suspicion,
                                 const struct ps_thread *thread);

/* A thread that naps, or waits where it always does, may itself be waiting for another. */
bool ps_is_origin(struct ps_finding finding);

/* The one thread that was occupied for as long as the finding's sleeper slept, and no longer. */
struct ps_finding ps_find_waker(const struct ps_suspicion *suspicion, struct ps_finding wait);

/* Puts it first, unless the finding has it already. */
void ps_add_waiter(struct ps_finding *finding, const struct ps_thread *waiter);

#endif
