#include "system/files.h"

#include "base/descriptor.h"
#include "base/sandbox.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((format(printf, 1, 0))) static int open_path(const char *format, va_list arguments)
{
    char path[2 * PS_PATH_SIZE];
    int length = vsnprintf(path, sizeof(path), format, arguments);
    if (length >= (int)sizeof(path))
        return -1;
    return ps_above_standard_streams(PS_UNLESS_SANDBOXED(open(path, O_RDONLY | O_CLOEXEC)));
}

#define OPEN_PATH(file, format)                                                                    \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    int file = open_path(format, arguments);                                                       \
    va_end(arguments)

static size_t read_start(int file, char *text, size_t size)
{
    ssize_t length = file < 0 ? 0 : pread(file, text, size - 1, 0);
    length = length < 0 ? 0 : length;
    text[length] = '\0';
    return (size_t)length;
}

static size_t read_and_close(int file, char *text, size_t size)
{
    size_t length = read_start(file, text, size);
    if (file >= 0)
        close(file);
    return length;
}

struct ps_kept_file ps_keep_open(const char *format, ...)
{
    OPEN_PATH(file, format);
    return (struct ps_kept_file){file, ps_identify(file)};
}

bool ps_is_kept(const struct ps_kept_file *file)
{
    return file->identity.inode != 0;
}

void ps_let_go(struct ps_kept_file *file)
{
    if (ps_is_kept(file) && ps_is_still(file->descriptor, file->identity))
        close(file->descriptor);
    *file = (struct ps_kept_file){0};
}

size_t ps_reread(struct ps_kept_file *file, char *text, size_t size)
{
    if (ps_is_kept(file) && !ps_is_still(file->descriptor, file->identity))
        *file = (struct ps_kept_file){0};
    return read_start(ps_is_kept(file) ? file->descriptor : -1, text, size);
}

DIR *ps_open_folder(const char *format, ...)
{
    OPEN_PATH(file, format);
    DIR *folder = file < 0 ? NULL : fdopendir(file);
    if (!folder && file >= 0)
        close(file);
    return folder;
}

size_t ps_read(char *text, size_t size, const char *format, ...)
{
    OPEN_PATH(file, format);
    return read_and_close(file, text, size);
}

double ps_read_number(const char *format, ...)
{
    char text[64];
    OPEN_PATH(file, format);
    read_and_close(file, text, sizeof(text));
    return ps_number_after(text, "");
}

double ps_number_after(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    if (!found)
        return NAN;
    char *end;
    long long number = strtoll(found + strlen(key), &end, 10);
    return end == found + strlen(key) ? NAN : (double)number;
}

/* The main thread's are empty once it has ended. */
FILE *ps_open_maps(void)
{
    struct ps_kept_file file = ps_keep_open("/proc/thread-self/maps");
    FILE *maps = ps_is_kept(&file) ? fdopen(file.descriptor, "r") : NULL;
    if (!maps)
        ps_let_go(&file);
    return maps;
}

bool ps_is_under_wine(void)
{
    char program[PATH_MAX] = "";
    return PS_UNLESS_SANDBOXED(readlink("/proc/self/exe", program, sizeof(program) - 1)) > 0 &&
           strncmp(basename(program), "wine", strlen("wine")) == 0;
}
