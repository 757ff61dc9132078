/*
 * Preloaded: what an app may do to its own process between two Vulkan calls. Each time that the app
 * prints a line which holds WHIM_AT, the thread that printed it does WHIM, and says so on stdout.
 */
#include "options.h"
#include "preload.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ENVIRONMENT_HIDDEN_NS (400 * NS_PER_MS)

/* What a program needs to go on drawing with the descriptors that it has. */
// clang-format off
static const int drawing[] = {
    SYS_read, SYS_pread64, SYS_write, SYS_writev, SYS_lseek, SYS_close, SYS_fcntl, SYS_ioctl,
    SYS_fstat, SYS_ppoll, SYS_sendto, SYS_sendmsg, SYS_recvfrom, SYS_recvmsg, SYS_shutdown,
    SYS_memfd_create, SYS_ftruncate, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise,
    SYS_brk, SYS_futex, SYS_clock_gettime, SYS_clock_nanosleep, SYS_sched_yield, SYS_getpid,
    SYS_gettid, SYS_rt_sigprocmask, SYS_rt_sigaction, SYS_rt_sigreturn, SYS_restart_syscall,
    SYS_clone, SYS_clone3, SYS_set_robust_list, SYS_rseq, SYS_exit, SYS_exit_group,
#ifdef SYS_poll
    SYS_poll,
#endif
#ifdef SYS_newfstatat
    SYS_newfstatat,
#endif
};
// clang-format on

static const char *whim, *cue;

__attribute__((constructor)) static void read_settings(void)
{
    whim = getenv("WHIM");
    cue = getenv("WHIM_AT");
}

static void install(const int *calls, size_t count, unsigned if_listed, unsigned otherwise,
                    unsigned flags)
{
    struct sock_filter code[2 * COUNT(drawing) + 2], *next = code;
    *next++ =
        (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
    for (size_t i = 0; i < count; i++) {
        *next++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i], 0, 1);
        *next++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, if_listed);
    }
    *next++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, otherwise);
    struct sock_fprog program = {next - code, code};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program) != 0)
        abort();
    cue = NULL;
}

/* setenv frees the old array. Here, whoever reads it meanwhile is sure to crash. */
static void hide_environment(void)
{
    char **real = environ;
    environ = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    nanosleep(&(struct timespec){.tv_nsec = ENVIRONMENT_HIDDEN_NS}, NULL);
    environ = real;
}

static void act(void)
{
    static const int opening[] = {SYS_openat};
    unsigned flags = strstr(whim, "thread") ? 0 : SECCOMP_FILTER_FLAG_TSYNC;
    if (strstr(whim, "no-openat")) {
        install(opening, 1, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW, flags);
    } else if (strstr(whim, "only-drawing")) {
        install(drawing, COUNT(drawing), SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS, flags);
    } else if (strcmp(whim, "setenv") == 0) {
        hide_environment();
    } else {
        close(STDERR_FILENO);
        if (open(whim, O_WRONLY | O_CREAT, 0600) != STDERR_FILENO)
            abort();
    }
}

ssize_t write(int fd, const void *buf, size_t n)
{
    ssize_t written = REAL(write)(fd, buf, n);
    if (fd == STDOUT_FILENO && cue && memmem(buf, n, cue, strlen(cue))) {
        static const char line[] = "{\"type\":\"whim\"}\n";
        act();
        REAL(write)(STDOUT_FILENO, line, strlen(line));
    }
    return written;
}
