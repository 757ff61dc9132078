#include "x11/connection.h"

#include "base/sandbox.h"
#include "base/time.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#define LOCAL_PREFIX "/tmp/.X11-unix/X"
/* libxcb reads the environment before it waits for the server, and well within this. */
#define ENVIRONMENT_READ_NS (500 * PS_MS)

static bool load_library(struct ps_xcb_library *xcb)
{
    void *handle = dlopen("libxcb.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!handle)
        return false;
    bool is_whole = true;
#define LOAD(name)                                                                                 \
    xcb->name = (__typeof__(xcb->name))dlsym(handle, "xcb_" #name);                                \
    is_whole &= xcb->name != NULL;
    PS_XCB_FUNCTIONS(LOAD)
    return is_whole;
}

/* The display name that leads to the server's own address, where there is one. */
static bool name_of(const struct ps_x11_server *server, char *name, size_t size)
{
    const struct sockaddr *address = (const struct sockaddr *)&server->address;
    if (address->sa_family == AF_UNIX) {
        const char *path = ((const struct sockaddr_un *)address)->sun_path;
        return strncmp(path, LOCAL_PREFIX, strlen(LOCAL_PREFIX)) == 0 &&
               snprintf(name, size, "unix/:%s", path + strlen(LOCAL_PREFIX)) < (int)size;
    }
    char host[64], port[8];
    return getnameinfo(address, sizeof(server->address), host, sizeof(host), port, sizeof(port),
                       NI_NUMERICHOST | NI_NUMERICSERV) == 0 &&
           snprintf(name, size, "%s:%ld", host, strtol(port, NULL, 10) - X_TCP_PORT) < (int)size;
}

/* libxcb's socket cannot be moved, and must not become a standard stream that the app has closed.
 */
static xcb_connection_t *connect_above_standard_streams(const struct ps_xcb_library *xcb,
                                                        const char *name)
{
    struct ps_identity placeholders[STDERR_FILENO + 1] = {0};
    int descriptor;
    while ((descriptor = open("/", O_PATH | O_CLOEXEC)) >= 0 && descriptor <= STDERR_FILENO)
        placeholders[descriptor] = ps_identify(descriptor);
    if (descriptor >= 0)
        close(descriptor);

    /* Another thread may have had one of them open meanwhile. The socket then keeps it taken. */
    xcb_connection_t *too_low[STDERR_FILENO + 1], *handle = xcb->connect(name, NULL);
    int count = 0;
    while (count <= STDERR_FILENO && (descriptor = xcb->get_file_descriptor(handle)) >= 0 &&
           descriptor <= STDERR_FILENO) {
        too_low[count++] = handle;
        handle = xcb->connect(name, NULL);
    }
    while (count > 0)
        xcb->disconnect(too_low[--count]);

    for (descriptor = 0; descriptor <= STDERR_FILENO; descriptor++) {
        if (ps_is_still(descriptor, placeholders[descriptor]))
            close(descriptor);
    }
    return handle;
}

static bool try_name(struct ps_x11_connection *connection, const char *name,
                     const struct ps_x11_server *wanted, int64_t app_waits_until_ns)
{
    if (ps_now() > app_waits_until_ns - ENVIRONMENT_READ_NS)
        return false;
    xcb_connection_t *handle = connect_above_standard_streams(&connection->xcb, name);
    int socket = connection->xcb.get_file_descriptor(handle);
    struct ps_x11_server reached = ps_x11_server_behind(socket);
    if (!ps_x11_is_same_server(&reached, wanted)) {
        connection->xcb.disconnect(handle);
        return false;
    }
    connection->handle = handle;
    connection->socket = socket;
    connection->identity = ps_identify(socket);
    return true;
}

const char *ps_x11_open(struct ps_x11_connection *connection, const struct ps_x11_server *server,
                        int64_t app_waits_until_ns)
{
    *connection = (struct ps_x11_connection){.socket = -1};
    if (server->address.ss_family == AF_UNSPEC || !load_library(&connection->xcb))
        return PS_X11_NO_CONNECTION;
    if (ps_is_sandboxed())
        return PS_SANDBOXED;

    /* A sandbox can give the server another number, and then only DISPLAY leads to it. */
    char name[128];
    if (try_name(connection, NULL, server, app_waits_until_ns) ||
        (name_of(server, name, sizeof(name)) &&
         try_name(connection, name, server, app_waits_until_ns)))
        return NULL;
    return "the X server took no second connection";
}

bool ps_x11_borrow(struct ps_x11_connection *connection, const struct ps_x11_window *window)
{
    *connection = (struct ps_x11_connection){.handle = window->app_connection, .socket = -1};
    return connection->handle && load_library(&connection->xcb);
}

void ps_x11_close(struct ps_x11_connection *connection)
{
    /* If the descriptor has become one of the app's files, the memory is the lesser loss. */
    if (connection->handle && ps_is_still(connection->socket, connection->identity))
        connection->xcb.disconnect(connection->handle);
    connection->handle = NULL;
}

bool ps_x11_is_open(const struct ps_x11_connection *connection)
{
    return connection->handle && !connection->xcb.connection_has_error(connection->handle) &&
           ps_is_still(connection->socket, connection->identity);
}

uint8_t ps_x11_opcode(const struct ps_x11_connection *connection, xcb_extension_t *extension)
{
    const xcb_query_extension_reply_t *reply =
        connection->xcb.get_extension_data(connection->handle, extension);
    return reply && reply->present ? reply->major_opcode : 0;
}

/* Returns the request's sequence number, or 0. */
static unsigned send_request(const struct ps_x11_connection *connection,
                             const xcb_protocol_request_t *kind, void *request, size_t size)
{
    /* libxcb ends a connection on which a missing extension is used. */
    if (kind->ext && !ps_x11_opcode(connection, kind->ext))
        return 0;
    /* It wants two spare places in front. */
    struct iovec parts[3] = {[2] = {request, size}};
    return connection->xcb.send_request(connection->handle, XCB_REQUEST_CHECKED, parts + 2, kind);
}

void *ps_x11_ask(const struct ps_x11_connection *connection, xcb_extension_t *extension,
                 uint8_t opcode, void *request, size_t size)
{
    xcb_protocol_request_t kind = {.count = 1, .ext = extension, .opcode = opcode};
    unsigned sequence = send_request(connection, &kind, request, size);
    return sequence ? connection->xcb.wait_for_reply(connection->handle, sequence, NULL) : NULL;
}

bool ps_x11_tell(const struct ps_x11_connection *connection, xcb_extension_t *extension,
                 uint8_t opcode, void *request, size_t size)
{
    xcb_protocol_request_t kind = {.count = 1, .ext = extension, .opcode = opcode, .isvoid = 1};
    xcb_void_cookie_t cookie = {send_request(connection, &kind, request, size)};
    if (!cookie.sequence)
        return false;
    xcb_generic_error_t *error = connection->xcb.request_check(connection->handle, cookie);
    bool is_done = !error && !connection->xcb.connection_has_error(connection->handle);
    free(error);
    return is_done;
}
