/* One log's file. These calls may block, so the file belongs to the writer once it is named. */
#ifndef PS_LOG_FILE_H
#define PS_LOG_FILE_H

#include "base/identity.h"

#include <limits.h>
#include <stddef.h>

#define PS_STEM_SIZE 200

struct ps_file {
    const char *folder;      /* the creator's, and constant */
    char stem[PS_STEM_SIZE]; /* the name without folder or ending */

    char path[PATH_MAX + PS_STEM_SIZE + 32];
    int descriptor;
    struct ps_identity identity; /* empty until the file is created */
    bool has_warned;
    bool is_beyond_repair; /* what is written from now on is thrown away */
};

/*
 * Creates the file and its folder if need be, and again, whole, if they have been removed. Returns
 * how many bytes it took. The rest may be offered again; the first failure gets a warning.
 */
size_t ps_file_append(struct ps_file *file, const char *bytes, size_t length);

void ps_file_close(struct ps_file *file);

#endif
