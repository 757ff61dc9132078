#include "log/file.h"

#include "base/descriptor.h"
#include "base/folders.h"
#include "base/say.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define NAME_ATTEMPTS 1000
#define DISK_RESERVE (UINT64_C(64) << 20)

static void warn(struct ps_file *file, const char *action, const char *path)
{
    char text[128];
    if (!file->has_warned || file->is_beyond_repair)
        ps_say(PS_WARN, "cannot %s %s: %s; %s", action, path, strerror_r(errno, text, sizeof(text)),
               file->is_beyond_repair ? "logging has stopped" : "it will be tried again");
    file->has_warned = true;
}

static int open_path(const char *path, int flags)
{
    int opened = open(path, flags | O_RDWR | O_NOFOLLOW | O_CLOEXEC, 0600);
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
    if (!ps_make_folders(file->folder)) {
        warn(file, "create the log directory", file->folder);
        return -1;
    }
    int descriptor = -1;
    for (unsigned serial = file->serial; serial < file->serial + NAME_ATTEMPTS; serial++) {
        char suffix[16] = "";
        if (serial > 1)
            snprintf(suffix, sizeof(suffix), "-%u", serial);
        snprintf(file->path, sizeof(file->path), "%s/%s%s.jsonl", file->folder, file->stem, suffix);
        descriptor = open_path(file->path, O_CREAT | O_EXCL);
        if (descriptor >= 0 || errno != EEXIST)
            break;
    }
    if (descriptor < 0) {
        warn(file, "create the log", file->path);
        return -1;
    }
    ps_say(PS_INFO, "logging to %s", file->path);
    ps_receipt_name(file->receipt, file->path);
    return descriptor;
}

static bool use(struct ps_file *file, int descriptor)
{
    if (descriptor < 0)
        return false;
    file->descriptor = descriptor;
    file->identity = ps_identify(descriptor);
    return true;
}

/* For when the app has closed every descriptor, ours too. */
static bool reopen(struct ps_file *file)
{
    int descriptor = open_path(file->path, O_NONBLOCK);
    if (descriptor >= 0 && ps_is_still(descriptor, file->identity)) {
        lseek(descriptor, 0, SEEK_END);
        return use(file, descriptor);
    }
    if (descriptor >= 0) {
        close(descriptor);
        errno = ESTALE;
    }
    file->is_beyond_repair = errno == ESTALE || errno == ENOENT;
    warn(file, "reopen the log", file->path);
    return false;
}

/* A file that has lost its name can still be read through our descriptor. */
static bool restore_if_removed(struct ps_file *file)
{
    struct stat status;
    if (fstat(file->descriptor, &status) != 0 || status.st_nlink > 0)
        return true;
    int copy = create(file);
    if (copy < 0)
        return false;
    for (off_t done = 0; done < status.st_size;) {
        if (sendfile(copy, file->descriptor, &done, (size_t)1 << 30) <= 0) {
            warn(file, "restore the log", file->path);
            unlink(file->path);
            close(copy);
            return false;
        }
    }
    close(file->descriptor);
    return use(file, copy);
}

static bool make_ready(struct ps_file *file)
{
    if (!file->identity.inode)
        return use(file, create(file));
    return ps_is_still(file->descriptor, file->identity) ? restore_if_removed(file) : reopen(file);
}

/* The reserve is for the user, and for our own lines that are on their way. A tiny disk has less.
 */
static bool is_disk_low(int descriptor)
{
    struct statvfs disk;
    return fstatvfs(descriptor, &disk) == 0 && disk.f_bavail < disk.f_blocks / 4 &&
           (uint64_t)disk.f_bavail * disk.f_frsize < DISK_RESERVE;
}

static size_t send_to_viewer(struct ps_file *file, const char *bytes, size_t length)
{
    ssize_t sent = -1;
    errno = EBADF;
    if (!file->is_beyond_repair && ps_is_still(file->descriptor, file->identity))
        sent = send(file->descriptor, bytes, length, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0 || errno == EAGAIN)
        return sent < 0 ? 0 : (size_t)sent;
    file->is_beyond_repair = true;
    return length;
}

size_t ps_file_append(struct ps_file *file, const char *bytes, size_t length)
{
    if (file->is_socket)
        return send_to_viewer(file, bytes, length);
    size_t done = 0;
    bool is_ready = file->is_beyond_repair ? false : make_ready(file);
    while (is_ready && done < length) {
        ssize_t written = write(file->descriptor, bytes + done, length - done);
        if (written < 0) {
            warn(file, "write the log", file->path);
            break;
        }
        done += (size_t)written;
    }
    if (is_ready && is_disk_low(file->descriptor))
        file->is_disk_low = true;
    return file->is_beyond_repair ? length : done;
}

void ps_file_close(struct ps_file *file)
{
    if (ps_is_still(file->descriptor, file->identity)) {
        /* The child of a fork may have it open too. */
        if (file->is_socket)
            shutdown(file->descriptor, SHUT_RDWR);
        close(file->descriptor);
    }
    ps_receipt_settle(file->receipt,
                      file->is_beyond_repair ? "the log could not be written" : NULL);
}
