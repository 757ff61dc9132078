/*
 * The app's window, and the X server that it is on. A plain value, which stays valid after the app
 * has disconnected. Any thread.
 */
#ifndef PS_X11_WINDOW_H
#define PS_X11_WINDOW_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

struct ps_x11_server {
    struct sockaddr_storage address; /* AF_UNSPEC if the app's connection is not open */
    pid_t pid;                       /* 0 over a network, and in another PID namespace */
};

struct ps_x11_window {
    uint32_t id;
    struct ps_x11_server server;
    int app_socket;       /* only if the server has an address */
    void *app_connection; /* libxcb's, or NULL. Only for the app's calls that name the surface */
};

/* These take the app's xcb_connection_t or Display, and send nothing on it. */
struct ps_x11_window ps_x11_window_of_xcb(void *connection, uint32_t id);
struct ps_x11_window ps_x11_window_of_xlib(void *display, unsigned long id);

struct ps_x11_server ps_x11_server_behind(int socket);
bool ps_x11_is_same_server(const struct ps_x11_server *a, const struct ps_x11_server *b);

#endif
