#include "control/endpoint.h"

#include "base/descriptor.h"
#include "base/folders.h"
#include "base/sandbox.h"
#include "base/say.h"
#include "base/thread.h"
#include "base/time.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#define NO_DESCRIPTOR_PAUSE_NS (100 * PS_MS)

void ps_endpoint_init(struct ps_endpoint *endpoint)
{
    *endpoint = (struct ps_endpoint){.descriptor = -1};
    ps_control_folders(endpoint->folders);
    /* Processes in different sandboxes may have the same id. */
    snprintf(endpoint->name, sizeof(endpoint->name), "%d-%" PRIx64 ".sock", getpid(),
             (uint64_t)ps_read_clock(CLOCK_REALTIME));
}

/* fnmatch would read the environment. */
static bool is_socket_name(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return name[0] >= '0' && name[0] <= '9' && suffix && strcmp(suffix, ".sock") == 0;
}

/* An app that is killed leaves its socket behind. */
static void remove_stale_sockets(const char *path, int folder)
{
    DIR *listing = opendir(path);
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        int connection = is_socket_name(entry->d_name) && !ps_is_sandboxed()
                             ? ps_connect_to_app(path, folder, entry->d_name)
                             : -1;
        if (connection >= 0)
            close(connection);
    }
    if (listing)
        closedir(listing);
}

static bool open_in(struct ps_endpoint *endpoint, const char *path)
{
    int folder = ps_make_folders(path) ? ps_open_private_folder(path) : -1;
    if (folder < 0)
        return false;
    remove_stale_sockets(path, folder);

    struct sockaddr_un address = ps_socket_address(path, folder, endpoint->name);
    endpoint->descriptor =
        ps_above_standard_streams(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    endpoint->identity = ps_identify(endpoint->descriptor);
    snprintf(endpoint->path, sizeof(endpoint->path), "%s/%s", path, endpoint->name);
    bool is_open = bind(endpoint->descriptor, (struct sockaddr *)&address, sizeof(address)) == 0 &&
                   listen(endpoint->descriptor, SOMAXCONN) == 0;
    int error = errno;
    if (is_open)
        chmod(endpoint->path, S_IRUSR | S_IWUSR);
    else
        ps_endpoint_close(endpoint);
    close(folder);
    errno = error;
    return is_open;
}

bool ps_endpoint_maintain(struct ps_endpoint *endpoint)
{
    if (ps_is_sandboxed()) {
        PS_WARN_ONCE("'presentscope ctl' cannot reach this app: " PS_SANDBOXED);
        ps_endpoint_close(endpoint);
        return false;
    }
    if (ps_is_still(endpoint->descriptor, endpoint->identity) && access(endpoint->path, F_OK) == 0)
        return true;
    ps_endpoint_close(endpoint);
    for (int i = 0; i < PS_CONTROL_FOLDERS; i++) {
        const char *folder = endpoint->folders[i];
        if (!folder[0])
            continue;
        if (open_in(endpoint, folder)) {
            ps_say(PS_DEBUG, "the control socket is %s", endpoint->path);
            return true;
        }
        char text[128];
        ps_say(PS_DEBUG, "no control socket in %s: %s", folder,
               strerror_r(errno, text, sizeof(text)));
    }
    PS_WARN_ONCE("'presentscope ctl' cannot reach this app: there is no private directory for its "
                 "socket; PRESENTSCOPE_LOG=debug says why");
    return false;
}

int ps_endpoint_accept(const struct ps_endpoint *endpoint)
{
    if (!ps_is_still(endpoint->descriptor, endpoint->identity) || ps_is_sandboxed())
        return -1;
    int connection = ps_above_standard_streams(
        accept4(endpoint->descriptor, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
    /* The connection stays in the queue, and would wake us again at once. */
    if (connection < 0 && errno != EAGAIN)
        ps_sleep_until(ps_now() + NO_DESCRIPTOR_PAUSE_NS);
    if (connection < 0 || ps_is_own_peer(connection, &(int){0}))
        return connection;
    close(connection);
    return -1;
}

void ps_endpoint_close(struct ps_endpoint *endpoint)
{
    if (endpoint->path[0] && !ps_is_sandboxed())
        unlink(endpoint->path);
    if (ps_is_still(endpoint->descriptor, endpoint->identity))
        close(endpoint->descriptor);
    endpoint->path[0] = '\0';
    endpoint->descriptor = -1;
}
