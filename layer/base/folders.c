#include "base/folders.h"

#include "base/sandbox.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

bool ps_make_folders(const char *folder)
{
    char path[PATH_MAX];
    for (size_t end = 1; folder[end - 1]; end++) {
        if (folder[end] != '/' && folder[end] != '\0')
            continue;
        snprintf(path, sizeof(path), "%.*s", (int)end, folder);
        if (PS_UNLESS_SANDBOXED(access(path, F_OK)) == 0)
            continue;
        if (PS_UNLESS_SANDBOXED(mkdir(path, 0700)) != 0 && errno != EEXIST)
            return false;
    }
    return true;
}
