#include "base/say.h"

#include "base/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static atomic_int verbosity = PS_WARN;
static atomic_bool ran_out_of_memory;
static struct ps_identity stderr_at_load;

void ps_set_verbosity(enum ps_verbosity level)
{
    atomic_store(&verbosity, level);
}

bool ps_is_said(enum ps_verbosity level)
{
    return atomic_load(&verbosity) >= (int)level;
}

/*
 * In an app that was started with stderr closed, descriptor 2 is whatever it opened first, such as
 * its connection to the compositor. A real stderr has survived an exec, and is a socket only as one
 * of a pair or as systemd's journal.
 */
static bool is_real_stderr(void)
{
    int flags = fcntl(STDERR_FILENO, F_GETFD);
    if (flags < 0 || flags & FD_CLOEXEC)
        return false;

    struct sockaddr_un peer = {0};
    socklen_t size = sizeof(peer) - 1;
    if (getpeername(STDERR_FILENO, (struct sockaddr *)&peer, &size) != 0)
        return errno == ENOTSOCK;
    return peer.sun_family == AF_UNIX &&
           (size == sizeof(peer.sun_family) || strstr(peer.sun_path, "/systemd/journal"));
}

/* Whatever takes descriptor 2 later may be one of the app's files, however it was opened. */
__attribute__((constructor)) static void note_stderr(void)
{
    if (is_real_stderr())
        stderr_at_load = ps_identify(STDERR_FILENO);
}

/* A full pipe would stall the app for a message of ours, and a broken one would kill it. */
static void write_harmlessly(const char *line, size_t length)
{
    struct pollfd stream = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (!ps_is_still(STDERR_FILENO, stderr_at_load) || poll(&stream, 1, 0) != 1)
        return;

    sigset_t pipe, before;
    sigemptyset(&pipe);
    sigaddset(&pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe, &before);
    if (write(STDERR_FILENO, line, length) < 0 && errno == EPIPE)
        sigtimedwait(&pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void ps_say(enum ps_verbosity level, const char *format, ...)
{
    if (!ps_is_said(level))
        return;

    char line[1024] = "presentscope: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof(line) - length, format, arguments);
    va_end(arguments);

    for (; line[length]; length++) {
        if ((unsigned char)line[length] < ' ' || line[length] == '\x7f')
            line[length] = '?';
    }
    line[length] = '\n';
    write_harmlessly(line, length + 1);
}

void ps_warn_out_of_memory(void)
{
    if (!atomic_exchange(&ran_out_of_memory, true))
        ps_say(PS_WARN, "out of memory: some measurements will be missing");
}

bool ps_ran_out_of_memory(void)
{
    return atomic_load(&ran_out_of_memory);
}

void ps_report_bug(const char *condition, const char *function)
{
    PS_WARN_ONCE("internal error: %s is false in %s; please report this", condition, function);
}
