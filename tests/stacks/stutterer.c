/*
 * A game without Vulkan: it tells the layer's profiler of its presents, and prints the profiles.
 *
 *     stutterer [SWITCH]... STUTTER...
 *
 * Each stutter comes after some ordinary frames, and is followed by the frame's ordinary work.
 */
#include "base/memory.h"
#include "base/sandbox.h"
#include "base/thread.h"
#include "base/time.h"
#include "check.h"
#include "log/lines.h"
#include "stacks/profiler.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, used)) static
#define STAYS_ON_THE_STACK __asm__ volatile("" ::: "memory")

#define ORDINARY_FRAMES 24
#define ORDINARY_NS (4 * PS_MS)
#define FRAME_NS (10 * PS_MS)
#define STUTTER_NS (80 * PS_MS)
#define SMALL_STACK ((size_t)64 << 10)
#define INSTALL_GUARD 102 /* from Linux 6.13 on */
#define CROWD 100
#define FRESH_MEMORY (8 << 20)

static struct ps_profiler *profiler;
static sem_t asked, answered;
static atomic_int strays;
static bool is_restless;

/* Reading the clock is a system call, so it is rare. */
static inline __attribute__((always_inline)) void compute(int64_t ns)
{
    for (int64_t until = ps_read_clock(CLOCK_THREAD_CPUTIME_ID) + ns;
         ps_read_clock(CLOCK_THREAD_CPUTIME_ID) < until;) {
        for (volatile int i = 0; i < 40000; i++)
            continue;
    }
}

KEPT void ordinary_work(void)
{
    compute(ORDINARY_NS);
}

KEPT void find_path(void)
{
    compute(STUTTER_NS);
}

KEPT void update_ai(void)
{
    volatile char secret[64];
    for (size_t i = 0; i < sizeof(secret); i++)
        secret[i] = "hunter2!"[i % 8];
    find_path();
    STAYS_ON_THE_STACK;
}

KEPT void nap(void)
{
    CHECK(poll(NULL, 0, 2 * STUTTER_NS / PS_MS) == 0);
}

KEPT void *serve(void *job)
{
    for (;;) {
        sem_wait(&asked);
        (*(void (**)(void))job)();
        sem_post(&answered);
    }
    return NULL;
}

static void (*job)(void);

KEPT void await_worker(void)
{
    job = update_ai;
    sem_post(&asked);
    CHECK(sem_wait(&answered) == 0);
}

KEPT void await_napper(void)
{
    job = nap;
    sem_post(&asked);
    CHECK(sem_wait(&answered) == 0);
}

KEPT void *live_briefly(void *unused)
{
    update_ai();
    STAYS_ON_THE_STACK;
    return unused;
}

KEPT void join_newcomer(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, live_briefly, NULL) == 0 &&
          pthread_join(thread, NULL) == 0);
}

KEPT void touch_pages(void)
{
    for (int64_t until = ps_read_clock(CLOCK_THREAD_CPUTIME_ID) + STUTTER_NS;
         ps_read_clock(CLOCK_THREAD_CPUTIME_ID) < until;) {
        char *pages =
            mmap(NULL, FRESH_MEMORY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(pages, FRESH_MEMORY, MADV_NOHUGEPAGE);
        for (volatile char *page = pages; page < pages + FRESH_MEMORY; page += 4096)
            *page = 1;
        munmap(pages, FRESH_MEMORY);
    }
}

KEPT void descend(int levels)
{
    volatile char room[200];
    if (levels)
        descend(levels - 1);
    else
        update_ai();
    room[0] = 0;
    (void)room;
}

KEPT void go_deep(void)
{
    descend(300);
}

KEPT void *run_fiber_on(void *stack)
{
    ucontext_t fiber, home;
    CHECK(getcontext(&fiber) == 0);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = SMALL_STACK};
    fiber.uc_link = &home;
    makecontext(&fiber, update_ai, 0);
    swapcontext(&home, &fiber);
    return NULL;
}

/* As glibc 2.42 lays them out: one mapping holds a fiber's stack, a guard and the thread's own. */
KEPT void run_fiber_under_guard(void)
{
    char *stacks =
        mmap(NULL, 4 * SMALL_STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_attr_t attributes;
    pthread_t thread;
    madvise(stacks + SMALL_STACK, SMALL_STACK, INSTALL_GUARD);
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stacks + 2 * SMALL_STACK, 2 * SMALL_STACK);
    CHECK(pthread_create(&thread, &attributes, run_fiber_on, stacks) == 0 &&
          pthread_join(thread, NULL) == 0);
}

/* A guard page lies right above its stack. */
KEPT void run_fiber(void)
{
    char *stack = mmap(NULL, 2 * SMALL_STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(stack, SMALL_STACK, PROT_READ | PROT_WRITE) == 0);
    run_fiber_on(stack);
    munmap(stack, 2 * SMALL_STACK);
}

static void on_own_signal(int number)
{
    strays += number == SIGURG;
    if (number == SIGUSR1)
        update_ai();
    STAYS_ON_THE_STACK;
}

KEPT void raise_signal(void)
{
    signal(SIGUSR1, on_own_signal);
    CHECK(raise(SIGUSR1) == 0);
}

KEPT void hang(void)
{
    CHECK(poll(NULL, 0, 1500) == 0);
}

