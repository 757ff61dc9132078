#include "log/names.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* 0 if no valid character starts here. mbrlen would answer for the app's locale instead. */
static size_t utf8_length(const unsigned char *text)
{
    static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xc0 || text[0] >= 0xf8)
        return 0;

    size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    unsigned code = text[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fu);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

void ps_copy_utf8(char *out, size_t size, const char *text)
{
    static const char replacement[] = "\xef\xbf\xbd";
    size_t used = 0;
    while (text && *text) {
        size_t length = utf8_length((const unsigned char *)text);
        size_t written = length ? length : strlen(replacement);
        if (used + written >= size)
            break;
        memcpy(out + used, length ? text : replacement, written);
        used += written;
        text += length ? length : 1;
    }
    out[used] = '\0';
}

void ps_safe_file_name(char *out, size_t size, const char *text)
{
    static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    snprintf(out, size, "%s", text[0] ? text : "app");
    for (char *c = out; *c; c++) {
        if (!strchr(safe, *c) || (c == out && strchr(".-", *c)))
            *c = '_';
    }
}

static const char *base_name(const char *path)
{
    const char *name = path;
    for (; *path; path++) {
        if (*path == '/' || *path == '\\')
            name = path + 1;
    }
    return name;
}

static bool is_wine(const char *name)
{
    return !strcmp(name, "wine") || !strcmp(name, "wine64") || !strcmp(name, "wine-preloader") ||
           !strcmp(name, "wine64-preloader");
}

const char *ps_program_name(const char *arguments, size_t length)
{
    for (const char *word = arguments; word < arguments + length; word += strlen(word) + 1) {
        if (word[0] && !is_wine(base_name(word)))
            return base_name(word);
    }
    return base_name(arguments);
}
