#include "log/recovery.h"

#include "base/output.h"
#include "log/box_log.h"

#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <presentscope/log_files.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_BOX_SIZE (128 << 20)
#define MOST_SERIAL 1000
#define PLAIN_NAME "[!.]*" /* with FNM_PATHNAME: an app in a sandbox may have written anything */

/* Flatpak and Snap give each app a folder of its own inside the runtime folder. */
static void list_boxes(struct paths *boxes)
{
    char *usual = format_text("/run/user/%u", (unsigned)geteuid());
    const char *runtime = variable("XDG_RUNTIME_DIR", usual);
    char *flatpak = format_text("%s/app", runtime);
    struct paths folders = {0};

    paths_add(&folders, PS_BOX_FOLDER);
    paths_add(&folders, runtime);
    paths_add_matches(&folders, flatpak, "[!.]*");
    paths_add_matches(&folders, runtime, "snap.*");
    for (size_t i = 0; i < folders.count; i++)
        paths_add_matches(boxes, folders.items[i], PS_BOX_PREFIX "*");
    paths_finish(&folders);
    free(flatpak);
    free(usual);
}

/* Reads up to `size` bytes of it into zeroed memory. Returns NULL unless it has a log to give. */
static struct ps_box *read_box(int descriptor, size_t size)
{
    struct ps_box *box = allocate(1, size);

    if (pread(descriptor, box, size, 0) != (ssize_t)size || box->state != PS_BOX_IN_USE ||
        box->text_size <= PS_BOX_LONGEST_WRITE || box->text_size > MOST_BOX_SIZE) {
        free(box);
        return NULL;
    }
    box->save[sizeof(box->save) - 1] = '\0';
    box->stem[sizeof(box->stem) - 1] = '\0';
    box->folder[sizeof(box->folder) - 1] = '\0';
    return box;
}

/* Returns a descriptor if it is this user's, and its app has gone; else -1. */
static int open_dead_box(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;

    if (descriptor < 0 || (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
                           status.st_uid == geteuid() && !ps_is_file_claimed(descriptor)))
        return descriptor;
    close(descriptor);
    return -1;
}

/* As realpath(), although its last parts may not exist yet. The caller frees it. */
static char *real_folder(const char *path)
{
    char *real = realpath(path, NULL),
         *copies[] = {format_text("%s", path), format_text("%s", path)};
    const char *parent = dirname(copies[0]);

    if (!real && strcmp(parent, path) != 0) {
        char *start = real_folder(parent);
        real = format_text("%s/%s", strcmp(start, "/") == 0 ? "" : start, basename(copies[1]));
        free(start);
    }
    free(copies[0]);
    free(copies[1]);
    return real ? real : format_text("%s", path);
}

static bool is_named(const char *folder, const char *const *words, size_t count)
{
    struct ps_settings settings;
    char *wanted = real_folder(folder);
    bool found = false;

    ps_settings_from_environment(&settings, NULL);
    for (size_t i = 0; i <= count && !found; i++) {
        const char *word = i < count ? words[i] : settings.dir, *value = strchr(word, '=');
        char *real = real_folder(word[0] == '-' && value ? value + 1 : word);

        found = word[0] && strcmp(real, wanted) == 0;
        free(real);
    }
    free(wanted);
    return found;
}

/* Creates an empty file under the first name that is free. The caller frees the path. */
static char *reserve_name(const struct ps_box *box)
{
    char path[sizeof(box->folder) + sizeof(box->stem) + 32];

    for (unsigned serial = 1; serial < MOST_SERIAL; serial++) {
        ps_log_path(path, sizeof(path), box->folder, box->stem, serial);
        int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (descriptor >= 0) {
            close(descriptor);
            return format_text("%s", path);
        }
        if (errno != EEXIST)
            break;
    }
    return NULL;
}

/* The path of its automatic save, if that is still there and is from the same process. */
static char *find_save(const struct ps_box *box)
{
    const char *pid = strrchr(box->stem, '-');
    char *path = format_text("%s/%s", box->folder, box->save);
    struct log log = {0};
    bool is_there = pid && fnmatch(PLAIN_NAME, box->save, FNM_PATHNAME) == 0 &&
                    log_peek(&log, path) && log.pid == strtod(pid + 1, NULL);

    log_finish(&log);
    if (!is_there)
        free(path);
    return is_there ? path : NULL;
}

static bool has_second_line(const char *path)
{
    FILE *file = fopen(path, "re");
    int byte = 0;

    while (file && byte != EOF && byte != '\n')
        byte = getc(file);
    bool has_more = !file || getc(file) != EOF;
    if (file)
        fclose(file);
    return has_more;
}

