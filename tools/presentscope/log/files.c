#include "log/files.h"

#include "base/output.h"
#include "base/support.h"
#include "log/launches.h"
#include "log/publishing.h"
#include "log/reader.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <presentscope/settings.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define COMPRESSED "?(.gz|.zst)"
#define RUN_NOTE "/.last-run-left-no-log"
#define MOST_LOGS_OF_A_LAUNCH 64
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

        if (fnmatch(pattern, entries[i]->d_name, FNM_EXTMATCH) == 0)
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

static int compare_texts(const void *a, const void *b)
{
    return strcoll(*(char *const *)a, *(char *const *)b);
}

/* As `gzip -k` leaves it. `all` is in order. */
static bool has_plain_twin(const struct paths *all, const char *path)
{
    char *plain = format_text("%.*s", (int)(strrchr(path, '.') - path), path);
    bool found = bsearch(&plain, all->items, all->count, sizeof(*all->items), compare_texts);

    free(plain);
    return found;
}

static void add_each_once(struct paths *paths, const char *folder, const char *pattern)
{
    struct paths all = {0};

    paths_add_matches(&all, folder, pattern);
    for (size_t i = 0; i < all.count; i++) {
        if (!has_plain_twin(&all, all.items[i]))
            paths_add(paths, all.items[i]);
    }
    paths_finish(&all);
}

/* Beside logs, a capture is most likely an export of one of them, and must not count twice. */
static void add_folder(struct paths *paths, const char *folder, bool says_what_is_left_out)
{
    struct paths others = {0};
    size_t before = paths->count, left_out = 0;
    const char *first = NULL;

    add_each_once(paths, folder, LOG_PATTERN COMPRESSED);
    add_each_once(&others, folder, "*.@(csv|CSV|tsv|json)" COMPRESSED);
    bool has_logs = paths->count > before;
    for (size_t i = 0; i < others.count; i++) {
        if (!has_logs && is_capture(others.items[i]))
            paths_add(paths, others.items[i]);
        else if (left_out++ == 0)
            first = others.items[i];
    }
    if (left_out && says_what_is_left_out)
        warn("left out %s%s: %s", first, left_out > 1 ? " and more of its kind" : "",
             has_logs ? "of a directory with presentscope's logs, only those are read"
                      : "it is not a capture with frames");
    paths_finish(&others);
}

void paths_add_logs(struct paths *paths, const char *file_or_folder)
{
    size_t before = paths->count;

    if (is_folder(file_or_folder))
        add_folder(paths, file_or_folder, true);
    else
        paths_add(paths, file_or_folder);
    if (paths->count == before)
        fail("there is no log (*.jsonl) or capture (*.csv, *.json) in %s", file_or_folder);
}

const char *default_log_folder(void)
{
    static struct ps_settings settings;

    ps_settings_from_environment(&settings, NULL);
    if (!settings.dir[0])
        fail("there is no log directory: set PRESENTSCOPE_DIR or HOME");
    return settings.dir;
}

struct file {
    const char *path;
    double written; /* CLOCK_REALTIME, in nanoseconds */
};

static bool find_file(struct file *file, const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    *file = (struct file){path, status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec};
    return true;
}

static int newest_first(const void *a, const void *b)
{
    const struct file *first = a, *second = b;

    if (first->written != second->written)
        return first->written < second->written ? 1 : -1;
    return strcmp(second->path, first->path);
}

void note_run(const char *folder, const char *why_no_log)
{
    char *path = format_text("%s" RUN_NOTE, folder);
    struct paths logs = {0};

    unlink(path);
    if (why_no_log)
        add_folder(&logs, folder, false);

    FILE *note = logs.count ? fopen(path, "wxe") : NULL;
    if (note) {
        fputs(why_no_log, note);
        fclose(note);
    }
    paths_finish(&logs);
    free(path);
}

static void fail_if_a_run_came_after(const char *folder, const struct file *newest)
{
    char *path = format_text("%s" RUN_NOTE, folder), why[1024] = "";
    struct file file;
    FILE *note =
        find_file(&file, path) && file.written >= newest->written ? fopen(path, "re") : NULL;

    free(path);
    if (!note)
        return;
    why[fread(why, 1, sizeof(why) - 1, note)] = '\0';
    fclose(note);
    fail("the last run wrote no log: %s. To use an older log, name it; the newest is %s", why,
         newest->path);
}

