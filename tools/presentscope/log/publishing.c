#include "log/publishing.h"

#include "base/support.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DIGITS "[0-9][0-9]"
#define DATE_IN_LOG_NAME "-" DIGITS DIGITS DIGITS DIGITS "-" DIGITS DIGITS DIGITS "-*"

/* The part of `path` below `folder`, or NULL. */
static const char *below(const char *path, const char *folder)
{
    size_t length = folder ? strlen(folder) : 0;

    while (length && folder[length - 1] == '/')
        length--;
    if (!length || strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length + strspn(path + length, "/");
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return word && length && strlen(word) == length && strncasecmp(text, word, length) == 0;
}

/* As in /media/NAME, in somebody else's home, or in a Wine prefix. */
static const char *after_last_user(const char *path)
{
    const char *rest = path, *home = variable("HOME", "");
    bool holds_homes = false;

    for (const char *part = path, *end; (end = strchr(part, '/')); part = end + 1) {
        size_t length = (size_t)(end - part);

        if (holds_homes || is_word(part, length, variable("USER", NULL)) ||
            is_word(part, length, basename(home)))
            rest = end + 1;
        holds_homes = is_word(part, length, "home") || is_word(part, length, "Users");
    }
    return rest;
}

/* A log is named after its app, where a space becomes an underscore. */
static const char *after_arguments(const char *file)
{
    const char *date = strstr(file, "_--");

    while (date && fnmatch(DATE_IN_LOG_NAME, date, 0) != 0)
        date = strchr(date + 1, '-');
    return date;
}

char *publishable_path(const char *path)
{
    const char *home = variable("HOME", NULL), *start = "", *rest = below(path, home);
    char *here = get_current_dir_name();

    if (rest && here && below(here, home) && below(path, here)) {
        path = below(path, here);
    } else if (rest) {
        start = "~/";
        path = rest;
    }
    free(here);
    rest = after_last_user(path);
    start = rest == path ? start : ".../";
    path = rest;

    const char *file = basename(path), *date = after_arguments(file);
    return format_text("%s%.*s%s%s", start, (int)(file - path), path, date ? "app" : "",
                       date ? date : file);
}

void make_name_publishable(char **name)
{
    char *old = *name;

    if (!old)
        return;
    const char *kept = strstr(old, " --")                         ? "app"
                       : old[0] == '/'                            ? basename(old)
                       : fnmatch("?:\\*", old, FNM_NOESCAPE) == 0 ? strrchr(old, '\\') + 1
                                                                  : old;
    *name = format_text("%s", kept);
    free(old);
}
