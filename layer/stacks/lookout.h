/*
 * Watches the presents, and makes a profile of each slow frame that the log has room for. Between
 * slow frames it only moves samples from the threads' small rings into the copies.
 */
#ifndef PS_STACKS_LOOKOUT_H
#define PS_STACKS_LOOKOUT_H

#include "log/stacks_line.h"

#include <stdatomic.h>

#define PS_RECENT_PRESENTS 256

/* When the latest presents began. Zeroed, it is ready. Any thread. */
struct ps_presents {
    _Atomic uint64_t count;
    _Atomic int64_t times_ns[PS_RECENT_PRESENTS];
    atomic_int tid; /* of the thread that made the last */
};

/* Takes the note over. */
typedef void ps_stacks_sink(void *owner, struct ps_stacks_note *stacks);

/* The rest is for one thread. */
struct ps_lookout;

/* It reads the environment. Returns NULL without memory. */
struct ps_lookout *ps_lookout_create(struct ps_presents *presents, ps_stacks_sink *sink,
                                     void *owner);

/* Returns when it is next due, or PS_NEVER if it can do no more. */
int64_t ps_lookout_tick(struct ps_lookout *lookout);

/* It takes NULL. */
void ps_lookout_destroy(struct ps_lookout *lookout);

#endif
