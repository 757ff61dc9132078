/*
 * All that the app's threads do for the sampler: they say when they present and when they have
 * compiled. They read no file and never wait. A zeroed pulse is ready. Any thread.
 */
#ifndef PS_SYSTEM_PULSE_H
#define PS_SYSTEM_PULSE_H

#include <stdatomic.h>
#include <stdint.h>

#define PS_MOST_COMPILERS 64

/* Threads whose ids collide share a slot, so the sampler looks only at how it has changed. */
struct ps_compiler {
    atomic_int tid;
    _Atomic int64_t total_ns, end_ns;
};

struct ps_pulse {
    _Atomic int64_t presents, present_ns;
    /* The longest time between presents since the sampler took it, and the present that ended it.
     */
    _Atomic int64_t longest_ns, longest_end_ns;
    atomic_int presenter_tid;
    atomic_uint presenter_changes;
    struct ps_compiler compilers[PS_MOST_COMPILERS];
};

void ps_pulse_present(struct ps_pulse *pulse, int64_t begin_ns);
void ps_pulse_compile(struct ps_pulse *pulse, int64_t begin_ns, int64_t end_ns);

#endif
