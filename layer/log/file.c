#include "log/file.h"

#include "base/config.h"
#include "base/thread.h"
#include "base/time.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUFFER_SIZE (64 * 1024 + PS_LOG_ROOM)
#define NAME_ATTEMPTS 1000

static char buffers[2][BUFFER_SIZE];

static struct log_file {
    /* The worker's. */
    int filling;
    size_t filled;
    bool running;
    pthread_t thread;
    int64_t handed_over_ns;

    /* Set by the worker, which then posts `work`; cleared by the writer. 0 asks it to end. */
    _Atomic size_t to_write;
    sem_t work;

    /* The writer's while it runs. */
    char stem[128], path[PATH_MAX + 160];
    bool created, is_open, failed;
    int descriptor;
    struct stat identity;
} file;

static void fail(const char *action, const char *path)
{
    char text[128];
    ps_say(PS_WARN, "cannot %s %s: %s; logging has stopped", action, path,
           strerror_r(errno, text, sizeof(text)));
    file.failed = true;
}

static bool make_folders(const char *folder)
{
    char path[PATH_MAX];
    for (size_t end = 1; folder[end - 1]; end++) {
        if (folder[end] != '/' && folder[end] != '\0')
            continue;
        snprintf(path, sizeof(path), "%.*s", (int)end, folder);
        if (access(path, F_OK) != 0 && mkdir(path, 0700) != 0 && errno != EEXIST)
            return false;
    }
    return true;
}

static bool open_path(int flags)
{
    int descriptor = open(file.path, flags | O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (descriptor >= 0 && descriptor <= STDERR_FILENO) {
        /* The app closed a standard stream; what it prints there must not reach the log. */
        int standard = descriptor;
        descriptor = fcntl(standard, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(standard);
    }
    file.descriptor = descriptor;
    file.is_open = descriptor >= 0;
    return file.is_open;
}

static void create(void)
{
    if (!ps_config.dir[0]) {
        ps_say(PS_WARN, "no folder for the log: set PRESENTSCOPE_DIR or HOME");
        file.failed = true;
        return;
    }
    if (!make_folders(ps_config.dir)) {
        fail("create the log folder", ps_config.dir);
        return;
    }
    for (int attempt = 1; attempt <= NAME_ATTEMPTS; attempt++) {
        char suffix[16] = "";
        if (attempt > 1)
            snprintf(suffix, sizeof(suffix), "-%d", attempt);
        snprintf(file.path, sizeof(file.path), "%s/%s%s.jsonl", ps_config.dir, file.stem, suffix);
        if (open_path(O_CREAT | O_EXCL) || errno != EEXIST)
            break;
    }
    file.created = file.is_open && fstat(file.descriptor, &file.identity) == 0;
    if (file.created)
        ps_say(PS_INFO, "logging to %s", file.path);
    else
        fail("create the log", file.path);
}

/* An app that closes every descriptor may have given our number to a file of its own. */
static bool holds_our_file(void)
{
    struct stat now;
    return file.is_open && fstat(file.descriptor, &now) == 0 &&
           now.st_dev == file.identity.st_dev && now.st_ino == file.identity.st_ino;
}

static void close_file(void)
{
    if (holds_our_file())
        close(file.descriptor);
    file.is_open = false;
}

static void reopen(void)
{
    if (open_path(O_NONBLOCK) && !holds_our_file()) {
        close(file.descriptor);
        file.is_open = false;
        errno = ESTALE;
    }
    if (!file.is_open)
        fail("reopen the log", file.path);
}

static void write_all(const char *bytes, size_t length)
{
    if (file.failed)
        return;
    if (!file.created)
        create();
    else if (!holds_our_file())
        reopen();

    while (length && !file.failed) {
        ssize_t written = write(file.descriptor, bytes, length);
        if (written >= 0) {
            bytes += written;
            length -= (size_t)written;
        } else if (errno != EINTR) {
            fail("write the log", file.path);
        }
    }
}

static void *run_writer(void *unused)
{
    for (;;) {
        if (sem_wait(&file.work) != 0)
            continue;
        size_t length = atomic_load(&file.to_write);
        if (length == 0)
            break;
        write_all(buffers[!file.filling], length);
        atomic_store(&file.to_write, 0);
    }
    close_file();
    return unused;
}

void ps_log_name(const char *stem)
{
    snprintf(file.stem, sizeof(file.stem), "%s", stem);
}

bool ps_log_has_room(void)
{
    return BUFFER_SIZE - file.filled >= PS_LOG_ROOM || ps_log_flush();
}

char *ps_log_tail(size_t *size)
{
    *size = BUFFER_SIZE - file.filled;
    return buffers[file.filling] + file.filled;
}

void ps_log_advance(size_t length)
{
    file.filled += length;
}

bool ps_log_flush(void)
{
    if (file.filled == 0)
        return true;
    if (atomic_load(&file.to_write))
        return false;
    if (!file.running) {
        sem_init(&file.work, 0, 0);
        file.running = ps_thread_start(&file.thread, "presentscope-io", run_writer, NULL);
    }

    if (file.running) {
        file.filling = !file.filling;
        file.handed_over_ns = ps_now();
        atomic_store(&file.to_write, file.filled);
        sem_post(&file.work);
    } else {
        /* Late results are better than no log. */
        write_all(buffers[file.filling], file.filled);
        close_file();
    }
    file.filled = 0;
    return true;
}

int64_t ps_log_stall_ns(void)
{
    return atomic_load(&file.to_write) ? ps_now() - file.handed_over_ns : 0;
}

bool ps_log_try_close(void)
{
    if (!ps_log_flush() || atomic_load(&file.to_write))
        return false;
    if (file.running) {
        sem_post(&file.work);
        pthread_join(file.thread, NULL);
        sem_destroy(&file.work);
        file.running = false;
    }
    return true;
}

void ps_log_forget(void)
{
    close_file();
    file = (struct log_file){0};
}
