/* How this process may sample its running threads, for the layer and for `doctor`. Any thread. */
#ifndef PRESENTSCOPE_STACK_METHODS_H
#define PRESENTSCOPE_STACK_METHODS_H

#include <linux/perf_event.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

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

#define PS_LEAST_PERF_ALLOWANCE (1 << 20)
#define PS_MOST_PERF_ALLOWANCE (16 << 20)

/* NULL for the last two. */
static inline const char *ps_stack_method_name(enum ps_stack_method method)
{
    static const char *const names[PS_STACKS_NONE + 1] = {"perf", "perf_user", "timer"};
    return names[method];
}

/* The bytes that perf's rings may lock. io_uring counts them against its limit, so half is left. */
static inline size_t ps_perf_allowance(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    return limit.rlim_cur / 2 < PS_MOST_PERF_ALLOWANCE ? (size_t)(limit.rlim_cur / 2)
                                                       : PS_MOST_PERF_ALLOWANCE;
}

/* systemd's seccomp filters do. Flatpak's only refuse, and Wine's catch only Windows code's calls.
 */
static inline bool ps_may_kill_for_perf(bool is_wine)
{
    return prctl(PR_GET_SECCOMP) > 0 && !is_wine && access("/.flatpak-info", F_OK) != 0;
}

static inline bool ps_allows_perf(bool with_kernel)
{
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof(event),
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .exclude_kernel = !with_kernel};
    int file = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (file < 0)
        return false;
    /* The user's other processes may have locked all that is allowed. */
    size_t size = PS_LEAST_PERF_ALLOWANCE / 2 + (size_t)getpagesize();
    void *ring = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
    close(file);
    return ring != MAP_FAILED && munmap(ring, size) == 0;
}

/* Later kernels raise the signal only as the thread leaves them, so that it interrupts no call. */
static inline bool ps_has_gentle_timers(void)
{
    struct utsname kernel = {0};
    uname(&kernel);
    return strverscmp(kernel.release, "5.10") >= 0;
}

/* The best that the system allows. For the last two, `reason` gets a string constant. */
static inline enum ps_stack_method ps_find_stack_method(bool is_wine, const char **reason)
{
    *reason = NULL;
    if (!PS_CAN_UNWIND)
        *reason = "stacks can be read only on x86 processors";
    else if (access("/proc/thread-self/mem", R_OK) != 0)
        *reason = "the process may not read its own memory in /proc, as when it is not dumpable";
    if (*reason)
        return PS_STACKS_NONE;

    if (ps_perf_allowance() >= PS_LEAST_PERF_ALLOWANCE && !ps_may_kill_for_perf(is_wine) &&
        ps_allows_perf(false))
        return ps_allows_perf(true) ? PS_STACKS_BY_PERF : PS_STACKS_BY_USER_PERF;
    if (ps_has_gentle_timers())
        return PS_STACKS_BY_TIMER;
    *reason = "perf is refused, and before Linux 5.10 a timer would interrupt the app's calls";
    return PS_STACKS_ASLEEP_ONLY;
}

#endif
