/*
 * Looks at what each of the app's threads sleeps in, to tell whether the app only awaits events.
 * Whatever cannot be read speaks against that. The sampler's thread only.
 */
#ifndef PS_SYSTEM_REPOSE_H
#define PS_SYSTEM_REPOSE_H

#include "system/tasks.h"

enum ps_repose {
    PS_BLOCKED,     /* some thread waits for something else */
    PS_AWAKE,       /* some thread runs, or is ready to */
    PS_AWAITING,    /* its event loop sleeps, and no other thread is getting on with anything */
    PS_WITHHELD,    /* it waits inside Vulkan for a compositor that has nothing to do */
    PS_SERVER_BUSY, /* either of those, but the display server is at work */
};

/* Zeroed, it has seen none. A thread is read again only if it has run. */
struct ps_sleepers {
    size_t count;
    struct ps_sleeper {
        int tid;
        unsigned traits;
        int64_t cpu_ns;
        bool is_ours;
    } items[PS_MOST_TASKS];
    int64_t cpu_ns;        /* what the app's threads were seen to use, in all */
    int64_t listed_cpu_ns; /* the same, when they were last listed */
};

enum ps_repose ps_repose_of(struct ps_sleepers *sleepers, int presenter_tid);

bool ps_waits_for_mutex(int tid);

#endif
