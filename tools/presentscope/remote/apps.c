#include "remote/apps.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <math.h>
#include <poll.h>
#include <presentscope/control.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define LONGEST_REPLY 65536

static bool is_known(const struct apps *apps, const char *name)
{
    for (size_t i = 0; i < apps->count; i++) {
        if (strcmp(apps->items[i].name, name) == 0)
            return true;
    }
    return false;
}

static void add_apps_in(struct apps *apps, const char *path)
{
    int folder = ps_open_private_folder(path);
    DIR *listing = folder < 0 ? NULL : fdopendir(folder);

    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        int pid;

        if (fnmatch(PS_SOCKET_PATTERN, name, 0) != 0 || is_known(apps, name))
            continue;
        int connection = ps_connect_to_app(path, folder, name);
        if (connection < 0)
            continue;
        if (ps_is_own_peer(connection, &pid)) {
            int own_pid = (int)strtol(name, NULL, 10);

            apps->items = grow(apps->items, apps->count, sizeof(*apps->items));
            apps->items[apps->count++] = (struct app){
                pid ? pid : own_pid, own_pid, format_text("%s", path), format_text("%s", name)};
        }
        close(connection);
    }
    if (listing)
        closedir(listing);
}

static int by_pid(const void *a, const void *b)
{
    return ((const struct app *)a)->pid - ((const struct app *)b)->pid;
}

/* Flatpak and Snap give each app a state folder of its own, inside the home folder. */
static void add_sandboxed_apps(struct apps *apps)
{
    glob_t found = {0};

    glob("~/{.var/app/*,snap/*/common}/.local/state/presentscope-control", GLOB_TILDE | GLOB_BRACE,
         NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        add_apps_in(apps, found.gl_pathv[i]);
    globfree(&found);
}

struct apps find_apps(void)
{
    char folders[PS_CONTROL_FOLDERS][PATH_MAX];
    struct apps apps = {0};

    ps_control_folders(folders);
    for (int i = 0; i < PS_CONTROL_FOLDERS; i++)
        add_apps_in(&apps, folders[i]);
    add_sandboxed_apps(&apps);
    if (apps.count)
        qsort(apps.items, apps.count, sizeof(*apps.items), by_pid);
    return apps;
}

void apps_remove(struct apps *apps, size_t index)
{
    struct app *app = &apps->items[index];

    free(app->folder);
    free(app->name);
    memmove(app, app + 1, (--apps->count - index) * sizeof(*app));
}

void apps_finish(struct apps *apps)
{
    while (apps->count)
        apps_remove(apps, apps->count - 1);
    free(apps->items);
}

const struct app *choose_app(const struct apps *apps, double pid)
{
    const struct app *by_own_pid = NULL;
    char pids[256] = "";
    size_t matches = 0;

    for (size_t i = 0; i < apps->count; i++) {
        const struct app *app = &apps->items[i];

        if (app->pid == pid || (isnan(pid) && apps->count == 1))
            return app;
        if (app->own_pid == pid && matches++ == 0)
            by_own_pid = app;
        append(pids, sizeof(pids), "%s%d", i ? ", " : "", app->pid);
    }
    if (matches == 1)
        return by_own_pid;
    if (apps->count == 0)
        fail("no running app has a control socket; start one with 'presentscope run -- APP', or "
             "with PRESENTSCOPE=1");
    if (isnan(pid))
        fail("%zu apps are running; choose one with --pid: %s", apps->count, pids);
    fail("process %.0f has no control socket; these have: %s", pid, pids);
}

/* Returns the connection, or -1. */
static int send_request(const struct app *app, const char *request)
{
    int folder = ps_open_private_folder(app->folder);
    int connection = folder < 0 ? -1 : ps_connect_to_app(app->folder, folder, app->name);
    char *line = format_text("%s\n", request);

    if (folder >= 0)
        close(folder);
    if (connection >= 0 && send(connection, line, strlen(line), MSG_NOSIGNAL) < 0) {
        close(connection);
        connection = -1;
    }
    free(line);
    return connection;
}

/* Returns false if the time ran out. */
static bool receive(int connection, struct buffer *text, int patience_ms)
{
    struct pollfd input = {connection, POLLIN, 0};
    char piece[4096];

    for (ssize_t count = 1; count > 0 && text->size < LONGEST_REPLY;) {
        if (poll(&input, 1, patience_ms) == 0)
            return false;
        count = read(connection, piece, sizeof(piece));
        buffer_add(text, piece, count > 0 ? count : 0);
    }
    return true;
}

static struct reply parse_reply(char *text)
{
    struct reply reply = {0};
    char *status = strsep(&text, "\n");

    if (strncmp(status, "error ", strlen("error ")) == 0)
        return (struct reply){.error =
                                  make_printable(format_text("%s", status + strlen("error ")))};
    if (strcmp(status, "ok") != 0)
        return (struct reply){.error = format_text("the app ended before it answered")};
    for (char *value; (value = strsep(&text, "\n"));) {
        const char *name = strsep(&value, " ");

        if (!value)
            continue;
        ps_unescape(value);
        reply.facts = grow(reply.facts, reply.count, sizeof(*reply.facts));
        reply.facts[reply.count++] =
            (struct fact){make_printable(format_text("%s", name)),
                          make_printable(format_text("%s", value)), format_text("%s", value)};
    }
    return reply;
}

static struct reply read_reply(int connection, int patience_ms)
{
    struct buffer text = {0};

    buffer_add(&text, "", 0);
    struct reply reply =
        connection < 0 || receive(connection, &text, patience_ms)
            ? parse_reply(text.bytes)
            : (struct reply){.error = format_text("the app does not answer; it may be suspended")};
    if (connection >= 0)
        close(connection);
    free(text.bytes);
    return reply;
}

struct reply ask_app(const struct app *app, const char *request, int patience_ms)
{
    return read_reply(send_request(app, request), patience_ms);
}

const struct fact *reply_find(const struct reply *reply, const char *name)
{
    for (size_t i = 0; i < reply->count; i++) {
        if (strcmp(reply->facts[i].name, name) == 0)
            return &reply->facts[i];
    }
    return NULL;
}

void reply_finish(struct reply *reply)
{
    for (size_t i = 0; i < reply->count; i++) {
        free(reply->facts[i].name);
        free(reply->facts[i].value);
        free(reply->facts[i].exact);
    }
    free(reply->facts);
    free(reply->error);
}

int follow_app(const struct app *app, double back_seconds)
{
    char request[48] = "", first = '\0';

    append(request, sizeof(request), "follow %.0f", fmin(back_seconds, 1e6) * 1000);
    struct pollfd input = {send_request(app, request), POLLIN, 0};
    if (input.fd >= 0 && poll(&input, 1, USUAL_PATIENCE_MS) > 0)
        recv(input.fd, &first, 1, MSG_PEEK);
    if (first != '{') {
        struct reply reply = read_reply(input.fd, 0);
        fail("cannot watch process %d: %s", app->pid, reply.error ? reply.error : "it sent no log");
    }
    fcntl(input.fd, F_SETFL, 0);
    return input.fd;
}
