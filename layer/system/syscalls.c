#include "system/syscalls.h"

#include "base/memory.h"
#include "base/time.h"

#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LINE_SIZE 256
#define LONGEST_TIME_S (INT64_C(1) << 32)

/* "running", or the number, six arguments unless it is negative, and the two registers. */
static bool parse(char *line, struct ps_syscall *call)
{
    char *rest;
    *call = (struct ps_syscall){.is_running = line[0] == 'r', .number = strtol(line, &rest, 10)};
    if (rest == line)
        return call->is_running;
    for (size_t i = 0; call->number >= 0 && i < PS_COUNT(call->arguments); i++)
        call->arguments[i] = (uintptr_t)strtoull(rest, &rest, 16);
    call->stack = (uintptr_t)strtoull(rest, &rest, 16);
    call->counter = (uintptr_t)strtoull(rest, &rest, 16);
    /* A thread that is ending has no stack. */
    return call->stack != 0;
}

bool ps_syscall_read(int tid, struct ps_syscall *call)
{
    char line[LINE_SIZE];
    ps_read(line, sizeof(line), PS_SYSCALL_PATH, tid);
    return parse(line, call);
}

bool ps_syscall_reread(struct ps_kept_file *file, struct ps_syscall *call)
{
    char line[LINE_SIZE];
    ps_reread(file, line, sizeof(line));
    return parse(line, call);
}

bool ps_syscall_equals(const struct ps_syscall *a, const struct ps_syscall *b)
{
    return a->number == b->number && a->stack == b->stack && a->counter == b->counter &&
           memcmp(a->arguments, b->arguments, sizeof(a->arguments)) == 0;
}

bool ps_syscall_lasts(int tid, const struct ps_syscall *call)
{
    struct ps_syscall now;
    return ps_syscall_read(tid, &now) && ps_syscall_equals(&now, call);
}

/* Some seccomp filters kill for process_vm_readv. The file is not kept, lest a fork inherit it. */
bool ps_peek(uintptr_t address, void *bytes, size_t size)
{
    struct ps_kept_file memory = ps_keep_open("/proc/self/mem");
    bool is_whole = ps_is_kept(&memory) &&
                    pread64(memory.descriptor, bytes, size, (off64_t)address) == (ssize_t)size;
    ps_let_go(&memory);
    return is_whole;
}

static int64_t peek_time_in(int64_t unit_ns, uintptr_t address, bool is_64_bits)
{
    int64_t wide[2];
    int32_t narrow[2];
    if (!address)
        return PS_NEVER;
    if (is_64_bits ? !ps_peek(address, wide, sizeof(wide))
                   : !ps_peek(address, narrow, sizeof(narrow)))
        return -1;
    int64_t seconds = is_64_bits ? wide[0] : narrow[0];
    /* In a 32-bit process, the upper half of the second field is padding. */
    int64_t rest = is_64_bits ? (int32_t)wide[1] : narrow[1];
    if (seconds < 0 || rest < 0)
        return -1;
    return seconds < LONGEST_TIME_S ? seconds * PS_SECOND + rest * unit_ns : PS_NEVER;
}

int64_t ps_peek_time(uintptr_t address, bool is_64_bits)
{
    return peek_time_in(1, address, is_64_bits);
}

static void add_polled(struct ps_poll *poll, int descriptor, bool wants_to_write)
{
    if (poll->count < PS_MOST_POLLED)
        poll->descriptors[poll->count] = descriptor;
    poll->count++;
    poll->wants_to_write |= wants_to_write;
}

static bool list_poll(const uintptr_t *arguments, struct ps_poll *poll)
{
    struct pollfd items[4 * PS_MOST_POLLED];
    size_t total = (unsigned)arguments[1],
           count = total < PS_COUNT(items) ? total : PS_COUNT(items);
    if (count && !ps_peek(arguments[0], items, count * sizeof(*items)))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (items[i].fd >= 0)
            add_polled(poll, items[i].fd, items[i].events & POLLOUT);
    }
    return count == total;
}

static bool list_select(const uintptr_t *arguments, struct ps_poll *poll)
{
    enum {
        BITS = CHAR_BIT * sizeof(long)
    };
    unsigned long sets[2][FD_SETSIZE / BITS] = {{0}};
    size_t count = (unsigned)arguments[0], size = (count + BITS - 1) / BITS * sizeof(long);
    if (count > FD_SETSIZE)
        return false;
    for (size_t set = 0; set < 2; set++) {
        if (size && arguments[1 + set] && !ps_peek(arguments[1 + set], sets[set], size))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        if ((sets[0][i / BITS] | sets[1][i / BITS]) >> i % BITS & 1)
            add_polled(poll, (int)i, sets[1][i / BITS] >> i % BITS & 1);
    }
    return true;
}

static bool list_epoll(const uintptr_t *arguments, struct ps_poll *poll)
{
    char text[4096];
    if (!ps_read(text, sizeof(text), "/proc/self/fdinfo/%d", (int)arguments[0]))
        return false;
    for (char *line = text; (line = strstr(line, "\ntfd:"));) {
        int descriptor = (int)strtol(line + strlen("\ntfd:"), &line, 10);
        const char *events = strchr(line, ':');
        add_polled(poll, descriptor, events && strtoul(events + 1, NULL, 16) & EPOLLOUT);
    }
    return true;
}

enum timeout_form {
    MILLISECONDS,
    TIMEVAL,
    TIMESPEC,
    TIMESPEC_64
};

static const struct polling_call {
    long number;
    bool (*list)(const uintptr_t *arguments, struct ps_poll *poll);
    int timeout_at;
    enum timeout_form form;
} polling_calls[] = {
    {SYS_ppoll, list_poll, 2, TIMESPEC},
    {SYS_pselect6, list_select, 4, TIMESPEC},
    {SYS_epoll_pwait, list_epoll, 3, MILLISECONDS},
#ifdef SYS_epoll_pwait2
    {SYS_epoll_pwait2, list_epoll, 3, TIMESPEC_64},
#endif
#ifdef SYS_poll
    {SYS_poll, list_poll, 2, MILLISECONDS},
    {SYS_epoll_wait, list_epoll, 3, MILLISECONDS},
#endif
#ifdef SYS__newselect
    {SYS__newselect, list_select, 4, TIMEVAL},
#elif defined(SYS_select)
    {SYS_select, list_select, 4, TIMEVAL},
#endif
#ifdef SYS_ppoll_time64
    {SYS_ppoll_time64, list_poll, 2, TIMESPEC_64},
    {SYS_pselect6_time64, list_select, 4, TIMESPEC_64},
#endif
};

static int64_t timeout_of(uintptr_t argument, enum timeout_form form)
{
    if (form == MILLISECONDS)
        return (int)argument < 0 ? PS_NEVER : (int)argument * PS_MS;
    return peek_time_in(form == TIMEVAL ? PS_US : 1, argument,
                        form == TIMESPEC_64 || sizeof(long) == 8);
}

bool ps_syscall_poll(const struct ps_syscall *call, struct ps_poll *poll)
{
    for (size_t i = 0; !call->is_running && i < PS_COUNT(polling_calls); i++) {
        const struct polling_call *known = &polling_calls[i];
        if (known->number != call->number)
            continue;
        *poll = (struct ps_poll){.timeout_ns =
                                     timeout_of(call->arguments[known->timeout_at], known->form)};
        return poll->timeout_ns >= 0 && known->list(call->arguments, poll);
    }
    return false;
}
