/* The CPU quota of the process's cgroup, version 1 or 2. Any thread. */
#ifndef PS_SYSTEM_QUOTA_H
#define PS_SYSTEM_QUOTA_H

#include "system/files.h"

/*
 * Opens the statistics of the nearest cgroup that has a quota, if one has. `root` goes before each
 * path: it is "" outside tests.
 */
struct ps_kept_file ps_quota_open(const char *root);

/* For how many nanoseconds it has been throttled so far, or NAN. */
double ps_quota_throttled(struct ps_kept_file *file);

#endif
