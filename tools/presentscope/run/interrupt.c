#include "run/interrupt.h"

#include "base/support.h"

#include <errno.h>
#include <sched.h>
#include <stdalign.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* timeout(1) signals its child, and then the group. */
#define PATIENCE_NS 50000000

static bool take_interrupt(long patience_ns)
{
    sigset_t interrupt;

    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    return sigtimedwait(&interrupt, NULL, &(struct timespec){0, patience_ns}) == SIGINT;
}

/* It ends when the other end is closed, however that comes about. */
static int answer_questions(void *argument)
{
    const int *sockets = argument;
    bool answer;

    close(sockets[0]);
    /* Under our name, killall would reach it too, and look like a signal to the group. */
    prctl(PR_SET_NAME, "sigint-sentinel");
    while (TEMP_FAILURE_RETRY(recv(sockets[1], &answer, 1, 0)) == 1) {
        answer = take_interrupt(PATIENCE_NS);
        send(sockets[1], &answer, 1, MSG_NOSIGNAL);
    }
    return 0;
}

struct sentinel sentinel_start(void)
{
    static alignas(16) char stack[1 << 16];
    int sockets[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return (struct sentinel){-1, -1};
    /* With no flags this is a fork whose child sends no SIGCHLD, and needs __WCLONE to be seen. */
    pid_t pid = clone(answer_questions, stack + sizeof(stack), 0, sockets);
    close(sockets[1]);
    return (struct sentinel){pid, sockets[0]};
}

void sentinel_stop(struct sentinel sentinel)
{
    if (sentinel.socket >= 0)
        close(sentinel.socket);
    if (sentinel.pid > 0) {
        kill(sentinel.pid, SIGKILL);
        waitpid(sentinel.pid, NULL, __WCLONE);
    }
}

bool reached_whole_group(struct sentinel sentinel, const siginfo_t *interrupt)
{
    bool was_seen = false;

    /* It may have been stopped with the group, and we continued alone. */
    if (sentinel.pid > 0)
        kill(sentinel.pid, SIGCONT);
    if (send(sentinel.socket, &was_seen, 1, MSG_NOSIGNAL) == 1)
        TEMP_FAILURE_RETRY(recv(sentinel.socket, &was_seen, 1, 0));
    /* The sentinel has taken every interrupt so far as one, so we do too. */
    if (was_seen)
        take_interrupt(0);
    return was_seen || interrupt->si_code == SI_KERNEL;
}

void die_of_interrupt(void)
{
    sigset_t interrupt;

    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    raise(SIGINT);
    sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
}
