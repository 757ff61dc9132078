/*
 * Samples one thread with perf. A ring's mapping keeps its event alive, so there is no
 * descriptor for the app to close or a fork to inherit. One thread.
 */
#ifndef PS_STACKS_PERF_H
#define PS_STACKS_PERF_H

#include "stacks/copies.h"

/* Zeroed, it is closed. */
struct ps_perf {
    struct perf_event_mmap_page *clock, *faults; /* the rings */
    bool is_deep;
    uintptr_t fault_sp, fault_pc;
    int64_t explained_ns; /* CPU time at the last sampled fault, plus the periods since */
};

/* The locked memory that it takes. A deep one copies twice as much of the stack. */
size_t ps_perf_size(bool is_deep, bool with_kernel);

bool ps_perf_open(struct ps_perf *perf, int tid, bool is_deep, bool with_kernel);
void ps_perf_drain(struct ps_perf *perf, int tid, struct ps_stack_copies *copies);
void ps_perf_close(struct ps_perf *perf);

#endif
