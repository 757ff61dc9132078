/* One log's file. These calls may block, so the file belongs to the writer once it is named. */
#ifndef PS_LOG_FILE_H
#define PS_LOG_FILE_H

#include "base/identity.h"
#include "log/receipt.h"

#include <stddef.h>

#define PS_STEM_SIZE 200

struct ps_file {
    const char *folder;      /* the creator's, and constant */
    char stem[PS_STEM_SIZE]; /* the name without folder or ending */
    unsigned serial;         /* from 1: the first number to try, to tell equal stems apart */
    struct ps_receipt *receipt;
    bool is_socket; /* a viewer's, which is open already and is never waited for */

    /* The log reads these from the worker. */
    atomic_bool is_disk_low;
    atomic_bool is_beyond_repair; /* what is written from now on is thrown away */

    char path[PS_LOG_PATH_SIZE];
    int descriptor;
    struct ps_identity identity; /* empty until the file is created */
    bool has_warned;
};

/*
 * Creates the file and its folder if need be, and again, whole, if they have been removed. Returns
 * how many bytes it took. The rest may be offered again; the first failure gets a warning.
 */
size_t ps_file_append(struct ps_file *file, const char *bytes, size_t length);

/* Settles the receipt. */
void ps_file_close(struct ps_file *file);

#endif
