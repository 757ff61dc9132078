/*
 * The spans in which presents are logged, numbered from 1. At most one runs at a time, but one that
 * has ended stays until its frames are resolved. Any thread, unless noted.
 */
#ifndef PS_RUNTIME_CAPTURES_H
#define PS_RUNTIME_CAPTURES_H

#include "base/time.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct ps_capture {
    struct ps_capture *next;
    uint32_t number;
    int64_t end_ns;     /* PS_NEVER while it runs */
    const char *reason; /* why it ended: a string constant */
};

struct ps_captures {
    /* What each present reads. `begin_ns` is 0 while it is to be counted from the next present. */
    _Atomic uint32_t running;
    _Atomic int64_t begin_ns, duration_ns;
    int64_t delay_ns;

    pthread_mutex_t lock;
    uint32_t started;
    struct ps_capture *oldest, *newest, first;
};

/* The first capture begins `delay_ns` after the first present. A duration of 0 has no end. */
void ps_captures_init(struct ps_captures *captures, int64_t delay_ns, int64_t duration_ns);

/* The capture that a present belongs to, or 0. It takes no lock. */
uint32_t ps_capture_at(struct ps_captures *captures, int64_t present_ns);

/* Returns the new capture's number, or 0 if one is running or there is no memory. */
uint32_t ps_captures_start(struct ps_captures *captures, int64_t duration_ns);

/* Returns the number of the capture that it ended, or 0. */
uint32_t ps_captures_stop(struct ps_captures *captures, const char *reason);

/* When the running capture's duration is over, or PS_NEVER. */
int64_t ps_captures_due_ns(const struct ps_captures *captures);

/* The worker. The newest capture that had ended by then and is still here, or 0. */
uint32_t ps_captures_ended_by(struct ps_captures *captures, int64_t instant_ns);

/* The worker. Takes the oldest capture out, if it has ended and its number is below `limit`. */
bool ps_captures_take(struct ps_captures *captures, uint32_t limit, struct ps_capture *taken);

#endif
