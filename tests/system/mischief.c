/*
 * Preloaded. With HIDE_SCHEDSTAT, the kernel seems to lack those files. With STEAL_DESCRIPTORS, the
 * app puts that file in place of each that it finds open, after a while, and checks them at exit.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_DESCRIPTORS 64
#define STEAL_AT 2 /* reads of the pressure on memory: at the start, and for the first tally */

static atomic_int reads;
static _Atomic unsigned long long stolen;

static void steal(const char *own)
{
    int file = openat(AT_FDCWD, own, O_RDONLY | O_CLOEXEC);
    for (int number = 0; number < MOST_DESCRIPTORS; number++) {
        char link[64], target[128] = "";
        snprintf(link, sizeof(link), "/proc/self/fd/%d", number);
        if (readlink(link, target, sizeof(target) - 1) > 0 && strstr(target, "schedstat") &&
            dup2(file, number) == number)
            stolen |= 1ULL << number;
    }
}

int open64(const char *file, int oflag, ...)
{
    va_list arguments;
    va_start(arguments, oflag);
    int mode = va_arg(arguments, int);
    va_end(arguments);

    const char *own = getenv("STEAL_DESCRIPTORS");
    if (own && strcmp(file, "/proc/pressure/memory") == 0 && ++reads == STEAL_AT)
        steal(own);
    if (getenv("HIDE_SCHEDSTAT") && strstr(file, "schedstat")) {
        errno = ENOENT;
        return -1;
    }
    return openat(AT_FDCWD, file, oflag, mode);
}

__attribute__((destructor)) static void check_stolen(void)
{
    if (getenv("STEAL_DESCRIPTORS") && !stolen)
        abort();
    for (int number = 0; number < MOST_DESCRIPTORS; number++) {
        if (stolen >> number & 1 && fcntl(number, F_GETFD) != 0)
            abort();
    }
}
