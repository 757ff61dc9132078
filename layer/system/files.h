/* Reads the small files of /proc and /sys. What cannot be read is absent. Any thread. */
#ifndef PS_SYSTEM_FILES_H
#define PS_SYSTEM_FILES_H

#include <dirent.h>
#include <stddef.h>

#define PS_PATH_SIZE 512
#define PS_PATH_FORMAT(position) __attribute__((format(printf, position, (position) + 1)))

/* Returns a descriptor for reading, or -1. */
PS_PATH_FORMAT(1) int ps_open(const char *format, ...);
PS_PATH_FORMAT(1) DIR *ps_open_folder(const char *format, ...);
void ps_close(int *file); /* takes -1, and leaves it */

/* These return the length, and end the text with a zero. */
size_t ps_reread(int file, char *text, size_t size);
PS_PATH_FORMAT(3) size_t ps_read(char *text, size_t size, const char *format, ...);

/* These return a whole number, or NAN. */
PS_PATH_FORMAT(1) double ps_read_number(const char *format, ...);
double ps_number_after(const char *text, const char *key);

#endif
