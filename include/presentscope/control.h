/*
 * Where the control sockets are, and how text crosses them. docs/formats.md has the protocol. Plain
 * functions, which the layer and the command share.
 */
#ifndef PRESENTSCOPE_CONTROL_H
#define PRESENTSCOPE_CONTROL_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/un.h>

#define PS_SOCKET_PATTERN "[0-9]*-*.sock"
#define PS_LONGEST_REQUEST 1024
#define PS_CONTROL_FOLDERS 3

/* An app uses the first that it can. One that the environment does not give is empty. */
void ps_control_folders(char folders[PS_CONTROL_FOLDERS][PATH_MAX]);

/* Opens a folder that is this user's alone. Otherwise it returns -1 and sets errno. */
int ps_open_private_folder(const char *path);

/* A folder's path may be too long for an address, and its descriptor then stands in for it. */
struct sockaddr_un ps_socket_address(const char *path, int folder, const char *name);

/* Returns a descriptor that does not block, or -1. It removes a socket whose process has gone. */
int ps_connect_to_app(const char *path, int folder, const char *name);

/* Whether the other end is this user. `pid` is as the caller sees it, or 0. */
bool ps_is_own_peer(int socket, int *pid);

/* Text on one line: a newline is \n, and a backslash \\. Escaping may double the length. */
void ps_escape(char *out, size_t size, const char *text);
void ps_unescape(char *text);

#endif
