#include "stacks/timer.h"

#include "base/memory.h"
#include "base/sandbox.h"
#include "base/time.h"
#include "stacks/x86.h"
#include "system/syscalls.h"

#include <presentscope/stack_methods.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#define SLOTS 16
#define LEAST_PAGE 4096
#define DEEPEST_KNOWN (512 << 10)
#define MAIN_STACK_SIZE (8 << 20) /* the kernel maps nothing else so near to it */

struct slot {
    int64_t time_ns, periods;
    struct ps_registers registers;
    struct ps_second_stack second;
    size_t size;
    uintptr_t stack[PS_MOST_STACK_BYTES / PS_WORD];
};

/* A signal may be on its way after its timer is gone, so none of these is ever freed. */
struct ps_timer {
    /* The signal's value while it is open. The handler swaps it for BUSY while it has the rest. */
    atomic_int ticket;
    int tid;
    uintptr_t stack_low, stack_high;
    atomic_uint written, read;
    struct slot *slots;

    /* Not the handler's. */
    int id;
    int pid; /* of the process in which it is open, or 0 */
};

#define BUSY (-1)

static struct ps_timer timers[PS_MOST_TIMERS];
static atomic_bool is_under_wine;

static struct ps_registers registers_of(const ucontext_t *context)
{
    struct ps_registers registers = {0};
#if defined(__x86_64__)
    static const int places[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                 REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                 REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
#elif defined(__i386__)
    static const int places[] = {REG_EAX, REG_ECX, REG_EDX, REG_EBX, REG_ESP,
                                 REG_EBP, REG_ESI, REG_EDI, REG_EIP};
#endif
#if defined(__x86_64__) || defined(__i386__)
    for (unsigned number = 0; number < PS_COUNT(places); number++)
        ps_set_register(&registers, number, (uintptr_t)context->uc_mcontext.gregs[places[number]]);
#endif
    (void)context;
    return registers;
}

/* While a 64-bit Wine runs 32-bit code, errno is not to be found. */
static long read_own_memory(long tid, const struct iovec *to, const struct iovec *from)
{
#ifdef __x86_64__
    long result = SYS_process_vm_readv;
    __asm__ volatile("mov %4, %%r10; mov $1, %%r8d; xor %%r9d, %%r9d; syscall"
                     : "+a"(result)
                     : "D"(tid), "S"(to), "d"(1L), "r"(from)
                     : "rcx", "r8", "r9", "r10", "r11", "memory");
#else
    int error = errno;
    long result = process_vm_readv((pid_t)tid, to, 1, from, 1, 0);
    errno = error;
#endif
    return result;
}

static size_t copy_safely(int tid, uintptr_t address, struct slot *slot, size_t offset)
{
    struct iovec to = {(char *)slot->stack + offset, sizeof(slot->stack) - offset};
    struct iovec from = {(void *)address, to.iov_len};
    return offset + (size_t)ps_max(read_own_memory(tid, &to, &from), 0);
}

/* A Windows program adds no seccomp filter. Its thread has two stacks, of unknown extent. */
static size_t copy_wine_stacks(int tid, uintptr_t sp, struct slot *slot)
{
    size_t size = copy_safely(tid, sp, slot, 0);
    slot->second = ps_find_windows_stack(
        &(struct ps_stack){.copy = (unsigned char *)slot->stack, .start = sp, .size = size});
    return slot->second.offset ? copy_safely(tid, slot->second.start, slot, slot->second.offset)
                               : size;
}

/*
 * The thread may have gained a seccomp filter, so it makes no system call, and of a fiber's stack,
 * whose end is unknown, it copies one page.
 */
__attribute__((no_sanitize("address", "thread"))) static size_t
copy_stack(const struct ps_timer *timer, uintptr_t sp, struct slot *slot)
{
    bool is_own = sp >= timer->stack_low && sp < timer->stack_high;
    /* An empty stack may point just past its last page. */
    size_t count =
        sp % PS_WORD ? 0 : (is_own ? timer->stack_high - sp : -sp % LEAST_PAGE) / PS_WORD;
    count = count < PS_COUNT(slot->stack) ? count : PS_COUNT(slot->stack);
    for (size_t i = 0; i < count; i++)
        slot->stack[i] = ((const volatile uintptr_t *)sp)[i];
    return count * PS_WORD;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    int ticket = info->si_code == SI_TIMER ? info->si_value.sival_int : 0;
    struct ps_timer *timer = &timers[(unsigned)ticket % PS_MOST_TIMERS];
    if (ticket <= 0 || !atomic_compare_exchange_strong(&timer->ticket, &(int){ticket}, BUSY))
        return;
    unsigned written = atomic_load(&timer->written);
    if (written - atomic_load(&timer->read) < SLOTS) {
        struct slot *slot = &timer->slots[written % SLOTS];
        slot->time_ns = ps_now();
        slot->periods = 1 + (int64_t)info->si_overrun;
        slot->registers = registers_of(context);
        uintptr_t sp = slot->registers.values[PS_SP];
        slot->second = (struct ps_second_stack){0};
        slot->size = atomic_load(&is_under_wine) ? copy_wine_stacks(timer->tid, sp, slot)
                                                 : copy_stack(timer, sp, slot);
        atomic_store(&timer->written, written + 1);
    }
    atomic_store(&timer->ticket, ticket);
}

bool ps_timer_has_signal(void)
{
    struct sigaction action;
    return sigaction(PS_TIMER_SIGNAL, NULL, &action) == 0 && action.sa_sigaction == on_signal;
}

bool ps_timer_take_signal(bool is_wine)
{
    struct sigaction before;
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    sigdelset(&action.sa_mask, SIGSYS);
    char from = 0, to;
    atomic_store(&is_under_wine, is_wine && read_own_memory(gettid(), &(struct iovec){&to, 1},
                                                            &(struct iovec){&from, 1}) == 1);
    if (sigaction(PS_TIMER_SIGNAL, NULL, &before) == 0 && before.sa_handler == SIG_DFL &&
        sigaction(PS_TIMER_SIGNAL, &action, &before) == 0 && before.sa_handler != SIG_DFL)
        sigaction(PS_TIMER_SIGNAL, &before, NULL);
    return ps_timer_has_signal();
}

/* During these calls, /proc does not show the mask that the thread runs with. */
static bool has_other_mask(int tid)
{
    static const struct {
        long number;
        int mask_at;
    } calls[] = {
        {SYS_ppoll, 3},         {SYS_pselect6, 5},        {SYS_epoll_pwait, 4},
        {SYS_rt_sigsuspend, 0}, {SYS_rt_sigtimedwait, 0},
#ifdef SYS_epoll_pwait2
        {SYS_epoll_pwait2, 4},
#endif
#ifdef SYS_ppoll_time64
        {SYS_ppoll_time64, 3},  {SYS_pselect6_time64, 5}, {SYS_rt_sigtimedwait_time64, 0},
#endif
    };
    struct ps_syscall call;
    for (size_t i = ps_syscall_read(tid, &call) && !call.is_running ? PS_COUNT(calls) : 0;
         i-- > 0;) {
        if (call.number == calls[i].number)
            return call.arguments[calls[i].mask_at] != 0;
    }
    return false;
}

bool ps_timer_is_blocked_by(int tid)
{
    char status[4096];
    if (has_other_mask(tid))
        return true;
    ps_read(status, sizeof(status), "/proc/self/task/%d/status", tid);
    const char *mask = strstr(status, "\nSigBlk:");
    return !mask || strtoull(strchr(mask, ':') + 1, NULL, 16) >> (PS_TIMER_SIGNAL - 1) & 1 ||
           has_other_mask(tid);
}

/* From glibc 2.42 on, the guard below a stack is no mapping of its own, and only cannot be read. */
static uintptr_t find_bottom(uintptr_t top)
{
    struct ps_kept_file memory = ps_keep_open("/proc/thread-self/mem");
    uintptr_t start = ps_mapping_start(top), bottom = top - top % LEAST_PAGE;
    for (char byte; ps_is_kept(&memory) && start && bottom > start &&
                    top - bottom < DEEPEST_KNOWN &&
                    pread(memory.descriptor, &byte, 1, (off_t)(bottom - LEAST_PAGE)) == 1;)
        bottom -= LEAST_PAGE;
    ps_let_go(&memory);
    return bottom;
}

/* The C library keeps a thread's list of robust locks just above its stack. */
static void find_stack(struct ps_timer *timer)
{
    size_t size;
    timer->stack_low = timer->stack_high = 0;
    if (atomic_load(&is_under_wine))
        return;
    if (timer->tid == getpid()) {
        timer->stack_high = getauxval(AT_RANDOM);
        timer->stack_low = timer->stack_high - MAIN_STACK_SIZE;
    } else if (PS_UNLESS_SANDBOXED(
                   syscall(SYS_get_robust_list, timer->tid, &timer->stack_high, &size)) == 0) {
        timer->stack_low = find_bottom(timer->stack_high);
    }
}

/* It fails while a handler still has the timer. */
static bool take_back(struct ps_timer *timer)
{
    int ticket = atomic_load(&timer->ticket);
    return ticket != BUSY && atomic_compare_exchange_strong(&timer->ticket, &ticket, 0);
}

struct ps_timer *ps_timer_open(int tid)
{
    static unsigned serial;
    /* A fork inherits the table, and none of the timers. */
    int pid = getpid();
    struct ps_timer *timer = timers;
    while (timer < timers + PS_MOST_TIMERS && (timer->pid == pid || !take_back(timer)))
        timer++;
    if (timer == timers + PS_MOST_TIMERS || ps_timer_is_blocked_by(tid) ||
        !(timer->slots || (timer->slots = malloc(SLOTS * sizeof(*timer->slots)))))
        return NULL;
    timer->tid = tid;
    find_stack(timer);
    atomic_store(&timer->read, atomic_load(&timer->written));

