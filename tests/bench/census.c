/*
 * A preloaded library that makes allocations and locks visible to strace, in order with the real
 * system calls: each becomes a write of a few words to descriptor -1, which fails. The stopwatch
 * layers mark in the same way where a thread enters and leaves the layer between them.
 */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void census_mark(const char *event);

/* Start-up allocates and locks so much that tracing it would take minutes. */
static _Atomic int started;

static void emit(const char *event)
{
    int saved = errno;
    if (started)
        syscall(SYS_write, -1, event, strlen(event));
    errno = saved;
}

void census_mark(const char *event)
{
    if (strcmp(event, "present") == 0)
        started = 1;
    emit(event);
}

void *malloc(size_t size)
{
    emit("allocate");
    return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    emit("allocate");
    return __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    emit("allocate");
    return __libc_realloc(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    emit("allocate");
    return __libc_memalign(alignment, size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    *memptr = aligned_alloc(alignment, size);
    return *memptr ? 0 : ENOMEM;
}

#define LOCK_FUNCTION(name, type, parameter)                                                       \
    int name(type *parameter)                                                                      \
    {                                                                                              \
        static int (*_Atomic next)(type *);                                                        \
        if (!next)                                                                                 \
            next = (int (*)(type *))dlsym(RTLD_NEXT, #name);                                       \
        char event[32];                                                                            \
        snprintf(event, sizeof(event), "lock %p", (void *)parameter);                              \
        emit(event);                                                                               \
        return next(parameter);                                                                    \
    }

LOCK_FUNCTION(pthread_mutex_lock, pthread_mutex_t, mutex)
LOCK_FUNCTION(pthread_mutex_trylock, pthread_mutex_t, mutex)
LOCK_FUNCTION(pthread_rwlock_rdlock, pthread_rwlock_t, rwlock)
LOCK_FUNCTION(pthread_rwlock_wrlock, pthread_rwlock_t, rwlock)
LOCK_FUNCTION(pthread_spin_lock, pthread_spinlock_t, lock)
