#include "base/names.h"

#include "check.h"

#define REPLACED "\xef\xbf\xbd"
#define PROGRAM(arguments) ps_program_name(arguments, sizeof(arguments))

static const char *as_utf8(const char *text, size_t size)
{
    static char out[64];
    ps_copy_utf8(out, size, text);
    return out;
}

static const char *as_file_name(const char *text)
{
    static char out[16];
    ps_safe_file_name(out, sizeof(out), text);
    return out;
}

int main(void)
{
    CHECK_TEXT(as_utf8("caf\xc3\xa9 \xf0\x9f\x8e\xae", 64), "caf\xc3\xa9 \xf0\x9f\x8e\xae");
    CHECK_TEXT(as_utf8("caf\xc3\xa9", 5), "caf");
    CHECK_TEXT(as_utf8("\xff!\xc3", 64), REPLACED "!" REPLACED);
    CHECK_TEXT(as_utf8("\xc0\x80", 64), REPLACED REPLACED);
    CHECK_TEXT(as_utf8("\xed\xa0\x80", 64), REPLACED REPLACED REPLACED);
    CHECK_TEXT(as_utf8(NULL, 64), "");

    CHECK_TEXT(as_file_name("../a b\n"), "_._a_b_");
    CHECK_TEXT(as_file_name("-rf"), "_rf");
    CHECK_TEXT(as_file_name(""), "app");
    CHECK_TEXT(as_file_name("原神.exe"), "原神.exe");
    CHECK_TEXT(as_file_name("a原神原神原神"), "a原神原神");
    CHECK_TEXT(as_file_name("a\xe2\x80\x8bz\xc2\x9b\xff"), "a_z__");

    CHECK_TEXT(PROGRAM("/usr/bin/vkcube\0--c"), "vkcube");
    CHECK_TEXT(PROGRAM("/opt/wine64-preloader\0/opt/wine64\0Z:\\Games\\Doom.exe\0-w"), "Doom.exe");
    CHECK_TEXT(PROGRAM("C:\\game\\Game.exe\0\0"), "Game.exe");
    CHECK_TEXT(PROGRAM("wine"), "wine");
}
