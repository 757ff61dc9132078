/* Reads the small files of /proc and /sys. What cannot be read is absent. Any thread. */
#ifndef PS_SYSTEM_FILES_H
#define PS_SYSTEM_FILES_H

#include "base/identity.h"

#include <dirent.h>
#include <stdio.h>

#define PS_PATH_SIZE 512
#define PS_PATH_FORMAT(position) __attribute__((format(printf, position, (position) + 1)))

/* A file that stays open, unless the app closes it or reuses its number. Zeroed, it is closed. */
struct ps_kept_file {
    int descriptor;
    struct ps_identity identity;
};

PS_PATH_FORMAT(1) struct ps_kept_file ps_keep_open(const char *format, ...);
bool ps_is_kept(const struct ps_kept_file *file);
void ps_let_go(struct ps_kept_file *file);

PS_PATH_FORMAT(1) DIR *ps_open_folder(const char *format, ...);
FILE *ps_open_maps(void); /* this process's */
bool ps_is_under_wine(void);

/* These return the length, and end the text with a zero. The first lets go of a file that is lost.
 */
size_t ps_reread(struct ps_kept_file *file, char *text, size_t size);
PS_PATH_FORMAT(3) size_t ps_read(char *text, size_t size, const char *format, ...);

/* These return a whole number, or NAN. */
PS_PATH_FORMAT(1) double ps_read_number(const char *format, ...);
double ps_number_after(const char *text, const char *key);

#endif