    int ticket = (int)(1 + serial++ % (1 << 20)) * PS_MOST_TIMERS + (int)(timer - timers);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = PS_TIMER_SIGNAL,
                             .sigev_value.sival_int = ticket,
                             ._sigev_un._tid = tid};
    /* Before glibc 2.34, the functions are in a library of their own. */
    if (PS_UNLESS_SANDBOXED(syscall(SYS_timer_create, ps_thread_clock(tid), &event, &timer->id)) !=
        0)
        return NULL;
    timer->pid = pid;
    atomic_store(&timer->ticket, ticket);
    const long schedule[] = {0, PS_SAMPLE_PERIOD_NS, 0, PS_SAMPLE_PERIOD_NS};
    syscall(SYS_timer_settime, timer->id, 0, schedule, NULL);
    return timer;
}

void ps_timer_drain(struct ps_timer *timer, struct ps_stack_copies *copies)
{
    for (unsigned read = atomic_load(&timer->read); read != atomic_load(&timer->written);
         atomic_store(&timer->read, ++read)) {
        const struct slot *slot = &timer->slots[read % SLOTS];
        struct ps_stack_copy *copy = ps_copies_add(copies, slot->size);
        if (!copy)
            continue;
        copy->time_ns = slot->time_ns;
        copy->duration_ns = slot->periods * PS_SAMPLE_PERIOD_NS;
        copy->tid = timer->tid;
        copy->registers = slot->registers;
        copy->second = slot->second;
        memcpy(copy->stack, slot->stack, slot->size);
    }
}

/* Under a new filter the timer has to run on, and its signals are ignored. */
void ps_timer_close(struct ps_timer *timer)
{
    if (!ps_is_sandboxed())
        syscall(SYS_timer_delete, timer->id);
    take_back(timer);
    timer->pid = 0;
}
