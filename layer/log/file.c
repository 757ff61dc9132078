#include "log/file.h"

#include "base/descriptor.h"
#include "base/folders.h"
#include "base/sandbox.h"
#include "base/say.h"
#include "base/time.h"

#include <presentscope/log_files.h>

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

#define NAME_ATTEMPTS 1000
/* Asking about the path and the disk costs more than a write, as each needs a look for a sandbox.
 */
#define SURVEY_SPACING_NS PS_SECOND

static void warn(struct ps_file *file, const char *action, const char *path)
{
    char text[128];
    int error = errno;
    if (!file->has_warned || file->is_beyond_repair)
        ps_say(PS_WARN, "cannot %s %s: %s; %s", action, path, strerror_r(errno, text, sizeof(text)),
               file->is_beyond_repair ? "logging has stopped" : "it will be tried again");
    file->has_warned = true;
    errno = error;
}

static int open_path(const char *path, int flags)
{
    int opened = PS_UNLESS_SANDBOXED(open(path, flags | O_RDWR | O_NOFOLLOW | O_CLOEXEC, 0600));
    int descriptor = ps_above_standard_streams(opened), error = errno;
    if (opened >= 0 && descriptor < 0 && flags & O_CREAT)
        unlink(path);
    errno = error;
    return descriptor;
}

/* Returns a new empty file, whose name it puts in `path`, or -1. */
static int create(struct ps_file *file)
{
    if (!file->folder[0]) {
        ps_say(PS_WARN, "no directory for the log: set PRESENTSCOPE_DIR or HOME");
        file->is_beyond_repair = true;
        return -1;
    }
    if (ps_is_sandboxed()) {
        PS_WARN_ONCE("cannot create a log: " PS_SANDBOXED);
        file->is_beyond_repair = !file->identity.inode;
        errno = EPERM;
        return -1;
    }
    if (!ps_make_folders(file->folder)) {
        warn(file, "create the log directory", file->folder);
        return -1;
    }
    char path[PS_LOG_PATH_SIZE];
    for (unsigned serial = file->serial; serial < file->serial + NAME_ATTEMPTS; serial++) {
        ps_log_path(path, sizeof(path), file->folder, file->stem, serial);
        int descriptor = open_path(path, O_CREAT | O_EXCL);
        if (descriptor >= 0) {
            memcpy(file->path, path, sizeof(path));
            return descriptor;
        }
        if (errno != EEXIST)
            break;
    }
    warn(file, "create the log", path);
    return -1;
}

/* Appending leaves no hole if the file is truncated between our look at it and our write. */
static void use(struct ps_file *file, int descriptor)
{
    if (ps_is_still(file->descriptor, file->identity) && file->descriptor != descriptor)
        close(file->descriptor);
    file->descriptor = descriptor;
    file->identity = ps_identify(descriptor);
    fcntl(descriptor, F_SETFL, O_APPEND);
    ps_claim_file(descriptor);
    ps_receipt_name(file->receipt, file->path);
    ps_say(PS_INFO, "logging to %s", file->path);
}

/* In the present file, which is empty. */
static void begin_again(struct ps_file *file, struct ps_chunk *chunk)
{
    file->size = 0;
    chunk->written = 0;
    pthread_mutex_lock(&file->lock);
    file->left_behind = chunk->left_behind;
    pthread_mutex_unlock(&file->lock);
}

static bool begin_new_file(struct ps_file *file, struct ps_chunk *chunk)
{
    int descriptor = create(file);
    if (descriptor < 0)
        return false;
    use(file, descriptor);
    begin_again(file, chunk);
    return true;
}

/* For when the app has closed every descriptor, ours too. */
static bool reopen(struct ps_file *file, struct ps_chunk *chunk)
{
    int descriptor = open_path(file->path, O_NONBLOCK);
    if (descriptor >= 0 && ps_is_still(descriptor, file->identity)) {
        use(file, descriptor);
        return true;
    }
    if (descriptor >= 0) {
        close(descriptor);
        errno = ESTALE;
    }
    bool is_gone = errno == ESTALE || errno == ENOENT;
    if (is_gone && chunk->can_begin_log)
        return begin_new_file(file, chunk);
    file->is_beyond_repair = is_gone;
    warn(file, "reopen the log", file->path);
    return false;
}

