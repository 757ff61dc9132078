#include "run/harvest.h"

#include "base/support.h"
#include "log/files.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* Returns false while the log has no header yet. */
static bool look_at(struct harvest *harvest, const char *name)
{
    const char *slash = harvest->folder[strlen(harvest->folder) - 1] == '/' ? "" : "/";
    char *path = format_text("%s%s%s", harvest->folder, slash, name);
    struct log log;
    bool has_header = log_peek(&log, path);

    if (has_header && log.run_id && strcmp(log.run_id, harvest->id) == 0) {
        harvest->logs = grow(harvest->logs, harvest->count, sizeof(*harvest->logs));
        harvest->logs[harvest->count++] = (struct written_log){
            path, log.pid <= INT_MAX ? (pid_t)log.pid : 0, .begun = log.boottime};
    } else {
        free(path);
    }
    log_finish(&log);
    return has_header;
}

static void scan(struct harvest *harvest, bool looks_inside)
{
    DIR *folder = opendir(harvest->folder);

    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *name = entry->d_name;

        if (fnmatch(LOG_PATTERN, name, 0) != 0 || tfind(name, &harvest->known, compare_names))
            continue;
        if (looks_inside && !look_at(harvest, name))
            continue;
        if (!tsearch(format_text("%s", name), &harvest->known, compare_names))
            fail("out of memory");
    }
    if (folder)
        closedir(folder);
}

void harvest_init(struct harvest *harvest, const char *folder)
{
    *harvest =
        (struct harvest){folder, .id = format_text("%d-%.6f", getpid(), monotonic_seconds())};
    scan(harvest, false);
}

void harvest_finish(struct harvest *harvest)
{
    for (size_t i = 0; i < harvest->count; i++)
        free(harvest->logs[i].path);
    free(harvest->logs);
    free(harvest->id);
    tdestroy(harvest->known, free);
}

static int oldest_first(const void *a, const void *b)
{
    const struct written_log *first = a, *second = b;

    if (first->written != second->written)
        return first->written < second->written ? -1 : 1;
    return strcmp(first->path, second->path);
}

/* The layer may go on under the name of a log that was moved or removed. Frees the path. */
static void forget(struct harvest *harvest, char *path)
{
    char *name = *(char **)tfind(strrchr(path, '/') + 1, &harvest->known, compare_names);

    tdelete(name, &harvest->known, compare_names);
    free(name);
    free(path);
}

void harvest_update(struct harvest *harvest)
{
    size_t kept = 0;

    scan(harvest, true);
    for (size_t i = 0; i < harvest->count; i++) {
        struct written_log log = harvest->logs[i];
        struct stat status;

        if (stat(log.path, &status) != 0) {
            forget(harvest, log.path);
            continue;
        }
        log.written = status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec;
        harvest->logs[kept++] = log;
    }
    harvest->count = kept;
    if (harvest->count)
        qsort(harvest->logs, harvest->count, sizeof(*harvest->logs), oldest_first);
}
