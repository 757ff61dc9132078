/* How this process may sample its running threads, for the layer and for `doctor`. Any thread. */
#ifndef PRESENTSCOPE_STACK_METHODS_H
#define PRESENTSCOPE_STACK_METHODS_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

#if defined(__x86_64__) || defined(__i386__)
#define PS_CAN_UNWIND true
#else
#define PS_CAN_UNWIND false
#endif

/* Programs ignore it unless they ask for it, so a stray one harms none. */
#define PS_TIMER_SIGNAL SIGURG

enum ps_stack_method {
    PS_STACKS_BY_PERF,
    PS_STACKS_BY_USER_PERF, /* which takes no sample while the thread is in the kernel */
    PS_STACKS_BY_TIMER,
    PS_STACKS_ASLEEP_ONLY,
    PS_STACKS_NONE,
};

extern const char *const ps_stack_method_names[PS_STACKS_ASLEEP_ONLY];

/* The best that the system allows. For the last two, `reason` gets a string constant. */
enum ps_stack_method ps_find_stack_method(bool is_wine, const char **reason);

/* Whether the process has a seccomp filter that is not known to spare it for trying perf. */
bool ps_may_kill_for_perf(bool is_wine);

/* The bytes that perf's rings may lock. */
size_t ps_perf_allowance(void);
#define PS_LEAST_PERF_ALLOWANCE (1 << 20)

#endif
