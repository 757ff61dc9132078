#include "log/black_box.h"

#include "base/sandbox.h"
#include "base/say.h"
#include "base/time.h"

#include <presentscope/log_files.h>

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Enough for about 600 frames a second. */
#define TEXT_PER_SECOND (256 << 10)
#define USUAL_LEAST_TEXT (4 << 20)
#define MOST_TEXT (64 << 20)
#define LEAST_TEXT (512 << 10)
#define RECAPS_IN_A_BOX 8
/* Those of dead apps take memory until a command is run, which may be never. */
#define MOST_DEAD_BOXES 8

/* Returns when its app last wrote to it, 0 if it holds nothing of use, or -1 to leave it alone. */
static int64_t date_of_dead_box(int folder, const char *name)
{
    int descriptor = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    uint32_t state = PS_BOX_NEW;
    int64_t date_ns = -1;
    if (descriptor < 0)
        return -1;
    if (fstat(descriptor, &status) == 0 && status.st_uid == geteuid() &&
        !ps_is_file_claimed(descriptor)) {
        /* One that is being made this moment has no claim yet, and counts as the newest. */
        if (pread(descriptor, &state, sizeof(state), offsetof(struct ps_box, state)) <= 0 ||
            state != PS_BOX_IN_USE ||
            pread(descriptor, &date_ns, sizeof(date_ns), offsetof(struct ps_box, date_ns)) <= 0)
            date_ns = state == PS_BOX_DONE ? 0 : status.st_mtime * PS_SECOND;
    }
    close(descriptor);
    return date_ns;
}

/* Returns whether it removed one. */
static bool remove_oldest_if_too_many(DIR *listing)
{
    char oldest[NAME_MAX + 1];
    int64_t oldest_ns = PS_NEVER;
    unsigned count = 0;
    rewinddir(listing);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int64_t date_ns = strncmp(entry->d_name, PS_BOX_PREFIX, strlen(PS_BOX_PREFIX)) == 0
                              ? date_of_dead_box(dirfd(listing), entry->d_name)
                              : -1;
        count += date_ns >= 0;
        if (date_ns >= 0 && date_ns < oldest_ns) {
            oldest_ns = date_ns;
            snprintf(oldest, sizeof(oldest), "%s", entry->d_name);
        }
    }
    return (count > MOST_DEAD_BOXES || oldest_ns == 0) && unlinkat(dirfd(listing), oldest, 0) == 0;
}

/* Returns 0 if the folder is not in memory, where a page's writeback could hold up a present. */
static int64_t room_for_text(const char *folder)
{
    struct statfs system;
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    if (statfs(folder, &system) != 0 || system.f_type != TMPFS_MAGIC)
        return 0;

    DIR *listing = opendir(folder);
    while (listing && remove_oldest_if_too_many(listing))
        continue;
    if (listing)
        closedir(listing);

    /* The app may need the rest, and a file past its limit would earn it SIGXFSZ. */
    statfs(folder, &system);
    getrlimit(RLIMIT_FSIZE, &limit);
    uint64_t room = system.f_blocks ? (uint64_t)system.f_bavail * (uint64_t)system.f_bsize / 4
                                    : (uint64_t)INT64_MAX;
    return (int64_t)(room < limit.rlim_cur ? room : limit.rlim_cur) -
           (int64_t)sizeof(struct ps_box);
}

/*
 * Touching a page that a full file system cannot supply, or that was truncated away, raises SIGBUS.
 * So every page is allocated first, and nobody has the permission to write to the file.
 */
static struct ps_box *map_new_file(const char *path, size_t size)
{
    int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
    if (descriptor < 0)
        return NULL;
    void *mapped = ps_claim_file(descriptor) && fallocate(descriptor, 0, 0, (off_t)size) == 0
                       ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
                       : MAP_FAILED;
    close(descriptor);
    if (mapped == MAP_FAILED) {
        unlink(path);
        return NULL;
    }
    /* A fork's child would keep the claim, and so make a dead app seem alive. */
    madvise(mapped, size, MADV_DONTFORK);
    return memset(mapped, 0, sizeof(struct ps_box)); /* which spares the presents its faults */
}

