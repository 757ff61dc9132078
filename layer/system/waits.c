#include "system/waits.h"

#include "base/memory.h"
#include "base/names.h"
#include "base/sandbox.h"
#include "base/time.h"
#include "system/programs.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <linux/net.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define WAIT_FOR_PIDFD 3 /* P_PIDFD, which glibc has from 2.36 on */
#define CONTENDED 2      /* the word of glibc's locks, while somebody waits */
#define LEAST_PAGE 4096
/* A thread of Wine's reads a pipe for the server's reply, and another to sleep on any object. */
#define WINE_REPLY_SIZE 64
#define WINE_WAKE_UP_SIZE 16

static bool read_link(char *target, size_t size, const char *link)
{
    ssize_t length = PS_UNLESS_SANDBOXED(readlink(link, target, size));
    bool is_whole = length > 0 && (size_t)length < size;
    target[is_whole ? length : 0] = '\0';
    return is_whole;
}

void ps_wait_setting_init(struct ps_wait_setting *setting)
{
    const char *home = getenv("HOME");
    setting->is_wine = ps_is_under_wine();

    /* A snap's or a Flatpak's home lies below the user's. */
    const char *user = home ? strstr(home, "/home/") : NULL;
    user = user ? user + strlen("/home/") : getenv("USER");
    user = user ? user : home ? basename(home) : "";
    snprintf(setting->user, sizeof(setting->user), "%.*s", (int)strcspn(user, "/"), user);
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; word[0] && (at = strcasestr(at, word)); at++) {
        if ((at == text || !isalpha((unsigned char)at[-1])) &&
            !isalpha((unsigned char)at[strlen(word)]))
            return true;
    }
    return false;
}

void ps_wait_name_file(const struct ps_wait_setting *setting, char *path, struct ps_wait *wait)
{
    char *name = basename(path), *deleted = strstr(name, " (deleted)");
    if (deleted)
        *deleted = '\0';
    if (!has_word(name, setting->user))
        ps_copy_utf8(wait->name, sizeof(wait->name), name);
}

/* The peer's address is private. A local program's name and a port are not. */
static void name_socket(int descriptor, struct ps_wait *wait)
{
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } peer = {0};
    struct ucred owner = {0};
    socklen_t size = sizeof(peer), owner_size = sizeof(owner);
    if (PS_UNLESS_SANDBOXED(getpeername(descriptor, &peer.any, &size)) != 0)
        return;
    if (peer.any.sa_family == AF_INET || peer.any.sa_family == AF_INET6)
        snprintf(wait->name, sizeof(wait->name), "port %d",
                 ntohs(peer.any.sa_family == AF_INET ? peer.four.sin_port : peer.six.sin6_port));
    else if (PS_UNLESS_SANDBOXED(
                 getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &owner, &owner_size)) == 0 &&
             owner.pid > 0 && owner.pid != getpid())
        ps_program_name_of(owner.pid, wait->name, sizeof(wait->name));
}

static int process_of(int pidfd)
{
    char text[512];
    ps_read(text, sizeof(text), "/proc/self/fdinfo/%d", pidfd);
    return (int)fmax(ps_number_after(text, "\nPid:"), 0);
}

static struct ps_wait on_descriptor(const struct ps_wait_setting *setting, int descriptor,
                                    enum ps_access access)
{
    char link[48], target[PATH_MAX];
    struct statx facts;
    snprintf(link, sizeof(link), "/proc/self/fd/%d", descriptor);
    /* A plain fstat would ask a network's file system, which may be what hangs. */
    if (!read_link(target, sizeof(target), link) ||
        PS_UNLESS_SANDBOXED(statx(descriptor, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
                                  STATX_TYPE | STATX_INO, &facts)) != 0)
        return (struct ps_wait){0};

