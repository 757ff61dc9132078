#include "system/repose.h"

#include "base/sandbox.h"
#include "base/time.h"
#include "core/visibility.h"
#include "system/syscalls.h"

#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CONTENDED 2 /* the value of a mutex that has waiters, in glibc and in Rust */

enum trait {
    RUNS = 1 << 0,
    IS_BLOCKED = 1 << 1,
    AWAITS_WORK = 1 << 2, /* on a condition or a semaphore */
    POLLS_DISPLAY = 1 << 3,
    POLLS_WAKE_UP = 1 << 4, /* an eventfd, by which another thread hands its loop the events */
};

/* What /proc calls it. Unlike fstat, that cannot wait for a file system. */
struct target {
    char text[32];
};

static struct target target_of(int descriptor)
{
    char path[32];
    struct target target = {""};
    snprintf(path, sizeof(path), "/proc/self/fd/%d", descriptor);
    if (PS_UNLESS_SANDBOXED(readlink(path, target.text, sizeof(target.text) - 1)) < 0)
        target.text[0] = '\0';
    return target;
}

static bool is_a(const struct target *target, const char *kind)
{
    return strncmp(target->text, kind, strlen(kind)) == 0;
}

/* -1 if it cannot be read. */
static int socket_option(int descriptor, int name)
{
    int value = -1;
    socklen_t size = sizeof(value);
    return PS_UNLESS_SANDBOXED(getsockopt(descriptor, SOL_SOCKET, name, &value, &size)) ? -1
                                                                                        : value;
}

static unsigned traits_of_polled(int descriptor)
{
    struct target target = target_of(descriptor);
    if (!target.text[0] || is_a(&target, "anon_inode:sync_file"))
        return IS_BLOCKED;
    /* A pipe that wakes a loop has its other end next to it. Any other brings data, as a FIFO does.
     */
    if (is_a(&target, "pipe:["))
        return strcmp(target_of(descriptor + 1).text, target.text) == 0 ? 0 : IS_BLOCKED;
    if (is_a(&target, "/") && !is_a(&target, "/dev/") && !is_a(&target, "/proc/") &&
        !is_a(&target, "/sys/"))
        return IS_BLOCKED;
    if (!is_a(&target, "socket:["))
        return is_a(&target, "anon_inode:[eventfd]") ? POLLS_WAKE_UP : 0;
    if (strtoull(target.text + strlen("socket:["), NULL, 10) ==
        atomic_load(&ps_visibility.display_inode))
        return POLLS_DISPLAY;
    int domain = socket_option(descriptor, SO_DOMAIN);
    return domain == AF_UNIX || domain == AF_NETLINK || socket_option(descriptor, SO_ACCEPTCONN) > 0
               ? 0
               : IS_BLOCKED;
}

/* A terminal, or one of the kernel's own sources of events. */
static unsigned traits_of_read(int descriptor)
{
    struct target target = target_of(descriptor);
    return is_a(&target, "anon_inode:") || is_a(&target, "/dev/pts/") ? 0 : IS_BLOCKED;
}

/* Without a descriptor it is a sleep. */
static unsigned traits_of_poll(const struct ps_poll *poll)
{
    unsigned traits = 0;
    if (!poll->count || poll->count > PS_MOST_POLLED || poll->wants_to_write)
        return IS_BLOCKED;
    for (size_t i = 0; i < poll->count; i++)
        traits |= traits_of_polled(poll->descriptors[i]);
    return traits;
}

static bool is_futex(const struct ps_syscall *call)
{
#ifdef SYS_futex_time64
    if (call->number == SYS_futex_time64)
        return true;
#endif
    return call->number == SYS_futex;
}

static bool is_mutex_wait(const struct ps_syscall *call)
{
    int command = (int)call->arguments[1] & FUTEX_CMD_MASK;
    return is_futex(call) && (command == FUTEX_WAIT ? (int)call->arguments[2] == CONTENDED
                                                    : command != FUTEX_WAIT_BITSET);
}

/* 0 once the thread has ended. */
static int64_t cpu_time_of(int tid)
{
    return ps_read_clock(ps_thread_clock(tid));
}

/*
 * GLib's conditions count through a mutex's value, so only an owner, where glibc keeps it, proves
 * a mutex. Without one it is neither that nor a wait for work, like a join, which is not private.
 */
static unsigned traits_of_futex(const struct ps_syscall *call)
{
    int words[3] = {0};
    if (!is_mutex_wait(call))
        return call->arguments[1] & FUTEX_PRIVATE_FLAG ? AWAITS_WORK : 0;
    ps_peek(call->arguments[0], words, sizeof(words));
    return words[2] > 0 && cpu_time_of(words[2]) ? IS_BLOCKED : 0;
}

static unsigned traits_of_call(const struct ps_syscall *call)
{
    struct ps_poll poll;
    if (call->is_running)
        return RUNS;
    if (ps_syscall_poll(call, &poll))
        return traits_of_poll(&poll);
    if (is_futex(call))
        return traits_of_futex(call);
    switch (call->number) {
    case SYS_read:
        return traits_of_read((int)call->arguments[0]);
#ifdef SYS_accept
    case SYS_accept:
#endif
    case SYS_accept4:
    case SYS_rt_sigtimedwait:
    case SYS_rt_sigsuspend:
        return 0;
    default:
        return IS_BLOCKED;
    }
}

static unsigned traits_of(int tid)
{
    struct ps_syscall call;
    if (!ps_syscall_read(tid, &call))
        return RUNS;
    unsigned traits = traits_of_call(&call);
    return traits == AWAITS_WORK || ps_syscall_lasts(tid, &call) ? traits : RUNS;
}