static bool create_in(struct ps_black_box *box, const char *folder, int64_t wanted_size)
{
    int64_t text_size = ps_min(wanted_size, room_for_text(folder));
    /* Processes in different sandboxes may have the same id. */
    if (text_size < LEAST_TEXT ||
        snprintf(box->path, sizeof(box->path), "%s/" PS_BOX_PREFIX "%d-%" PRIx64, folder, getpid(),
                 (uint64_t)ps_read_clock(CLOCK_REALTIME)) >= (int)sizeof(box->path))
        return false;
    box->mapped = map_new_file(box->path, sizeof(struct ps_box) + (size_t)text_size);
    if (box->mapped)
        box->mapped->text_size = (uint32_t)text_size;
    return box->mapped != NULL;
}

void ps_black_box_create(struct ps_black_box *box, const struct ps_settings *settings)
{
    const char *runtime_folder = getenv("XDG_RUNTIME_DIR"), *flatpak = getenv("FLATPAK_ID");
    char flatpak_folder[PATH_MAX] = "";
    if (runtime_folder && flatpak)
        snprintf(flatpak_folder, sizeof(flatpak_folder), "%s/app/%s", runtime_folder, flatpak);

    double keep = settings->value[PS_SETTING_KEEP];
    int64_t size = ps_clamp((int64_t)(keep * TEXT_PER_SECOND), USUAL_LEAST_TEXT, MOST_TEXT);
    /* Flatpak shares neither of the others with the host. Snap forbids the second. */
    if (!create_in(box, flatpak_folder, size) && !create_in(box, PS_BOX_FOLDER, size) &&
        !(runtime_folder && create_in(box, runtime_folder, size))) {
        ps_say(PS_WARN,
               "the flight recorder will not survive a crash: there is no room for it in "
               "%s or XDG_RUNTIME_DIR",
               PS_BOX_FOLDER);
        return;
    }
    box->mapped->keep_ns = (int64_t)(keep * (double)PS_SECOND);
    box->mapped->most_bytes = (int64_t)(settings->value[PS_SETTING_MAX_LOG] * (1 << 20));
    box->mapped->date_ns = ps_read_clock(CLOCK_REALTIME_COARSE);
    snprintf(box->mapped->folder, sizeof(box->mapped->folder), "%s", settings->dir);
    ps_say(PS_DEBUG, "the black box is %s", box->path);
}

bool ps_black_box_wants_recap(const struct ps_black_box *box)
{
    return atomic_load(&box->mapped->written) - box->begun_at >=
           box->mapped->text_size / RECAPS_IN_A_BOX;
}

void ps_black_box_append(struct ps_black_box *box, const char *lines, size_t size, bool begins_log)
{
    struct ps_box *mapped = box->mapped;
    uint64_t written = atomic_load(&mapped->written);
    size_t place = (size_t)(written % mapped->text_size);
    size_t first = (size_t)ps_min((int64_t)size, (int64_t)(mapped->text_size - place));
    memcpy(mapped->text + place, lines, first);
    memcpy(mapped->text, lines + first, size - first);
    atomic_store(&mapped->written, written + size);
    if (begins_log)
        box->begun_at = written;
}

void ps_black_box_name_save(struct ps_black_box *box, const char *path, int64_t from_ns)
{
    atomic_store(&box->mapped->save_from_ns, 0);
    if (!from_ns)
        return;
    snprintf(box->mapped->save, sizeof(box->mapped->save), "%s", strrchr(path, '/') + 1);
    atomic_store(&box->mapped->save_from_ns, from_ns);
}

void ps_black_box_remove(const struct ps_black_box *box)
{
    if (!box->mapped)
        return;
    atomic_store(&box->mapped->state, PS_BOX_DONE);
    if (!ps_is_sandboxed())
        unlink(box->path);
}
