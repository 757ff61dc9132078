#include "log/files.h"

#include "log/reader.h"
#include "output.h"
#include "support.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <presentscope/settings.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROGRESS_AFTER_S 0.5
#define PROGRESS_EVERY_S 0.1

void paths_add(struct paths *paths, const char *path)
{
    paths->items = grow(paths->items, paths->count, sizeof(*paths->items));
    paths->items[paths->count++] = format_text("%s", path);
}

bool paths_contain(const struct paths *paths, const char *path)
{
    return find_word(path, (const char *const *)paths->items, paths->count) >= 0;
}

void paths_finish(struct paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    free(paths->items);
    *paths = (struct paths){0};
}

void paths_add_matches(struct paths *paths, const char *folder, const char *pattern)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);

    for (int i = 0; i < count; i++) {
        const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
        char *path = format_text("%s%s%s", folder, slash, entries[i]->d_name);

        if (fnmatch(pattern, entries[i]->d_name, 0) == 0)
            paths_add(paths, path);
        free(path);
        free(entries[i]);
    }
    free(entries);
}

bool is_folder(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

void paths_add_logs(struct paths *paths, const char *file_or_folder)
{
    size_t before = paths->count;

    if (is_folder(file_or_folder))
        paths_add_matches(paths, file_or_folder, LOG_PATTERN);
    else
        paths_add(paths, file_or_folder);
    if (paths->count == before)
        fail("there is no log (*.jsonl) in %s", file_or_folder);
}

const char *default_log_folder(void)
{
    static struct ps_settings settings;

    ps_settings_from_environment(&settings, NULL);
    if (!settings.dir[0])
        fail("there is no log folder: set PRESENTSCOPE_DIR or HOME");
    return settings.dir;
}

char *newest_log(const char *folder)
{
    struct paths paths = {0};
    const char *newest = NULL;
    double latest = -INFINITY;

    paths_add_matches(&paths, folder, LOG_PATTERN);
    for (size_t i = 0; i < paths.count; i++) {
        struct stat status;

        if (stat(paths.items[i], &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        double written = status.st_mtim.tv_sec + status.st_mtim.tv_nsec / NS_PER_S;
        if (written >= latest) {
            latest = written;
            newest = paths.items[i];
        }
    }
    char *path = newest ? format_text("%s", newest) : NULL;
    paths_finish(&paths);
    return path;
}

static bool read_all(struct reader *reader)
{
    struct stat status;
    double size = fstat(reader->descriptor, &status) == 0 ? (double)status.st_size : 0;
    double next_report = isatty(STDERR_FILENO) ? monotonic_seconds() + PROGRESS_AFTER_S : INFINITY;
    enum read_result result;
    int width = 0;

    while ((result = reader_step(reader)) == READ_MORE) {
        if (monotonic_seconds() < next_report)
            continue;
        next_report = monotonic_seconds() + PROGRESS_EVERY_S;
        width = fprintf(stderr, "\rReading: %zu frames", reader->records.log->frame_count);
        if (size >= reader->bytes_read)
            width += fprintf(stderr, ", %.0f%%", 100.0 * reader->bytes_read / size);
    }
    if (width)
        fprintf(stderr, "\r%*s\r", width, "");
    return result == READ_NOTHING && reader_end(reader);
}

bool log_load(struct log *log, const char *path, double from, double to)
{
    bool is_stdin = strcmp(path, "-") == 0;
    int descriptor = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    struct reader reader;

    if (descriptor < 0) {
        warn("%s: %s", path, strerror(errno));
        *log = (struct log){0};
        return false;
    }
    protect_input(descriptor, is_stdin ? "stdin" : path);
    reader_init(&reader, log, descriptor, is_stdin ? "stdin" : path);
    bool loaded = read_all(&reader);
    if (!loaded)
        warn("%s", reader.error);
    else if (reader.unfinished)
        warn("%s:%zu: the last line is cut short and was left out", log->name, reader.unfinished);
    if (loaded && log->missing > 0)
        warn("%s: %.0f frame line%s missing; intervals across the gaps are left out", log->name,
             log->missing, log->missing == 1 ? " is" : "s are");
    reader_finish(&reader);
    if (!is_stdin)
        close(descriptor);
    if (loaded)
        log_arrange(log, from, to);
    return loaded;
}

bool logs_load(struct logs *logs, const char *path, double from, double to)
{
    logs->items = grow(logs->items, logs->count, sizeof(*logs->items));
    return log_load(&logs->items[logs->count++], path, from, to);
}

void logs_finish(struct logs *logs)
{
    for (size_t i = 0; i < logs->count; i++)
        log_finish(&logs->items[i]);
    free(logs->items);
    *logs = (struct logs){0};
}

bool log_peek(struct log *log, const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct reader reader;

    reader_init(&reader, log, descriptor, path);
    reader_step(&reader);
    bool has_header = reader.records.has_header;
    reader_finish(&reader);
    if (descriptor >= 0)
        close(descriptor);
    return has_header;
}