bool ps_waits_for_mutex(int tid)
{
    struct ps_syscall call;
    return ps_syscall_read(tid, &call) && !call.is_running && is_mutex_wait(&call);
}

static struct ps_sleeper *find(struct ps_sleepers *sleepers, int tid)
{
    for (size_t i = 0; i < sleepers->count; i++) {
        if (sleepers->items[i].tid == tid)
            return &sleepers->items[i];
    }
    return NULL;
}

/* Returns NULL if there is no room. */
static struct ps_sleeper *find_or_add(struct ps_sleepers *sleepers, int tid, bool may_be_ours)
{
    struct ps_sleeper *sleeper = find(sleepers, tid);
    if (sleeper || sleepers->count == PS_MOST_TASKS)
        return sleeper;
    struct ps_thread thread = {0};
    if (may_be_ours)
        ps_read(thread.name, sizeof(thread.name), "/proc/self/task/%d/comm", tid);
    sleeper = &sleepers->items[sleepers->count++];
    *sleeper = (struct ps_sleeper){tid, RUNS, cpu_time_of(tid), ps_is_ours(&thread)};
    return sleeper;
}

/* One that is ready to run has not yet used any time, so the event loop's is always read. */
static void refresh(struct ps_sleepers *sleepers, struct ps_sleeper *sleeper, bool is_forced)
{
    int64_t cpu_ns = cpu_time_of(sleeper->tid);
    bool has_run = !sleeper->is_ours && (cpu_ns != sleeper->cpu_ns || sleeper->traits == RUNS);
    struct ps_syscall call;
    if (has_run) {
        sleepers->cpu_ns += ps_max(cpu_ns - sleeper->cpu_ns, 0);
        sleeper->traits = traits_of(sleeper->tid);
    } else if (is_forced && ps_syscall_read(sleeper->tid, &call) && call.is_running) {
        sleeper->traits = RUNS;
    }
    sleeper->cpu_ns = cpu_ns;
}

static bool list_threads(struct ps_sleepers *sleepers)
{
    DIR *folder = ps_open_folder("/proc/self/task");
    bool is_whole = folder != NULL;
    for (const struct dirent *entry; is_whole && (entry = readdir(folder));) {
        int tid = (int)strtol(entry->d_name, NULL, 10);
        is_whole = !tid || find_or_add(sleepers, tid, true);
    }
    if (folder)
        closedir(folder);
    return is_whole;
}

static unsigned traits_of_all(struct ps_sleepers *sleepers)
{
    unsigned traits = 0;
    /* Only a thread that has run can have started another. */
    for (size_t i = 0; i < sleepers->count;) {
        struct ps_sleeper *sleeper = &sleepers->items[i];
        refresh(sleepers, sleeper, false);
        if (!sleeper->cpu_ns) {
            *sleeper = sleepers->items[--sleepers->count];
            continue;
        }
        traits |= sleeper->is_ours ? 0 : sleeper->traits;
        if (++i == sleepers->count && sleepers->listed_cpu_ns != sleepers->cpu_ns) {
            if (!list_threads(sleepers))
                return IS_BLOCKED;
            sleepers->listed_cpu_ns = sleepers->cpu_ns;
        }
    }
    return traits;
}

static unsigned traits_of_leader(struct ps_sleepers *sleepers, int tid)
{
    struct ps_sleeper *sleeper = tid ? find_or_add(sleepers, tid, false) : NULL;
    if (!sleeper)
        return IS_BLOCKED;
    sleeper->is_ours = false;
    refresh(sleepers, sleeper, true);
    return sleeper->traits;
}

/* A toolkit awaits the compositor's call for a frame in its event loop too. */
static enum ps_repose judge_server(bool must_be_known)
{
    char text[512];
    int pid = atomic_load(&ps_visibility.server_pid);
    const char *state =
        pid && ps_read(text, sizeof(text), "/proc/%d/stat", pid) ? strrchr(text, ')') : NULL;
    if (!state || strlen(state) < 3)
        return must_be_known ? PS_BLOCKED : PS_AWAITING;
    return state[2] == 'S'                      ? PS_AWAITING
           : state[2] == 'T' || state[2] == 't' ? PS_BLOCKED
                                                : PS_SERVER_BUSY;
}

/* A compositor also withholds its call while the GPU is at work on the last frame. */
static bool may_be_withheld(void)
{
    return atomic_load(&ps_visibility.is_wayland) && (atomic_load(&ps_visibility.is_unfocused) ||
                                                      atomic_load(&ps_visibility.has_software_gpu));
}

enum ps_repose ps_repose_of(struct ps_sleepers *sleepers, int presenter_tid)
{
    unsigned loop = traits_of_leader(sleepers, presenter_tid);
    bool is_in_call =
        atomic_load(&ps_visibility.is_in_call) || atomic_load(&ps_visibility.present_waits) > 0;
    if (is_in_call && !may_be_withheld())
        return PS_BLOCKED;
    /* A render thread awaits its next frame from the main one. */
    if (loop == AWAITS_WORK && !is_in_call)
        loop = traits_of_leader(sleepers, getpid());
    if (loop == RUNS)
        return PS_AWAKE;
    if (loop & IS_BLOCKED || !(is_in_call || loop & (POLLS_DISPLAY | POLLS_WAKE_UP)))
        return PS_BLOCKED;

    unsigned all = traits_of_all(sleepers);
    if (all & IS_BLOCKED)
        return PS_BLOCKED;
    if (all & RUNS)
        return PS_AWAKE;
    enum ps_repose repose = all & POLLS_DISPLAY ? judge_server(is_in_call) : PS_BLOCKED;
    return is_in_call && repose == PS_AWAITING ? PS_WITHHELD : repose;
}
