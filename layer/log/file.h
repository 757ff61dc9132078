/*
 * Where one log's lines go. Writing to a disk may block, so such a file belongs to the writer once
 * it is named.
 */
#ifndef PS_LOG_FILE_H
#define PS_LOG_FILE_H

#include "base/identity.h"
#include "log/black_box.h"
#include "log/lines.h"
#include "log/receipt.h"

#define PS_STEM_SIZE 200

enum ps_destination {
    PS_TO_DISK,
    PS_TO_SOCKET, /* a viewer's, which is open already and is never waited for */
    PS_TO_BOX,
    PS_TO_NOWHERE, /* to learn how large a log would be */
};

/*
 * A run of one file's lines. The longest line fits. It may begin with a recap: a header and what is
 * known of each swapchain, which are written only if the log has to begin again here.
 */
struct ps_chunk {
    struct ps_chunk *next;
    struct ps_file *file;
    bool is_last; /* the writer then closes and frees the file */
    bool can_begin_log;
    struct ps_totals left_behind; /* what such a log would lack of the totals */
    size_t recap_size, used, written;
    char bytes[PS_BOX_LONGEST_WRITE];
};

struct ps_file {
    enum ps_destination destination;
    const char *folder;      /* the creator's, and constant */
    char stem[PS_STEM_SIZE]; /* the name without folder or ending */
    unsigned serial;         /* from 1: the first number to try, to tell equal stems apart */
    struct ps_receipt *receipt;
    struct ps_black_box *box;

    /* The log reads these from the worker. */
    _Atomic int64_t room; /* the bytes that a save may take; 0 until it is known */
    atomic_bool is_disk_low;
    atomic_bool is_beyond_repair; /* what is written from now on is thrown away */
    pthread_mutex_t lock;
    struct ps_totals left_behind; /* with the lock: in files that were moved or truncated */

    char path[PS_LOG_PATH_SIZE];
    int descriptor;
    struct ps_identity identity; /* empty until the file is created */
    off_t size;
    int64_t surveyed_ns,
        unsurveyed_room; /* the last look at the disk, and the bytes until the next */
    bool has_warned;
};

/*
 * Writes the rest of the chunk. It creates the file and its folder if need be, and again if they
 * have been removed, moved or truncated. Returns 0 or an errno, after which the chunk may be
 * offered again; the first failure gets a warning.
 */
int ps_file_append(struct ps_file *file, struct ps_chunk *chunk);

/* Settles the receipt. */
void ps_file_close(struct ps_file *file);

#endif
