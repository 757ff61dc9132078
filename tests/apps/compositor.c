/*
 * A compositor of the app's own, on libwayland-server, for use with the simulated display. It keeps
 * objects and globals as any compositor does, and shows nothing. It is a process, since a thread
 * that waits on a socket would stop virtual time.
 */
#include "app.h"
#include "presentation-time.h"

#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wayland-server.h>

/* The app's. Each byte sent on `control` asks for a new global, and is answered. */
static pid_t process;
static int control = -1;

/* The compositor's. */
static struct wl_display *server;

static void destroy_resource(struct wl_client *client, struct wl_resource *resource)
{
    wl_resource_destroy(resource);
}

static void create_surface(struct wl_client *client, struct wl_resource *compositor, uint32_t id)
{
    static const struct wl_surface_interface requests = {.destroy = destroy_resource};
    wl_resource_set_implementation(wl_resource_create(client, &wl_surface_interface, 1, id),
                                   &requests, NULL, NULL);
}

static void bind_compositor(struct wl_client *client, void *data, uint32_t version, uint32_t id)
{
    static const struct wl_compositor_interface requests = {.create_surface = create_surface};
    wl_resource_set_implementation(wl_resource_create(client, &wl_compositor_interface, 1, id),
                                   &requests, NULL, NULL);
}

static void create_feedback(struct wl_client *client, struct wl_resource *presentation,
                            struct wl_resource *surface, uint32_t id)
{
    wl_resource_create(client, &wp_presentation_feedback_interface, 1, id);
}

static void bind_presentation(struct wl_client *client, void *data, uint32_t version, uint32_t id)
{
    static const struct wp_presentation_interface requests = {destroy_resource, create_feedback};
    struct wl_resource *resource = wl_resource_create(client, &wp_presentation_interface, 1, id);
    wl_resource_set_implementation(resource, &requests, NULL, NULL);
    wp_presentation_send_clock_id(resource, CLOCK_MONOTONIC);
}

static enum wl_iterator_result count_registry(struct wl_resource *resource, void *count)
{
    *(unsigned *)count += strcmp(wl_resource_get_class(resource), "wl_registry") == 0;
    return WL_ITERATOR_CONTINUE;
}

static int on_control(int socket, uint32_t mask, void *client)
{
    char byte;
    unsigned registries = 0;
    if (recv(socket, &byte, 1, 0) != 1)
        raise(SIGKILL);
    wl_client_for_each_resource(client, count_registry, &registries);
    report("{\"type\":\"compositor\",\"registries\":%u}", registries);
    /* Every registry is told of it. Nobody binds it. */
    wl_global_create(server, &wl_data_device_manager_interface, 1, NULL, NULL);
    wl_display_flush_clients(server);
    send(socket, &byte, 1, MSG_NOSIGNAL);
    return 0;
}

static void serve(int connection, int orders)
{
    server = wl_display_create();
    wl_global_create(server, &wl_compositor_interface, 1, NULL, bind_compositor);
    if (script.surface == SURFACE_PRESENTATION)
        wl_global_create(server, &wp_presentation_interface, 1, NULL, bind_presentation);
    wl_event_loop_add_fd(wl_display_get_event_loop(server), orders, WL_EVENT_READABLE, on_control,
                         wl_client_create(server, connection));
    wl_display_run(server);
}

int compositor_start(void)
{
    int connection[2], orders[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, connection) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, orders) != 0) {
        CHECK(VK_ERROR_INITIALIZATION_FAILED);
        return -1;
    }
    compositor_kill();
    process = fork();
    if (process == 0) {
        close(connection[0]);
        close(orders[0]);
        serve(connection[1], orders[1]);
        raise(SIGKILL);
    }
    close(connection[1]);
    close(orders[1]);
    control = orders[0];
    return connection[0];
}

void compositor_add_global(void)
{
    char byte = 0;
    bool done = send(control, &byte, 1, MSG_NOSIGNAL) == 1 && recv(control, &byte, 1, 0) == 1;
    check_result(done ? VK_SUCCESS : VK_ERROR_SURFACE_LOST_KHR, "the compositor");
}

void compositor_kill(void)
{
    if (process <= 0)
        return;
    kill(process, SIGKILL);
    waitpid(process, NULL, 0);
    close(control);
    process = 0;
}
