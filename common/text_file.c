#include "text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_FILE (1 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void read_whole(struct ps_text_file *file, const char *path, size_t size)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    file->bytes = descriptor < 0 ? NULL : calloc(size + 1, 1);
    ssize_t length = file->bytes ? read(descriptor, file->bytes, size) : -1;
    if (length < 0)
        file->error = errno;
    else if (strlen(file->bytes) < (size_t)length)
        file->fault = "it is not text in UTF-8";
    else if (strncmp(file->bytes, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        file->rest = file->bytes + strlen(BYTE_ORDER_MARK);
    else
        file->rest = file->bytes;
    if (descriptor >= 0)
        close(descriptor);
}

struct ps_text_file ps_text_file_read(const char *path)
{
    struct ps_text_file file = {0};
    struct stat status;
    if (stat(path, &status) != 0)
        file.error = errno == ENOENT || errno == ENOTDIR ? 0 : errno;
    else if (!S_ISREG(status.st_mode))
        file.fault = "it is not a regular file";
    else if (status.st_size > LARGEST_FILE)
        file.fault = "it is larger than 1 MiB";
    else
        read_whole(&file, path, (size_t)status.st_size);
    return file;
}

/* The length of the space at the start of `text`. One copied from a web page may be a no-break one.
 */
static size_t space_at(const char *text)
{
    return *text == ' ' || *text == '\t' ? 1 : strncmp(text, "\xc2\xa0", 2) == 0 ? 2 : 0;
}

char *ps_trim(char *text)
{
    while (space_at(text))
        text += space_at(text);
    char *end = text;
    for (char *at = text; *at;) {
        size_t space = space_at(at);
        at += space ? space : 1;
        end = space ? end : at;
    }
    *end = '\0';
    return text;
}

char *ps_text_file_line(struct ps_text_file *file)
{
    char *line = file->rest, *end = line ? strpbrk(line, "\r\n") : NULL;
    file->rest = end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
    if (end)
        *end = '\0';
    file->line++;
    return line ? ps_trim(line) : NULL;
}