KEPT void fork_and_exec(void)
{
    for (int executes = 0; executes < 2; executes++) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            compute(STUTTER_NS / 2);
            _exit(executes ? execl("/bin/true", "true", NULL) : 0);
        }
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
}

KEPT void replace_process(void)
{
    execl("/bin/sh", "sh", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done", NULL);
    abort();
}

KEPT void close_descriptors(void)
{
    for (int descriptor = 3; descriptor < 256; descriptor++)
        close(descriptor);
}

/* These fail with EINTR after any signal that has a handler, whatever SA_RESTART says. */
static void wait_restlessly(void)
{
    struct epoll_event event;
    int poller = epoll_create1(0);
    for (int i = 0; i < 20; i++) {
        CHECK(nanosleep(&(struct timespec){0, 20000}, NULL) == 0);
        CHECK(ppoll(NULL, 0, &(struct timespec){0, 20000}, NULL) == 0);
        compute(1);
    }
    CHECK(epoll_wait(poller, &event, 1, 1) == 0);
    close(poller);
}

KEPT void run_frame(void (*stutter)(void))
{
    int64_t begin_ns = ps_now();
    if (stutter)
        stutter();
    ordinary_work();
    if (is_restless)
        wait_restlessly();
    ps_sleep_until(begin_ns + FRAME_NS);
    int64_t present_ns = ps_now();
    ps_profiler_present(profiler, present_ns);
    if (stutter)
        dprintf(STDOUT_FILENO, "{\"type\":\"stutter\",\"time_ns\":%lld}\n", (long long)present_ns);
}

static void print(void *owner, struct ps_note *note)
{
    static char text[32 << 10];
    size_t length = ps_json_print(ps_note_line(note), text, sizeof(text));
    CHECK(length && write(STDOUT_FILENO, text, length) == (ssize_t)length);
    free(note);
    (void)owner;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

/* While it waits, /proc shows the mask of the call, and not the one that it runs with. */
static void *poll_unmasked(void *unused)
{
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    for (sigemptyset(&signals);; compute(5 * PS_MS))
        CHECK(ppoll(NULL, 0, &(struct timespec){0, 100 * PS_MS}, &signals) == 0);
    return unused;
}

static void forbid_perf(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){PS_COUNT(code), code}) ==
              0);
}

static void obey(const char *word)
{
    pthread_t thread;
    sigset_t all;
    sigfillset(&all);
    if (strcmp(word, "--restless") == 0)
        is_restless = true;
    if (strcmp(word, "--own-signal") == 0)
        sigaction(SIGURG, &(struct sigaction){.sa_handler = on_own_signal}, NULL);
    if (strcmp(word, "--perf-kills") == 0)
        forbid_perf();
    if (strcmp(word, "--unmasking") == 0)
        CHECK(pthread_create(&thread, NULL, poll_unmasked, NULL) == 0);
    if (strcmp(word, "--blocked") == 0)
        pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (int i = 0; strcmp(word, "--crowd") == 0 && i < CROWD; i++)
        CHECK(pthread_create(&thread, NULL, idle, NULL) == 0);
}

/* The HUD gets the same as the log. */
static void print_last_for_hud(void)
{
    struct ps_profile profile, last = {0};
    while (ps_profiler_next(profiler, last.time, &profile)) {
        ps_profile_finish(&last);
        last = profile;
    }
    if (last.slices.count) {
        const struct ps_slice *slice = &last.slices.items[last.slices.count - 1];
        const struct ps_call *call = &last.calls[slice->call];
        printf("{\"type\":\"hud\",\"time_ns\":%.0f,\"begin_ns\":%.0f,\"offset\":%llu,\"path\":\"%"
               "s\"}\n",
               last.time, slice->begin, (unsigned long long)call->offset,
               last.modules[call->module].path);
    }
    ps_profile_finish(&last);
}

int main(int argc, char **argv)
{
#define NAMED(function)                                                                            \
    {                                                                                              \
#function, function                                                                        \
    }
    static const struct {
        const char *name;
        void (*function)(void);
    } stutters[] = {NAMED(update_ai),         NAMED(nap),
                    NAMED(await_worker),      NAMED(await_napper),
                    NAMED(join_newcomer),     NAMED(touch_pages),
                    NAMED(go_deep),           NAMED(run_fiber),
                    NAMED(raise_signal),      NAMED(hang),
                    NAMED(fork_and_exec),     NAMED(replace_process),
                    NAMED(close_descriptors), NAMED(run_fiber_under_guard)};
    pthread_t worker;
    sem_init(&asked, 0, 0);
    sem_init(&answered, 0, 0);
    for (int i = 1; i < argc; i++)
        obey(argv[i]);
    CHECK(pthread_create(&worker, NULL, serve, &job) == 0);

    ps_sandbox_note_start();
    profiler = ps_profiler_retain(print, NULL);
    ps_profiler_start(profiler);
    for (int i = 1; i < argc; i++) {
        for (size_t j = 0; j < PS_COUNT(stutters); j++) {
            bool is_named = strcmp(argv[i], stutters[j].name) == 0;
            for (int frame = 0; is_named && frame <= ORDINARY_FRAMES; frame++)
                run_frame(frame == ORDINARY_FRAMES ? stutters[j].function : NULL);
        }
    }
    ps_profiler_release(profiler);
    print_last_for_hud();

    sigset_t pending;
    CHECK(sigpending(&pending) == 0 && !sigismember(&pending, SIGURG) && strays == 0);
    return 0;
}
