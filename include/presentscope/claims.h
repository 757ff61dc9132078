/*
 * How the command tells that the layer still writes a file. A process id means nothing outside its
 * sandbox, but the kernel drops a lock when its holder ends, however that comes about. Any thread.
 */
#ifndef PRESENTSCOPE_CLAIMS_H
#define PRESENTSCOPE_CLAIMS_H

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>

/* It lies past the end of any file, since some file systems keep readers from what is locked. */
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
