/* Tells whether a descriptor still is the file that it was: the app may close and reuse any. */
#ifndef PS_BASE_IDENTITY_H
#define PS_BASE_IDENTITY_H

#include <stdbool.h>
#include <sys/stat.h>

struct ps_identity {
    dev_t device;
    ino_t inode; /* 0 if the descriptor is not open */
};

static inline struct ps_identity ps_identify(int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return (struct ps_identity){0};
    return (struct ps_identity){status.st_dev, status.st_ino};
}

static inline bool ps_is_still(int descriptor, struct ps_identity identity)
{
    struct ps_identity now = ps_identify(descriptor);
    return now.inode && now.inode == identity.inode && now.device == identity.device;
}

#endif
