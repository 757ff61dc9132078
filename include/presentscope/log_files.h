/* What the layer and the command, which both write logs, agree on about the files. Any thread. */
#ifndef PRESENTSCOPE_LOG_FILES_IN_COMMON_H
#define PRESENTSCOPE_LOG_FILES_IN_COMMON_H

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/statvfs.h>

/* `serial` counts from 1, and tells logs with equal stems apart. */
static inline void ps_log_path(char *path, size_t size, const char *folder, const char *stem,
                               unsigned serial)
{
    char suffix[16] = "";
    if (serial > 1)
        snprintf(suffix, sizeof(suffix), "-%u", serial);
    snprintf(path, size, "%s/%s%s.jsonl", folder, stem, suffix);
}

/* In bytes. Logs leave the user a reserve: 1 GiB, or 5% of a disk under 20 GiB. */
struct ps_disk {
    int64_t spare;           /* what is free beyond the reserve; negative on a low disk */
    int64_t room_for_a_save; /* which is small and cannot be had again, so it may use the reserve */
};

static inline struct ps_disk ps_disk_of(int descriptor)
{
    struct statvfs disk;
    if (fstatvfs(descriptor, &disk) != 0 || disk.f_blocks == 0)
        return (struct ps_disk){INT64_MAX, INT64_MAX};
    int64_t available = (int64_t)((uint64_t)disk.f_bavail * disk.f_frsize);
    int64_t size = (int64_t)((uint64_t)disk.f_blocks * disk.f_frsize);
    int64_t reserve = size / 20 < 1 << 30 ? size / 20 : 1 << 30;
    /* Even a tiny disk must take the lines that are on their way. */
    if (reserve < 1 << 20)
        reserve = size / 4 < 1 << 20 ? size / 4 : 1 << 20;
    return (struct ps_disk){available - reserve, available / 2};
}

/*
 * A claim tells the command that the layer still writes a file. A process id means nothing outside
 * its sandbox, but the kernel drops a lock when its holder ends, however that comes about. The lock
 * lies past the end of any file, since some file systems keep readers from what is locked.
 */
#define PS_CLAIMED_BYTE(type)                                                                      \
    (&(struct flock){.l_type = (type), .l_start = INT64_C(1) << 62, .l_len = 1})

/* The claim lasts while this descriptor, a copy of it or a mapping that was made from it does. */
static inline bool ps_claim_file(int descriptor)
{
    return fcntl(descriptor, F_OFD_SETLK, PS_CLAIMED_BYTE(F_RDLCK)) == 0;
}

/* It is true, too, where the file system cannot tell. */
static inline bool ps_is_file_claimed(int descriptor)
{
    struct flock *lock = PS_CLAIMED_BYTE(F_WRLCK);
    return fcntl(descriptor, F_OFD_GETLK, lock) != 0 || lock->l_type != F_UNLCK;
}

#endif
