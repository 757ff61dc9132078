#include "base/names.h"

#include "base/memory.h"

#include <stdbool.h>
#include <string.h>

/* 0 if no valid character starts here. mbrlen would answer for the app's locale instead. */
static size_t decode_utf8(const char *bytes, unsigned *decoded)
{
    const unsigned char *text = (const unsigned char *)bytes;
    static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
    *decoded = text[0];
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
    *decoded = code;
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

void ps_copy_utf8(char *out, size_t size, const char *text)
{
    static const char replacement[] = "\xef\xbf\xbd";
    size_t used = 0;
    while (text && *text) {
        unsigned code;
        size_t length = decode_utf8(text, &code);
        size_t written = length ? length : strlen(replacement);
        if (used + written >= size)
            break;
        memcpy(out + used, length ? text : replacement, written);
        used += written;
        text += length ? length : 1;
    }
    out[used] = '\0';
}

static bool suits_file_name(unsigned code, bool is_first)
{
    /* Controls, spaces, and marks that are invisible or turn the text around. */
    static const unsigned unfit[][2] = {
        {0x80, 0xa0},     {0xad, 0xad},     {0x61c, 0x61c},      {0x1680, 0x1680},
        {0x180e, 0x180e}, {0x2000, 0x206f}, {0x3000, 0x3000},    {0xe000, 0xf8ff},
        {0xfeff, 0xfeff}, {0xfff0, 0xffff}, {0xe0000, 0x10ffff},
    };
    for (size_t i = 0; i < PS_COUNT(unfit); i++) {
        if (code >= unfit[i][0] && code <= unfit[i][1])
            return false;
    }
    bool is_letter = (code | 0x20) >= 'a' && (code | 0x20) <= 'z';
    return code >= 0x80 || is_letter || (code >= '0' && code <= '9') ||
           (!is_first && (code == '.' || code == '-'));
}

void ps_safe_file_name(char *out, size_t size, const char *text)
{
    size_t used = 0;
    for (text = text[0] ? text : "app"; *text;) {
        unsigned code;
        size_t length = decode_utf8(text, &code);
        bool kept = length && suits_file_name(code, used == 0);
        size_t written = kept ? length : 1;
        if (used + written >= size)
            break;
        memcpy(out + used, kept ? text : "_", written);
        used += written;
        text += length ? length : 1;
    }
    out[used] = '\0';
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

static bool is_windows_program(const char *name)
{
    size_t length = strlen(name);
    return length > 4 && strcasecmp(name + length - 4, ".exe") == 0;
}

/* Chromium and others write their whole command line, with spaces, over the first argument. */
static bool may_hold_arguments(const char *first, const char *executable)
{
    return (strchr(first, ' ') || strcmp(first, "/proc/self/exe") == 0) &&
           !is_wine(base_name(executable)) && (!is_windows_program(first) || strstr(first, " --"));
}

const char *ps_program_name(const char *arguments, size_t length, const char *executable)
{
    if (may_hold_arguments(arguments, executable))
        return base_name(executable);
    for (const char *word = arguments; word < arguments + length; word += strlen(word) + 1) {
        if (word[0] && !is_wine(base_name(word)))
            return base_name(word);
    }
    return base_name(arguments);
}

const char *ps_title_without_path(const char *title)
{
    for (const char *slash = title; (slash = strpbrk(slash, "/\\")); slash++) {
        bool begins_path = slash == title || strchr(" \t\"'`([{<=,;|:.~", slash[-1]);
        if (begins_path && slash[1] != ' ')
            return base_name(title);
    }
    return title;
}
