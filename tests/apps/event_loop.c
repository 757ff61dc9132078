/* Waits as a toolkit's event loop does, and in ways that only look like that. */
#include "app.h"

#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct job {
    int kind;
    int64_t until_ns;
};

static void *do_job(void *argument)
{
    const struct job *job = argument;
    if (job->kind == EVENT_AWAIT_SLEEPER)
        sleep_until(job->until_ns);
    while (job->kind == EVENT_AWAIT_WORKER && now_ns() < job->until_ns)
        continue;
    return NULL;
}

/* The second is connected to the first, which never answers. */
static void connect_to_self(int sockets[2])
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *any = (struct sockaddr *)&address;
    socklen_t size = sizeof(address);
    sockets[0] = socket(AF_INET, SOCK_STREAM, 0);
    sockets[1] = socket(AF_INET, SOCK_STREAM, 0);
    if (sockets[0] < 0 || sockets[1] < 0 || bind(sockets[0], any, size) || listen(sockets[0], 1) ||
        getsockname(sockets[0], any, &size) || connect(sockets[1], any, size))
        abort();
}

void await_events(int kind, double ms)
{
    struct job job = {kind, now_ns() + from_ms(ms)};
    int others[2] = {-1, -1}, wake_up = eventfd(0, 0);
    pthread_t thread;
    if (kind == EVENT_AWAIT_NETWORK)
        connect_to_self(others);
    if (kind == EVENT_AWAIT_PIPE && pipe(others))
        abort();
    pthread_create(&thread, NULL, do_job, &job);

    for (int64_t left_ns; (left_ns = job.until_ns - now_ns()) > 0;) {
        int display = script.surface == SURFACE_X11 ? x11_take_events() : wayland_take_events();
        struct pollfd files[] = {{kind == EVENT_AWAIT_PIPE ? others[0] : others[1], POLLIN},
                                 {display, POLLIN},
                                 {wake_up, POLLIN}};
        poll(files, kind == EVENT_AWAIT_PIPE ? 1 : COUNT(files), (int)(left_ns / 1000000) + 1);
    }
    pthread_join(thread, NULL);
    for (int i = 0; i < 2 && others[i] >= 0; i++)
        close(others[i]);
    close(wake_up);
}