    struct ps_wait wait = {.kind = PS_WAIT_FILE, .access = access};
    if (strcmp(target, "anon_inode:[timerfd]") == 0)
        return (struct ps_wait){.kind = PS_WAIT_TIMER};
    if (strcmp(target, "anon_inode:[pidfd]") == 0 ||
        strncmp(target, "pidfd:", strlen("pidfd:")) == 0)
        return (struct ps_wait){.kind = PS_WAIT_CHILD, .child = process_of(descriptor)};
    if (S_ISSOCK(facts.stx_mode)) {
        wait.kind = PS_WAIT_SOCKET;
        name_socket(descriptor, &wait);
    } else if (S_ISFIFO(facts.stx_mode)) {
        wait.kind = PS_WAIT_PIPE;
        if (target[0] == '/')
            ps_wait_name_file(setting, target, &wait);
        else
            wait.pipe = facts.stx_ino;
    } else if (strncmp(target, "/dev/pts/", strlen("/dev/pts/")) == 0) {
        wait.kind = PS_WAIT_PIPE;
        strcpy(wait.name, "the terminal");
    } else if (target[0] != '/' || S_ISCHR(facts.stx_mode)) {
        return (struct ps_wait){.kind = PS_WAIT_EVENT};
    } else if (!S_ISDIR(facts.stx_mode)) {
        ps_wait_name_file(setting, target, &wait);
    }
    return wait;
}

/* An event loop listens to many things, and which of them it missed cannot be told. */
static struct ps_wait on_poll(const struct ps_wait_setting *setting, const struct ps_poll *poll)
{
    enum {
        MOST_OF_A_CHILD = 5
    }; /* its three streams, its start and its end */
    const struct ps_wait event = {.kind = PS_WAIT_EVENT};
    enum ps_access access = poll->wants_to_write ? PS_ACCESS_WRITE : PS_ACCESS_READ;
    if (poll->count == 0)
        return (struct ps_wait){.kind = PS_WAIT_TIMER};
    if (poll->count > MOST_OF_A_CHILD)
        return event;

    struct ps_wait found = on_descriptor(setting, poll->descriptors[0], access);
    for (size_t i = 1; i < poll->count; i++) {
        if (found.kind != PS_WAIT_PIPE && found.kind != PS_WAIT_CHILD)
            return event;
        struct ps_wait next = on_descriptor(setting, poll->descriptors[i], access);
        if (next.kind != PS_WAIT_PIPE && next.kind != PS_WAIT_CHILD)
            return event;
        found = next.kind == PS_WAIT_CHILD ? next : found;
    }
    return setting->is_wine && found.kind == PS_WAIT_PIPE ? event : found;
}

/* A thread, and whether it is this process's. */
static bool name_holder(uint32_t tid, struct ps_wait *wait)
{
    char name[PS_THREAD_NAME_SIZE];
    size_t length =
        tid && tid <= INT_MAX ? ps_read(name, sizeof(name), "/proc/self/task/%u/comm", tid) : 0;
    if (!length)
        return false;
    name[length - 1] = '\0';
    ps_copy_utf8(wait->name, sizeof(wait->name), name);
    wait->holder = (int)tid;
    return true;
}

/* Other locks use the same word, so the rest must look like a mutex too. */
static bool name_mutex_owner(uintptr_t address, struct ps_wait *wait)
{
    enum {
        KINDS = 0x3ff
    };
    pthread_mutex_t mutex; // NOLINT(misc-non-copyable-objects)
    return ps_peek(address, &mutex, sizeof(mutex)) && mutex.__data.__lock == CONTENDED &&
           mutex.__data.__nusers > 0 && mutex.__data.__nusers < USHRT_MAX &&
           mutex.__data.__count < USHRT_MAX && !(mutex.__data.__kind & ~KINDS) &&
           name_holder((uint32_t)mutex.__data.__owner, wait);
}