/* A file that has lost its name can still be read through our descriptor. */
static bool restore(struct ps_file *file)
{
    int copy = create(file);
    if (copy < 0)
        return false;
    for (off_t done = 0; done < file->size;) {
        if (sendfile(copy, file->descriptor, &done, (size_t)1 << 30) <= 0) {
            warn(file, "restore the log", file->path);
            unlink(file->path);
            close(copy);
            return false;
        }
    }
    use(file, copy);
    return true;
}

static struct ps_disk disk_of(const struct ps_file *file)
{
    return ps_is_sandboxed() ? (struct ps_disk){INT64_MAX, INT64_MAX}
                             : ps_disk_of(file->descriptor);
}

static bool was_moved(const struct ps_file *file)
{
    struct stat status;
    if (PS_UNLESS_SANDBOXED(stat(file->path, &status)) != 0)
        return errno == ENOENT;
    return status.st_dev != file->identity.device || status.st_ino != file->identity.inode;
}

static bool make_ready(struct ps_file *file, struct ps_chunk *chunk, bool surveys)
{
    struct stat status;
    if (!file->identity.inode)
        return begin_new_file(file, chunk);
    if (!ps_is_still(file->descriptor, file->identity) && !reopen(file, chunk))
        return false;
    if (fstat(file->descriptor, &status) != 0)
        return true;

    bool is_truncated = status.st_size < file->size;
    /* Someone who removes a large log may want the room. */
    if (status.st_nlink == 0 && !is_truncated && file->size < disk_of(file).spare)
        return restore(file);
    if (!chunk->can_begin_log)
        return true;
    if (status.st_nlink == 0 || (is_truncated && status.st_size > 0))
        return begin_new_file(file, chunk);
    if (is_truncated)
        begin_again(file, chunk);
    /* After a chroot it only seems to have moved, and the old file is the one that can be had. */
    if (surveys && was_moved(file))
        begin_new_file(file, chunk);
    return true;
}

static void survey_disk(struct ps_file *file)
{
    struct ps_disk disk = disk_of(file);
    if (disk.spare < 0)
        file->is_disk_low = true;
    file->room = ps_max(disk.room_for_a_save, 1);
    file->unsurveyed_room = disk.spare / 16;
    file->surveyed_ns = ps_now();
}

static int write_to_disk(struct ps_file *file, struct ps_chunk *chunk)
{
    file->unsurveyed_room -= (int64_t)chunk->used;
    bool surveys = file->unsurveyed_room <= 0 || chunk->is_last ||
                   ps_now() - file->surveyed_ns >= SURVEY_SPACING_NS;
    if (!make_ready(file, chunk, surveys))
        return errno ? errno : EIO;
    int error = 0;
    while (!error && chunk->written < chunk->used) {
        ssize_t count =
            write(file->descriptor, chunk->bytes + chunk->written, chunk->used - chunk->written);
        if (count < 0) {
            error = errno;
            warn(file, "write the log", file->path);
        } else {
            chunk->written += (size_t)count;
            file->size += count;
        }
    }
    if (surveys || error)
        survey_disk(file);
    return error;
}

static int send_to_viewer(struct ps_file *file, struct ps_chunk *chunk)
{
    ssize_t sent = -1;
    errno = EBADF;
    if (ps_is_still(file->descriptor, file->identity))
        sent = send(file->descriptor, chunk->bytes + chunk->written, chunk->used - chunk->written,
                    MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN)
        file->is_beyond_repair = true;
    chunk->written += sent < 0 ? 0 : (size_t)sent;
    return chunk->written < chunk->used ? EAGAIN : 0;
}

int ps_file_append(struct ps_file *file, struct ps_chunk *chunk)
{
    int error = 0;
    if (file->is_beyond_repair)
        return 0;
    if (file->destination == PS_TO_DISK)
        error = write_to_disk(file, chunk);
    else if (file->destination == PS_TO_SOCKET)
        error = send_to_viewer(file, chunk);
    else if (file->destination == PS_TO_BOX)
        ps_black_box_append(file->box, chunk->bytes, chunk->used, chunk->can_begin_log);
    return file->is_beyond_repair ? 0 : error;
}

void ps_file_close(struct ps_file *file)
{
    if (ps_is_still(file->descriptor, file->identity)) {
        /* The child of a fork may have it open too. */
        if (file->destination == PS_TO_SOCKET)
            shutdown(file->descriptor, SHUT_RDWR);
        close(file->descriptor);
    }
    ps_receipt_settle(file->receipt,
                      file->is_beyond_repair ? "the log could not be written" : NULL);
}