/* The path of its last log, if the app died before it could write a frame or tell the box. */
static char *find_stub(const struct ps_box *box)
{
    char path[sizeof(box->folder) + sizeof(box->stem) + 32], *stub = NULL;
    struct stat status;

    for (unsigned serial = 1; serial < MOST_SERIAL; serial++) {
        ps_log_path(path, sizeof(path), box->folder, box->stem, serial);
        if (lstat(path, &status) != 0)
            break;
        free(stub);
        stub = S_ISREG(status.st_mode) && !has_second_line(path) ? format_text("%s", path) : NULL;
    }
    return stub;
}

static bool fill(FILE *file, const struct buffer *text, int64_t date_ns)
{
    struct timespec date = {date_ns / (int64_t)NS_PER_S, date_ns % (int64_t)NS_PER_S};

    if (fwrite(text->bytes, text->size, 1, file) != 1 || fflush(file) != 0 ||
        fsync(fileno(file)) != 0)
        return false;
    /* The newest log is the one whose app ran last, not the one that was recovered last. */
    futimens(fileno(file), (struct timespec[]){date, date});
    return true;
}

/* Returns false, with errno set, if the box is still needed. */
static bool write_log(const struct ps_box *box, struct paths *new_logs)
{
    char *draft = format_text("%s/.recovering-XXXXXX", box->folder), *path = NULL;
    int descriptor = make_folders(box->folder, S_IRWXU) ? mkostemp(draft, O_CLOEXEC) : -1;
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");

    if (!file) {
        free(draft);
        return false;
    }
    int64_t room = ps_disk_of(descriptor).room_for_a_save;
    struct box_log log =
        log_of_box(box, box->most_bytes > 0 && box->most_bytes < room ? box->most_bytes : room);
    char *save = log.contains_save ? find_save(box) : NULL;

    if (!save)
        save = find_stub(box);
    if (log.text.size && fill(file, &log.text, box->date_ns))
        path = save ? format_text("%s", save) : reserve_name(box);
    bool is_written = path && rename(draft, path) == 0;
    int error = errno;
    if (!is_written)
        unlink(draft);
    else if (!new_logs)
        warn("an app ended without exiting; its last seconds are now in %s", path);
    else if (!save)
        paths_add(new_logs, path);
    fclose(file);
    free(log.text.bytes);
    free(save);
    free(path);
    free(draft);
    errno = error;
    return is_written || !log.text.size;
}

static void recover(const char *path, int descriptor, const struct ps_box *head,
                    struct paths *new_logs)
{
    struct stat status;

    /* Another command may be at it. Its log is there once we have the lock. */
    flock(descriptor, LOCK_EX);
    if (fstat(descriptor, &status) != 0 || status.st_nlink == 0)
        return;
    struct ps_box *box = read_box(descriptor, sizeof(*head) + head->text_size);
    if (!box || box->text_size != head->text_size || strcmp(box->folder, head->folder) != 0 ||
        fnmatch(PLAIN_NAME, box->stem, FNM_PATHNAME) != 0 || write_log(box, new_logs))
        unlink(path);
    else
        warn("cannot write a dead app's last seconds to %s: %s; the next command tries again",
             box->folder, strerror(errno));
    free(box);
}

/* Its app had finished with it, but never got to remove it. */
static bool is_done_with(int descriptor)
{
    uint32_t state;

    return pread(descriptor, &state, sizeof(state), offsetof(struct ps_box, state)) > 0 &&
           state == PS_BOX_DONE;
}

static void visit_boxes(const char *const *words, size_t count, struct paths *new_logs,
                        struct paths *folders)
{
    struct paths boxes = {0};

    list_boxes(&boxes);
    for (size_t i = 0; i < boxes.count; i++) {
        int descriptor = open_dead_box(boxes.items[i]);
        struct ps_box *head = descriptor < 0 ? NULL : read_box(descriptor, sizeof(*head));

        if (head && folders && !paths_contain(folders, head->folder))
            paths_add(folders, head->folder);
        else if (head && !folders && is_named(head->folder, words, count))
            recover(boxes.items[i], descriptor, head, new_logs);
        else if (descriptor >= 0 && is_done_with(descriptor))
            unlink(boxes.items[i]);
        free(head);
        if (descriptor >= 0)
            close(descriptor);
    }
    paths_finish(&boxes);
}

void recover_logs(const char *const *words, size_t count, struct paths *new_logs)
{
    visit_boxes(words, count, new_logs, NULL);
}

void list_folders_with_boxes(struct paths *folders)
{
    visit_boxes(NULL, 0, NULL, folders);
}