static int64_t futex_deadline(const uintptr_t *arguments, bool has_64_bit_time)
{
    int64_t deadline_ns = ps_peek_time(arguments[3], has_64_bit_time);
    if (deadline_ns <= 0 || deadline_ns == PS_NEVER)
        return 0;
    return arguments[1] & FUTEX_CLOCK_REALTIME
               ? deadline_ns - ps_read_clock(CLOCK_REALTIME) + ps_now()
               : deadline_ns;
}

static struct ps_wait on_futex(const uintptr_t *arguments, bool has_64_bit_time)
{
    int command = (int)arguments[1] & FUTEX_CMD_MASK;
    bool is_private = arguments[1] & FUTEX_PRIVATE_FLAG;
    uint32_t word = (uint32_t)arguments[2];
    struct ps_wait wait = {.kind = PS_WAIT_LOCK};

    if (command == FUTEX_LOCK_PI) {
        if (ps_peek(arguments[0], &word, sizeof(word)))
            name_holder(word & FUTEX_TID_MASK, &wait);
        return wait;
    }
    if (word == CONTENDED &&
        (name_mutex_owner(arguments[0], &wait) || (is_private && command == FUTEX_WAIT)))
        return wait;
    /* A robust mutex holds its owner's id. So does the word that is cleared when a thread ends. */
    if (!is_private && word & FUTEX_WAITERS && name_holder(word & FUTEX_TID_MASK, &wait))
        return wait;
    wait.kind = PS_WAIT_THREAD;
    if (!is_private && word > CONTENDED && name_holder(word, &wait))
        return wait;
    return (struct ps_wait){.kind = is_private ? PS_WAIT_THREAD : PS_WAIT_EVENT,
                            .deadline_ns = command == FUTEX_WAIT_BITSET
                                               ? futex_deadline(arguments, has_64_bit_time)
                                               : 0};
}

static struct ps_wait on_open(const struct ps_wait_setting *setting, uintptr_t address,
                              uintptr_t flags)
{
    struct ps_wait wait = {.kind = PS_WAIT_FILE, .access = PS_ACCESS_OPEN};
    char path[PS_PATH_SIZE];
    /* The text may end just before a page that is not mapped. */
    size_t size = sizeof(path);
    if (!ps_peek(address, path, size)) {
        size = (size_t)ps_min(LEAST_PAGE - (int64_t)(address % LEAST_PAGE), PS_PATH_SIZE);
        if (!ps_peek(address, path, size))
            return wait;
    }
    if (memchr(path, '\0', size) && !(flags & O_DIRECTORY))
        ps_wait_name_file(setting, path, &wait);
    return wait;
}

static struct ps_wait on_file_lock(const struct ps_wait_setting *setting, int descriptor)
{
    struct ps_wait wait = on_descriptor(setting, descriptor, PS_ACCESS_UNKNOWN);
    wait.kind = PS_WAIT_LOCK;
    return wait;
}

static struct ps_wait on_read(const struct ps_wait_setting *setting, const uintptr_t *arguments)
{
    struct ps_wait wait = on_descriptor(setting, (int)arguments[0], PS_ACCESS_READ);
    if (!setting->is_wine || wait.kind != PS_WAIT_PIPE)
        return wait;
    if (arguments[2] == WINE_WAKE_UP_SIZE)
        return (struct ps_wait){.kind = PS_WAIT_EVENT};
    if (arguments[2] == WINE_REPLY_SIZE)
        strcpy(wait.name, PS_WINE_SERVER);
    return wait;
}

static struct ps_wait on_child(int pid)
{
    return (struct ps_wait){.kind = PS_WAIT_CHILD, .child = pid > 0 ? pid : 0};
}

