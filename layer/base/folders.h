/* Folders. Any thread. */
#ifndef PS_BASE_FOLDERS_H
#define PS_BASE_FOLDERS_H

#include <stdbool.h>

/* Makes those on the path that are missing, for their owner alone. It sets errno if it fails. */
bool ps_make_folders(const char *folder);

#endif
