/*
 * Preloaded, this makes libc fail the layer, and nobody else.
 *
 *   FAULT_ALLOCATION=N   the Nth allocation or thread fails, and says so on stdout
 *   FAULT_FULL_AFTER=N   the disk is full after N bytes
 *   FAULT_FREE_KIB=N     a disk of 100 GiB has so much free, less what the layer writes
 *   FAULT_COMMAND_FREE_KIB=N  the same, but only the program itself is told so
 *   FAULT_STALL=MS       the second write takes this long
 *   FAULT_SLOW_FILES=MS  every open and every write to a file on a disk takes this long
 *   FAULT_READ_ONLY=1    no file can be created, even by root
 *   FAULT_NO_DESCRIPTOR=N  the first N attempts to create a file get EMFILE
 *   FAULT_SIGNAL=N       the main thread gets SIGALRM as it takes its Nth lock
 *
 * The last two say so on stdout as well.
 */
#include "options.h"
#include "preload.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define FAULT(name) fault(name, __builtin_return_address(0))

static atomic_bool started;

/* A sanitizer allocates before the dynamic linker can say who is calling. */
__attribute__((constructor)) static void start(void)
{
    started = true;
}

static long fault(const char *name, void *caller)
{
    const char *library = started ? library_at(caller) : "";
    bool layer =
        started && (strstr(library, "/libVkLayer_presentscope") || strstr(library, "/libcjson"));
    const char *value = layer ? getenv(name) : NULL;
    return value ? strtol(value, NULL, 10) : 0;
}

static void announce(void)
{
    static const char line[] = "{\"type\":\"fault\"}\n";
    REAL(write)(STDOUT_FILENO, line, strlen(line));
}

static void stall_for(long ms)
{
    struct timespec duration = to_timespec(from_ms(ms));
    if (ms)
        nanosleep(&duration, NULL);
}

static bool allocation_fails(long doomed)
{
    static atomic_long allocations;
    if (!doomed || ++allocations != doomed)
        return false;
    announce();
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return allocation_fails(FAULT("FAULT_ALLOCATION")) ? NULL : REAL(malloc)(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return allocation_fails(FAULT("FAULT_ALLOCATION")) ? NULL : REAL(calloc)(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return allocation_fails(FAULT("FAULT_ALLOCATION")) ? NULL : REAL(realloc)(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return allocation_fails(FAULT("FAULT_ALLOCATION")) ? NULL
                                                       : REAL(aligned_alloc)(alignment, size);
}

char *strdup(const char *s)
{
    return allocation_fails(FAULT("FAULT_ALLOCATION")) ? NULL : REAL(strdup)(s);
}

int pthread_create(pthread_t *newthread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                   void *arg)
{
    if (allocation_fails(FAULT("FAULT_ALLOCATION")))
        return EAGAIN;
    return REAL(pthread_create)(newthread, attr, start_routine, arg);
}

/* Virtual time, which is preloaded first, keeps the layer's locks from coming here. */
int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    static long locks;
    int result = REAL(pthread_mutex_lock)(mutex);
    long doomed = FAULT("FAULT_SIGNAL");
    if (doomed && gettid() == getpid() && ++locks == doomed) {
        announce();
        raise(SIGALRM);
    }
    return result;
}

int open64(const char *file, int oflag, ...)
{
    static atomic_long creations;
    va_list arguments;
    va_start(arguments, oflag);
    mode_t mode = oflag & (O_CREAT | O_TMPFILE) ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (oflag & O_CREAT && FAULT("FAULT_READ_ONLY")) {
        errno = EROFS;
        return -1;
    }
    if (oflag & O_CREAT && creations < FAULT("FAULT_NO_DESCRIPTOR")) {
        creations++;
        announce();
        errno = EMFILE;
        return -1;
    }
    if (strncmp(file, "/proc/", 6) != 0)
        stall_for(FAULT("FAULT_SLOW_FILES"));
    return REAL(open64)(file, oflag, mode);
}

int fstatvfs64(int fildes, struct statvfs64 *buf)
{
    const char *for_command = getenv("FAULT_COMMAND_FREE_KIB");
    long free_kib = for_command && !library_at(__builtin_return_address(0))[0]
                        ? strtol(for_command, NULL, 10)
                        : FAULT("FAULT_FREE_KIB");
    if (!free_kib)
        return REAL(fstatvfs64)(fildes, buf);
    free_kib -= (long)(lseek(fildes, 0, SEEK_END) / 1024);
    *buf = (struct statvfs64){.f_frsize = 1024, .f_blocks = 100 << 20, .f_bavail = free_kib};
    return 0;
}

ssize_t write(int fd, const void *buf, size_t n)
{
    static atomic_long writes, bytes;
    long stall = FAULT("FAULT_STALL"), capacity = FAULT("FAULT_FULL_AFTER");
    if (fd > STDERR_FILENO && stall && ++writes == 2)
        stall_for(stall);
    if (fd > STDERR_FILENO)
        stall_for(FAULT("FAULT_SLOW_FILES"));
    if (fd > STDERR_FILENO && capacity) {
        if (bytes == capacity) {
            errno = ENOSPC;
            return -1;
        }
        n = (long)n < capacity - bytes ? n : (size_t)(capacity - bytes);
        bytes += n;
    }
    return REAL(write)(fd, buf, n);
}
