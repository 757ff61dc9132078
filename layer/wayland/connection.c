#include "wayland/connection.h"

#include "base/sandbox.h"
#include "base/say.h"
#include "base/time.h"

#include <presentation-time-client.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Version 2 has the messages of version 1, and gives a refresh on variable displays too. */
#define NEWEST_PRESENTATION 2

static _Atomic(struct ps_wayland_connection *) connections;

static bool load_library(struct ps_wayland_library *wl)
{
    void *handle = dlopen("libwayland-client.so.0", RTLD_NOW | RTLD_NOLOAD);
    if (!handle)
        return false;
    bool is_whole = true;
#define LOAD(name)                                                                                 \
    wl->name = (__typeof__(wl->name))dlsym(handle, "wl_" #name);                                   \
    is_whole &= wl->name != NULL;
    PS_WAYLAND_FUNCTIONS(LOAD)
    return is_whole;
}

static void on_clock_id(void *data, struct wp_presentation *presentation, uint32_t clock)
{
    (void)presentation;
    struct ps_wayland_connection *connection = data;
    connection->clock = clock;
    connection->has_clock = true;
}

static void on_global(void *data, struct wl_registry *registry, uint32_t name,
                      const char *interface, uint32_t version)
{
    static struct wp_presentation_listener listener = {.clock_id = on_clock_id};
    struct ps_wayland_connection *connection = data;
    if (connection->presentation || strcmp(interface, wp_presentation_interface.name) != 0)
        return;
    version = connection->presentation_version = ps_min(version, NEWEST_PRESENTATION);
    connection->presentation = connection->wl.proxy_marshal_constructor_versioned(
        (struct wl_proxy *)registry, WL_REGISTRY_BIND, &wp_presentation_interface, version, name,
        interface, version, NULL);
    if (connection->presentation)
        connection->wl.proxy_add_listener(connection->presentation, (void (**)(void)) & listener,
                                          connection);
}

static void on_global_remove(void *data, struct wl_registry *registry, uint32_t name)
{
    (void)data, (void)registry, (void)name;
}

struct wl_proxy *ps_wayland_wrap(const struct ps_wayland_connection *connection, void *object,
                                 struct wl_event_queue *queue)
{
    struct wl_proxy *wrapper = queue ? connection->wl.proxy_create_wrapper(object) : NULL;
    if (wrapper)
        connection->wl.proxy_set_queue(wrapper, queue);
    return wrapper;
}

/* Returns false when out of memory. */
static bool bind_globals(struct ps_wayland_connection *connection)
{
    static struct wl_registry_listener listener = {on_global, on_global_remove};
    const struct ps_wayland_library *wl = &connection->wl;
    struct wl_proxy *display = ps_wayland_wrap(connection, connection->display, connection->queue);
    if (!display)
        return false;
    struct wl_proxy *registry = wl->proxy_marshal_constructor_versioned(
        display, WL_DISPLAY_GET_REGISTRY, &wl_registry_interface, 1, NULL);
    wl->proxy_wrapper_destroy(display);
    if (!registry)
        return false;

    wl->proxy_add_listener(registry, (void (**)(void)) & listener, connection);
    wl->display_roundtrip_queue(connection->display, connection->queue);
    wl->proxy_destroy(registry);
    if (connection->presentation)
        wl->display_roundtrip_queue(connection->display, connection->queue);
    return true;
}

static const char *attach(struct ps_wayland_connection *connection, struct wl_display *display)
{
    if (!load_library(&connection->wl))
        return "the app does not use the system's libwayland-client";
    connection->display = display;
    connection->socket = connection->wl.display_get_fd(display);
    connection->identity = ps_identify(connection->socket);
    connection->queue = connection->wl.display_create_queue(display);
    if (bind_globals(connection))
        return NULL;
    if (connection->queue)
        connection->wl.event_queue_destroy(connection->queue);
    return "there was no memory for it";
}

const struct ps_wayland_connection *ps_wayland_connection_of(struct wl_display *display,
                                                             const char **reason)
{
    struct ps_wayland_connection *connection = atomic_load(&connections);
    while (connection && connection->display != display)
        connection = connection->next;
    if (connection && ps_wayland_is_open(connection))
        return connection;

    connection = calloc(1, sizeof(*connection));
    if (!connection)
        ps_warn_out_of_memory();
    *reason = connection ? attach(connection, display) : "there was no memory for it";
    if (*reason) {
        free(connection);
        return NULL;
    }
    connection->next = atomic_load(&connections);
    while (!atomic_compare_exchange_weak(&connections, &connection->next, connection))
        continue;
    return connection;
}

/* wl_display_connect would take the app's WAYLAND_SOCKET, or a standard stream that it has closed.
 */
static int open_socket(void)
{
    const char *name = getenv("WAYLAND_DISPLAY"), *folder = getenv("XDG_RUNTIME_DIR");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!name || !*name || (*name != '/' && !folder))
        return -1;
    int length = snprintf(address.sun_path, sizeof(address.sun_path), "%s/%s",
                          *name == '/' ? "" : folder, name);
    int first = PS_UNLESS_SANDBOXED(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (first < 0)
        return -1;
    int kept = length < (int)sizeof(address.sun_path) &&
                       connect(first, (struct sockaddr *)&address, sizeof(address)) == 0
                   ? fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                   : -1;
    close(first);
    return kept;
}

void ps_wayland_connect(struct ps_wayland_connection *connection)
{
    const struct ps_wayland_library *wl = &connection->wl;
    *connection = (struct ps_wayland_connection){0};
    /* An X11 app may not have loaded the library, and then dlopen looks for its file. */
    if (ps_is_sandboxed() || !load_library(&connection->wl) ||
        (connection->socket = open_socket()) < 0)
        return;
    connection->identity = ps_identify(connection->socket);
    connection->display = wl->display_connect_to_fd(connection->socket);
    connection->queue = connection->display ? wl->display_create_queue(connection->display) : NULL;
    if (!connection->queue)
        ps_wayland_disconnect(connection);
}

void ps_wayland_disconnect(struct ps_wayland_connection *connection)
{
    if (connection->queue)
        connection->wl.event_queue_destroy(connection->queue);
    /* If the descriptor has become one of the app's files, the memory is the lesser loss. */
    if (connection->display && ps_wayland_is_open(connection))
        connection->wl.display_disconnect(connection->display);
    *connection = (struct ps_wayland_connection){0};
}

bool ps_wayland_read(const struct ps_wayland_connection *connection, struct wl_event_queue *queue,
                     int64_t deadline_ns)
{
    const struct ps_wayland_library *wl = &connection->wl;
    if (wl->display_prepare_read_queue(connection->display, queue) == 0) {
        struct pollfd socket = {.fd = connection->socket, .events = POLLIN};
        struct timespec timeout = ps_timespec(ps_max(deadline_ns - ps_now(), 0));
        wl->display_flush(connection->display);
        if (ppoll(&socket, 1, &timeout, NULL) > 0)
            wl->display_read_events(connection->display);
        else
            wl->display_cancel_read(connection->display);
    }
    return wl->display_dispatch_queue_pending(connection->display, queue) >= 0;
}