/* The calls that only some architectures have. */
static struct ps_wait on_other_call(const struct ps_wait_setting *setting,
                                    const struct ps_syscall *call)
{
    const uintptr_t *arguments = call->arguments;
    switch (call->number) {
#ifdef SYS_open
    case SYS_open:
        return on_open(setting, arguments[0], arguments[1]);
    case SYS_vfork:
        return on_child(0);
#endif
#ifdef SYS_futex_waitv
    case SYS_futex_waitv:
        return (struct ps_wait){.kind = PS_WAIT_EVENT};
#endif
#ifdef SYS_futex_time64
    case SYS_futex_time64:
        return on_futex(arguments, true);
    case SYS_clock_nanosleep_time64:
        return (struct ps_wait){.kind = PS_WAIT_TIMER};
#endif
#ifdef SYS_fcntl64
    case SYS_fcntl64:
        return on_file_lock(setting, (int)arguments[0]);
#endif
#ifdef SYS_socketcall
    case SYS_waitpid:
        return on_child((int)arguments[0]);
    case SYS_socketcall: {
        int descriptor = -1;
        bool sends =
            arguments[0] == SYS_SEND || arguments[0] == SYS_SENDTO || arguments[0] == SYS_SENDMSG;
        ps_peek(arguments[1], &descriptor, sizeof(descriptor));
        return on_descriptor(setting, descriptor,
                             arguments[0] == SYS_CONNECT ? PS_ACCESS_OPEN
                             : sends                     ? PS_ACCESS_WRITE
                                                         : PS_ACCESS_READ);
    }
#else
    case SYS_accept:
        return on_descriptor(setting, (int)arguments[0], PS_ACCESS_READ);
#endif
    default:
        return (struct ps_wait){0};
    }
}

struct ps_wait ps_wait_of(const struct ps_wait_setting *setting, const struct ps_syscall *call)
{
    const uintptr_t *arguments = call->arguments;
    int first = (int)arguments[0], second = (int)arguments[1];
    struct ps_poll poll;
    if (ps_syscall_poll(call, &poll))
        return on_poll(setting, &poll);

    switch (call->number) {
    case PS_NO_SYSCALL:
        return (struct ps_wait){.kind = PS_WAIT_FILE, .access = PS_ACCESS_FAULT};
    case SYS_futex:
        return on_futex(arguments, sizeof(long) == sizeof(int64_t));
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
        return (struct ps_wait){.kind = PS_WAIT_TIMER};
    case SYS_read:
        return on_read(setting, arguments);
    case SYS_pread64:
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_readahead:
    case SYS_getdents64:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_accept4:
        return on_descriptor(setting, first, PS_ACCESS_READ);
    case SYS_write:
    case SYS_pwrite64:
    case SYS_writev:
    case SYS_pwritev:
    case SYS_pwritev2:
    case SYS_fallocate:
    case SYS_ftruncate:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
        return on_descriptor(setting, first, PS_ACCESS_WRITE);
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_sync_file_range:
        return on_descriptor(setting, first, PS_ACCESS_SYNC);
    case SYS_sync:
    case SYS_syncfs:
    case SYS_msync:
        return (struct ps_wait){.kind = PS_WAIT_FILE, .access = PS_ACCESS_SYNC};
    case SYS_connect:
        return on_descriptor(setting, first, PS_ACCESS_OPEN);
    case SYS_openat:
        return on_open(setting, arguments[1], arguments[2]);
    case SYS_flock:
    case SYS_fcntl:
        return on_file_lock(setting, first);
    case SYS_wait4:
        return on_child(first);
    case SYS_waitid:
        return on_child(first == P_PID ? second : first == WAIT_FOR_PIDFD ? process_of(second) : 0);
    case SYS_ioctl:
        return (struct ps_wait){.kind = PS_WAIT_EVENT};
    default:
        return on_other_call(setting, call);
    }
}

void ps_wait_name_peer(struct ps_wait *wait)
{
    if (!wait->name[0] && (wait->kind == PS_WAIT_CHILD || wait->pipe))
        ps_name_child(wait->child, wait->pipe, wait->name, sizeof(wait->name));
}

bool ps_wait_is_blind(const struct ps_wait *wait)
{
    return ps_is_blind_wait(wait->kind, wait->name[0] || wait->holder);
}
