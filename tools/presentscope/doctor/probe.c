#include "doctor/probe.h"

#include "base/support.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_US 2000

/* The parent keeps the time, since a driver can block or take over the child's signals. */
static bool ends_in_time(pid_t child, double timeout_s, int *status)
{
    double deadline = monotonic_seconds() + timeout_s;

    while (waitpid(child, status, WNOHANG) == 0) {
        if (monotonic_seconds() > deadline) {
            /* It is not waited for: one that is stuck in the kernel would hold us too. */
            kill(child, SIGKILL);
            return false;
        }
        usleep(POLL_US);
    }
    return true;
}

struct findings probe(struct task task, double timeout_s)
{
    struct findings *shared =
        mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int status = 0;

    signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, the status would be lost */
    fflush(stdout);
    pid_t child = shared == MAP_FAILED ? -1 : fork();
    if (child < 0)
        fail("cannot start the test app: %s", strerror(errno));
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        run_app(task, shared);
    }
    bool ended = ends_in_time(child, timeout_s, &status);
    struct findings found = *shared;
    munmap(shared, sizeof(*shared));

    if (ended && WIFEXITED(status) && found.ending != CUT_SHORT)
        return found;
    found.ending = CUT_SHORT;
    if (!ended && task.errand == CONNECT)
        snprintf(found.why, sizeof(found.why), "%s does not answer within %g s",
                 task.system->server, timeout_s);
    else if (!ended)
        snprintf(found.why, sizeof(found.why), "the test app hung in %s, and was ended after %g s",
                 found.step, timeout_s);
    else if (WIFSIGNALED(status))
        snprintf(found.why, sizeof(found.why), "the test app crashed in %s (%s)", found.step,
                 strsignal(WTERMSIG(status)));
    else
        snprintf(found.why, sizeof(found.why), "the test app was made to exit in %s", found.step);
    return found;
}

const char *blame(struct task task, double timeout_s)
{
    task.without_layer = true;
    return probe(task, timeout_s).ending == DONE
               ? "It works without the layer, so this may be a fault in presentscope."
               : "It fails without the layer too.";
}
