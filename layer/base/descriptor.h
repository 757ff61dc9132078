/* Descriptors of our own in a process that is not ours. Any thread. */
#ifndef PS_BASE_DESCRIPTOR_H
#define PS_BASE_DESCRIPTOR_H

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/*
 * If the app has closed a standard stream, what it prints there must not reach a file of ours.
 * Takes the descriptor over, and passes -1 and its errno on.
 */
static inline int ps_above_standard_streams(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), error = errno;
    close(descriptor);
    errno = error;
    return moved;
}

#endif
