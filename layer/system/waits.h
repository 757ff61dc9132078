/* What a sleeping thread waits for, told from its system call. The sampler's thread only. */
#ifndef PS_SYSTEM_WAITS_H
#define PS_SYSTEM_WAITS_H

#include "system/syscalls.h"

#include <presentscope/samples.h>

#define PS_WINE_SERVER "wineserver"

struct ps_wait {
    enum ps_wait_kind kind;
    enum ps_access access;
    char name[PS_WAIT_NAME_SIZE];
    int holder;          /* the thread that it joins, or that holds the lock; or 0 */
    int64_t deadline_ns; /* of a wait for a thread, which was a timer if it ends then; or 0 */

    /* For ps_wait_name_peer. */
    int child; /* its id, or 0 for any */
    uint64_t pipe;
};

/* What is the same for all of a process's waits. */
struct ps_wait_setting {
    bool is_wine;
    char user[PS_WAIT_NAME_SIZE]; /* a file that is named after the user stays nameless */
};

/* It reads the environment. */
void ps_wait_setting_init(struct ps_wait_setting *setting);

struct ps_wait ps_wait_of(const struct ps_wait_setting *setting, const struct ps_syscall *call);

/* Names the child that it awaits, or that has the pipe's other end. It may take a millisecond. */
void ps_wait_name_peer(struct ps_wait *wait);

/* Logs get published, so its folders stay out. It changes the path. */
void ps_wait_name_file(const struct ps_wait_setting *setting, char *path, struct ps_wait *wait);

/* Whether something else must be behind it, and the wait does not say what. */
bool ps_wait_is_blind(const struct ps_wait *wait);

/* Where in the program a thread sleeps. Never 0. */
static inline uintptr_t ps_site_of(const struct ps_syscall *call)
{
    return (call->stack * 31 + call->counter) | 1;
}

#endif
