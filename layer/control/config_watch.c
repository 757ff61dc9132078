#include "control/config_watch.h"

#include "base/descriptor.h"
#include "base/sandbox.h"
#include "base/say.h"
#include "runtime/process.h"

#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>

/* All eventfds and their like have the same inode, so ours bears a signal that it never sends. */
#define TAG SIGXFSZ

static bool is_ours(const struct ps_config_watch *watch)
{
    return watch->descriptor >= 0 && ps_is_still(watch->descriptor, watch->identity) &&
           fcntl(watch->descriptor, F_GETSIG) == TAG;
}

/* Many an editor saves by putting a new file in the old one's place. */
static void watch_folder_of(int descriptor, char *path, char name[NAME_MAX + 1])
{
    const char *slash = strrchr(path, '/');
    snprintf(name, NAME_MAX + 1, "%.*s", NAME_MAX, slash ? slash + 1 : path);
    inotify_add_watch(descriptor, dirname(path), IN_CLOSE_WRITE | IN_MOVED_TO);
}

void ps_config_watch_open(struct ps_config_watch *watch, struct ps_runtime *runtime)
{
    char path[PATH_MAX], other[PATH_MAX];
    *watch = (struct ps_config_watch){.descriptor = -1};
    ps_process_config_path(path);
    memcpy(other, path, sizeof(other));
    /* A user has few of these descriptors, and most users have no such folder. */
    if (!path[0] || ps_is_sandboxed() || access(dirname(other), F_OK) != 0)
        return;
    watch->descriptor = ps_above_standard_streams(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
    if (watch->descriptor < 0) {
        ps_say(PS_INFO, "changes to %s cannot be followed: inotify has no room", path);
        return;
    }
    watch->identity = ps_identify(watch->descriptor);
    fcntl(watch->descriptor, F_SETSIG, TAG);
    if (realpath(path, other))
        watch_folder_of(watch->descriptor, other, watch->names[1]);
    watch_folder_of(watch->descriptor, path, watch->names[0]);
    /* It may have been saved while the game was loading. */
    ps_process_follow_config(runtime, false);
}

void ps_config_watch_close(struct ps_config_watch *watch)
{
    if (is_ours(watch))
        close(watch->descriptor);
    watch->descriptor = -1;
}

static bool was_saved(const struct ps_config_watch *watch)
{
    alignas(struct inotify_event) char events[4096];
    ssize_t length = read(watch->descriptor, events, sizeof(events));
    const struct inotify_event *event;
    for (ssize_t at = 0; at < length; at += (ssize_t)(sizeof(*event) + event->len)) {
        event = (const void *)(events + at);
        if (event->mask & IN_Q_OVERFLOW ||
            (event->len && (strcmp(event->name, watch->names[0]) == 0 ||
                            strcmp(event->name, watch->names[1]) == 0)))
            return true;
    }
    return false;
}

void ps_config_watch_serve(struct ps_config_watch *watch, struct ps_runtime *runtime)
{
    if (!is_ours(watch))
        watch->descriptor = -1;
    else if (was_saved(watch))
        ps_process_follow_config(runtime, true);
}
