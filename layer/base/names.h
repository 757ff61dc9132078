/* Turns untrusted bytes into names fit for JSON and for files. Plain functions. */
#ifndef PS_BASE_NAMES_H
#define PS_BASE_NAMES_H

#include <stddef.h>

#define PS_NAME_SIZE 256

/* Copies whole characters while they fit, with U+FFFD for each byte that is not UTF-8. */
void ps_copy_utf8(char *out, size_t size, const char *text);

/* Keeps the visible characters of every script, but of ASCII only letters, digits and ._-
 * It never starts with a dot or a dash. */
void ps_safe_file_name(char *out, size_t size, const char *text);

/*
 * The program's name, given its arguments, each ending in a NUL, and the path of its file. Under
 * Wine it is the game's. The result points into one of them, and holds none of its arguments.
 */
const char *ps_program_name(const char *arguments, size_t length, const char *executable);

/* A name that an app gives to Vulkan may hold a path anywhere. Then only its end is kept. */
const char *ps_title_without_path(const char *title);

#endif
