/* The part of files.h that loads logs. */
#include "log/files.h"

#include "base/output.h"
#include "log/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROGRESS_AFTER_S 0.5
#define PROGRESS_EVERY_S 0.1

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
            free(log->name);
            log->name = format_text("%s (%zu of %zu)", intake->name, i + 1, read->count);
        }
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

bool log_load(struct log *log, const char *path, double from, double to)
{
    struct logs logs = {0};
    size_t longest = 0;

    *log = (struct log){0};
    if (!logs_load(&logs, path, from, to) || logs.count == 0)
        return false;
    for (size_t i = 1; i < logs.count; i++)
        longest = logs.items[i].frame_count > logs.items[longest].frame_count ? i : longest;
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
