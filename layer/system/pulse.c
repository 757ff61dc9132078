#include "system/pulse.h"

#include "base/thread.h"

void ps_pulse_present(struct ps_pulse *pulse, int64_t begin_ns)
{
    int tid = ps_own_tid();
    if (atomic_load(&pulse->presenter_tid) != tid) {
        atomic_store(&pulse->presenter_tid, tid);
        atomic_fetch_add(&pulse->presenter_changes, 1);
    }
    int64_t before_ns = atomic_load(&pulse->present_ns);
    if (before_ns && begin_ns - before_ns > atomic_load(&pulse->longest_ns)) {
        atomic_store(&pulse->longest_end_ns, begin_ns);
        atomic_store(&pulse->longest_ns, begin_ns - before_ns);
    }
    atomic_store_explicit(&pulse->present_ns, begin_ns, memory_order_release);
    atomic_fetch_add(&pulse->presents, 1);
}

void ps_pulse_compile(struct ps_pulse *pulse, int64_t begin_ns, int64_t end_ns)
{
    int tid = ps_own_tid();
    struct ps_compiler *compiler = &pulse->compilers[tid % PS_MOST_COMPILERS];
    atomic_store(&compiler->tid, tid);
    atomic_store(&compiler->end_ns, end_ns);
    atomic_fetch_add(&compiler->total_ns, end_ns - begin_ns);
}
