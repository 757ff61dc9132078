#include "system/files.h"

#include <fcntl.h>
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
    return length < (int)sizeof(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

#define OPEN_PATH(file, format)                                                                    \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    int file = open_path(format, arguments);                                                       \
    va_end(arguments)

int ps_open(const char *format, ...)
{
    OPEN_PATH(file, format);
    return file;
}

DIR *ps_open_folder(const char *format, ...)
{
    OPEN_PATH(file, format);
    DIR *folder = file < 0 ? NULL : fdopendir(file);
    if (!folder)
        ps_close(&file);
    return folder;
}

void ps_close(int *file)
{
    if (*file >= 0)
        close(*file);
    *file = -1;
}

size_t ps_reread(int file, char *text, size_t size)
{
    ssize_t length = file < 0 ? 0 : pread(file, text, size - 1, 0);
    length = length < 0 ? 0 : length;
    text[length] = '\0';
    return (size_t)length;
}

size_t ps_read(char *text, size_t size, const char *format, ...)
{
    OPEN_PATH(file, format);
    size_t length = ps_reread(file, text, size);
    ps_close(&file);
    return length;
}

double ps_read_number(const char *format, ...)
{
    char text[64];
    OPEN_PATH(file, format);
    ps_reread(file, text, sizeof(text));
    ps_close(&file);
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
