/*
 * The system call in which one of this process's threads sleeps, as /proc shows it. The thread is
 * neither stopped nor signalled. A process that is not dumpable may not read this. Any thread.
 */
#ifndef PS_SYSTEM_SYSCALLS_H
#define PS_SYSTEM_SYSCALLS_H

#include "system/files.h"

#include <stdint.h>

#define PS_SYSCALL_PATH "/proc/self/task/%d/syscall"
#define PS_NO_SYSCALL (-1)

struct ps_syscall {
    bool is_running; /* or ready to; the rest is then 0 */
    long number;     /* PS_NO_SYSCALL if it sleeps outside one, as on a page fault */
    uintptr_t arguments[6], stack, counter;
};

/* These return false if the thread has ended or cannot be read. */
bool ps_syscall_read(int tid, struct ps_syscall *call);
bool ps_syscall_reread(struct ps_kept_file *file, struct ps_syscall *call);

bool ps_syscall_equals(const struct ps_syscall *a, const struct ps_syscall *b);

/* Ask after reading what its arguments point to, which is torn unless the thread is still there. */
bool ps_syscall_lasts(int tid, const struct ps_syscall *call);

/* Copies the process's own memory, and returns false unless all of it is mapped. */
bool ps_peek(uintptr_t address, void *bytes, size_t size);

#define PS_MOST_POLLED 16

/* A wait in any form of poll, select or epoll_wait. */
struct ps_poll {
    size_t count; /* which may be more than are listed */
    int descriptors[PS_MOST_POLLED];
    bool wants_to_write;
    int64_t timeout_ns; /* PS_NEVER without one */
};

/* Returns false for any other call, or if its descriptors cannot be read. */
bool ps_syscall_poll(const struct ps_syscall *call, struct ps_poll *poll);

/* Reads a call's struct timespec: PS_NEVER for NULL, -1 if it cannot be read. */
int64_t ps_peek_time(uintptr_t address, bool is_64_bits);

#endif
