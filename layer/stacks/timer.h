/*
 * Samples one thread with a signal from a timer on its CPU time. The kernel raises that only as the
 * thread returns to its own code, so no call fails with EINTR. One thread calls these.
 */
#ifndef PS_STACKS_TIMER_H
#define PS_STACKS_TIMER_H

#include "stacks/copies.h"

#define PS_MOST_TIMERS 64

struct ps_timer;

/* Takes the signal if the app has no use for it. The handler then stays for good. */
bool ps_timer_take_signal(bool is_wine);
bool ps_timer_has_signal(void);

/* A signal that waited for it could later interrupt a call, or be read from a signalfd. */
bool ps_timer_is_blocked_by(int tid);

/* Returns NULL if the thread has ended or blocks the signal, or there is no room. */
struct ps_timer *ps_timer_open(int tid);
void ps_timer_drain(struct ps_timer *timer, struct ps_stack_copies *copies);
void ps_timer_close(struct ps_timer *timer);

#endif
