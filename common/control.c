#include <presentscope/control.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static void join(char path[PATH_MAX], const char *variable, const char *rest)
{
    const char *start = getenv(variable);
    if (!start || start[0] != '/' || snprintf(path, PATH_MAX, "%s%s", start, rest) >= PATH_MAX)
        path[0] = '\0';
}

/* Steam's container has a runtime folder of its own, but shares the home folder. */
void ps_control_folders(char folders[PS_CONTROL_FOLDERS][PATH_MAX])
{
    join(folders[0], "XDG_STATE_HOME", "/presentscope-control");
    if (!folders[0][0])
        join(folders[0], "HOME", "/.local/state/presentscope-control");
    join(folders[1], "XDG_RUNTIME_DIR", "/presentscope-control");
    snprintf(folders[2], PATH_MAX, "/tmp/presentscope-control-%u", (unsigned)geteuid());
}

int ps_open_private_folder(const char *path)
{
    struct stat status;
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0 || (fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
                       (status.st_mode & (S_IRWXG | S_IRWXO)) == 0))
        return folder;
    close(folder);
    errno = EPERM;
    return -1;
}

struct sockaddr_un ps_socket_address(const char *path, int folder, const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int size = sizeof(address.sun_path);
    if (snprintf(address.sun_path, (size_t)size, "%s/%s", path, name) >= size)
        snprintf(address.sun_path, (size_t)size, "/proc/self/fd/%d/%.64s", folder, name);
    return address;
}

int ps_connect_to_app(const char *path, int folder, const char *name)
{
    struct sockaddr_un address = ps_socket_address(path, folder, name);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof(address)) == 0)
        return connection;
    int error = errno;
    if (error == ECONNREFUSED)
        unlinkat(folder, name, 0);
    close(connection);
    errno = error;
    return -1;
}

bool ps_is_own_peer(int socket, int *pid)
{
    struct ucred peer = {0};
    socklen_t size = sizeof(peer);
    bool is_known = getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
    *pid = peer.pid;
    return is_known && peer.uid == geteuid();
}

void ps_escape(char *out, size_t size, const char *text)
{
    for (const char *end = out + size; *text && out + 2 < end; text++) {
        if (*text == '\n' || *text == '\\')
            *out++ = '\\';
        *out++ = (char)(*text == '\n' ? 'n' : *text);
    }
    *out = '\0';
}

void ps_unescape(char *text)
{
    char *out = text;
    for (; *text; text++) {
        bool is_escaped = text[0] == '\\' && (text[1] == 'n' || text[1] == '\\');
        text += is_escaped;
        *out++ = (char)(is_escaped && *text == 'n' ? '\n' : *text);
    }
    *out = '\0';
}
