#include "x11/window.h"

#include "base/loaded.h"
#include "base/sandbox.h"

#include <string.h>
#include <sys/un.h>

struct ps_x11_server ps_x11_server_behind(int socket)
{
    struct ps_x11_server server = {0};
    socklen_t size = sizeof(server.address);
    if (getpeername(socket, (struct sockaddr *)&server.address, &size) != 0)
        return server;

    struct ucred peer = {0};
    size = sizeof(peer);
    if (server.address.ss_family == AF_UNIX) {
        getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
        /* A server listens on one name twice: in the file system, and as an abstract socket. */
        char *path = ((struct sockaddr_un *)&server.address)->sun_path;
        if (!path[0])
            memmove(path, path + 1, sizeof(((struct sockaddr_un *)0)->sun_path));
    }
    server.pid = peer.pid;
    return server;
}

bool ps_x11_is_same_server(const struct ps_x11_server *a, const struct ps_x11_server *b)
{
    return a->pid == b->pid && memcmp(&a->address, &b->address, sizeof(a->address)) == 0;
}

static struct ps_x11_window window_of(const char *library, const char *get_socket_name,
                                      void *connection, uint32_t id)
{
    struct ps_x11_window window = {.id = id};
    int (*get_socket)(void *) = (int (*)(void *))ps_loaded_function(library, get_socket_name);
    if (get_socket && connection) {
        window.app_socket = get_socket(connection);
        window.server = ps_x11_server_behind(window.app_socket);
    }
    return window;
}

struct ps_x11_window ps_x11_window_of_xcb(void *connection, uint32_t id)
{
    struct ps_x11_window window =
        window_of("libxcb.so.1", "xcb_get_file_descriptor", connection, id);
    window.app_connection = connection;
    return window;
}

struct ps_x11_window ps_x11_window_of_xlib(void *display, unsigned long id)
{
    struct ps_x11_window window =
        window_of("libX11.so.6", "XConnectionNumber", display, (uint32_t)id);
    /* Xlib works without the next library, and dlopen looks for the file of one not yet loaded. */
    if (ps_is_sandboxed())
        return window;
    void *(*get_connection)(void *) =
        (void *(*)(void *))ps_loaded_function("libX11-xcb.so.1", "XGetXCBConnection");
    if (get_connection && display)
        window.app_connection = get_connection(display);
    return window;
}