char *newest_log(const char *folder)
{
    struct paths paths = {0}, newest = {0};
    char *path = NULL;
    size_t count = 0;

    add_folder(&paths, folder, false);
    struct file *files = allocate(paths.count, sizeof(*files));
    for (size_t i = 0; i < paths.count; i++)
        count += find_file(&files[count], paths.items[i]);
    if (count) {
        qsort(files, count, sizeof(*files), newest_first);
        fail_if_a_run_came_after(folder, files);
        for (size_t i = 0; i < count && i < MOST_LOGS_OF_A_LAUNCH; i++)
            paths_add(&newest, files[i].path);
        path = format_text("%s", game_of_newest(&newest));
    }
    free(files);
    paths_finish(&newest);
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

    while ((result = reader_advance(reader)) == READ_MORE) {
        if (monotonic_seconds() < next_report)
            continue;
        next_report = monotonic_seconds() + PROGRESS_EVERY_S;
        width = fprintf(stderr, "\rReading: %zu frames", reader->intake.log->frame_count);

        double done = (double)lseek(reader->descriptor, 0, SEEK_CUR);
        if (done > 0 && done <= size)
            width += fprintf(stderr, ", %.0f%%", 100 * done / size);
    }
    if (width)
        fprintf(stderr, "\r%*s\r", width, "");
    return result == READ_NOTHING && reader_end(reader);
}

static void warn_of_damage(const struct log *log)
{
    if (log->missing > 0 && log->kind == CAPTURE_PRESENTSCOPE)
        warn("%s: %.0f frame line%s missing; intervals across the gaps are left out", log->name,
             log->missing, log->missing == 1 ? " is" : "s are");
    if (log->backward > 0)
        warn("%s: the display times go backward; %.0f frame%s as unknown", log->name, log->backward,
             log->backward == 1 ? " counts" : "s count");
}

static void hand_over(struct logs *logs, struct intake *intake, double from, double to)
{
    struct logs *read = &intake->earlier;

    logs_add(read, intake->log);
    for (size_t i = 0; i < intake->warning_count; i++)
        warn("%s", intake->warnings[i]);
    for (size_t i = 0; i < read->count; i++) {
        struct log *log = &read->items[i];

        if (read->count > 1) {
            char *name = log->name;

            log->name = format_text("%s (%zu of %zu)", name, i + 1, read->count);
            free(name);
        }
        make_name_publishable(&log->app);
        make_name_publishable(&log->app_title);
        log_arrange(log, from, to);
        warn_of_damage(log);
        logs_add(logs, log);
    }
}

bool logs_load(struct logs *logs, const char *path, double from, double to)
{
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "stdin" : path;
    int descriptor = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    struct reader reader;
    struct log log;

    if (descriptor < 0) {
        warn("%s: %s", path, strerror(errno));
        return false;
    }
    protect_input(descriptor, name);
    reader_init(&reader, &log, descriptor, name);
    bool loaded = read_all(&reader);
    if (loaded)
        hand_over(logs, &reader.intake, from, to);
    else
        warn("%s", reader.intake.error);
    reader_finish(&reader);
    log_finish(&log);
    if (!is_stdin)
        close(descriptor);
    return loaded;
}

static size_t length(const struct log *log)
{
    return log->sampled ? log->samples.count : frames_in_range(log);
}

bool log_load(struct log *log, const char *path, double from, double to)
{
    struct logs logs = {0};
    size_t longest = 0;

    *log = (struct log){0};
    if (!logs_load(&logs, path, from, to) || logs.count == 0)
        return false;
    for (size_t i = 1; i < logs.count; i++)
        longest = length(&logs.items[i]) > length(&logs.items[longest]) ? i : longest;
    *log = logs.items[longest];
    logs.items[longest] = (struct log){0};
    if (logs.count > 1)
        warn("the file holds %zu logs; using the one with the most frames, %s", logs.count,
             log->name);
    logs_finish(&logs);
    return true;
}

static enum content peek(struct log *log, const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct reader reader;

    reader_init(&reader, log, descriptor, path);
    enum content content = reader_peek(&reader);
    reader_finish(&reader);
    if (descriptor >= 0)
        close(descriptor);
    return content;
}

bool log_peek(struct log *log, const char *path)
{
    return peek(log, path) == CONTENT_LOG;
}

bool is_capture(const char *path)
{
    struct log log;
    enum content content = peek(&log, path);

    log_finish(&log);
    return content == CONTENT_CAPTURE;
}
