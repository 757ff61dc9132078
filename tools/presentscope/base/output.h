/* Writing a result without harming what is already there. For the main thread only. */
#ifndef PRESENTSCOPE_BASE_OUTPUT_H
#define PRESENTSCOPE_BASE_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

/*
 * `path` is NULL or "-" for stdout. A file takes the place of the old one only in close_output(),
 * so a failure or a signal before then leaves the old one whole. One file is open at a time. Both
 * fail with the cause when writing does.
 */
FILE *open_output(const char *path);
void close_output(FILE *file, const char *path);

/* Notes a file that is being read. Fails if stdout is that file, and so does open_output(). */
void protect_input(int descriptor, const char *name);

/* Makes it and its missing parents, or returns false with errno set. */
bool make_folders(const char *path, mode_t mode);

#endif
