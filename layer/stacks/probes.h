/*
 * The app's threads, and a probe on each that samples it as it runs. Locked memory is scarce, so a
 * thread that wakes may take the probe of one that has long been idle. One thread.
 */
#ifndef PS_STACKS_PROBES_H
#define PS_STACKS_PROBES_H

#include "stacks/perf.h"
#include "stacks/timer.h"
#include "system/syscalls.h"

#include <presentscope/stack_methods.h>

#define PS_MOST_PROBED 256

struct ps_probed {
    int tid;
    bool is_ours, is_surveyed;
    unsigned refusals; /* to give it a probe */
    int64_t cpu_ns;
    int64_t ran_ns;   /* the CPU time between the last two looks */
    int64_t quiet_ns; /* it has not run since this look */
    struct ps_perf perf;
    struct ps_timer *timer;

    /* The sleepers' reader has the rest. */
    struct {
        struct ps_syscall syscall;
        uint32_t call;
        bool is_seen;
    } sleep;
};

struct ps_probes {
    enum ps_stack_method method;
    const char *reason; /* why running threads are not sampled, or NULL */
    int pid, presenter_tid;
    size_t allowance; /* the bytes of rings, or the timers, that are left */
    int64_t surveyed_ns;
    int64_t looked_ns, looked_before_ns;
    struct ps_stack_copies copies;
    size_t count;
    struct ps_probed items[PS_MOST_PROBED];
};

/* It takes zeroed memory. */
void ps_probes_init(struct ps_probes *probes, bool is_wine);

/* Reads each thread's CPU time. It looks for new threads now and then, or always if `is_late`. */
void ps_probes_look(struct ps_probes *probes, int64_t now_ns, bool is_late);

/* Moves the samples into the copies. */
void ps_probes_drain(struct ps_probes *probes);
void ps_probes_finish(struct ps_probes *probes);

/* Returns -1 if the thread has ended. */
int64_t ps_thread_cpu_ns(int tid);

#endif
