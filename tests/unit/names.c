#include "base/names.h"

#include "check.h"

#define REPLACED "\xef\xbf\xbd"
#define PROGRAM_IN(executable, arguments) ps_program_name(arguments, sizeof(arguments), executable)
#define PROGRAM(arguments) PROGRAM_IN("/opt/wine64-preloader", arguments)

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
    CHECK_TEXT(PROGRAM("C:\\My Games\\Old Game.com"), "Old Game.com");
    CHECK_TEXT(PROGRAM_IN("/usr/bin/box64", "C:\\My Games\\A Game.EXE"), "A Game.EXE");
    CHECK_TEXT(PROGRAM_IN("/usr/bin/python3.11", "/usr/bin/python3\0a b.py"), "python3");
    CHECK_TEXT(PROGRAM_IN("/games/A Game", "/games/A Game\0-w"), "A Game");
    CHECK_TEXT(PROGRAM_IN("/opt/chromium", "/proc/self/exe\0--type=gpu-process"), "chromium");
    CHECK_TEXT(PROGRAM_IN("/opt/chromium", "/opt/chromium --user-data-dir=/home/ann --x"),
               "chromium");
    CHECK_TEXT(PROGRAM_IN("/opt/chromium", "chromium https://example.org/private"), "chromium");

    CHECK_TEXT(ps_title_without_path("/home/ann/game"), "game");
    CHECK_TEXT(ps_title_without_path("Z:\\home\\ann\\Game.exe"), "Game.exe");
    CHECK_TEXT(ps_title_without_path("Fate/Stay"), "Fate/Stay");
    CHECK_TEXT(ps_title_without_path("Either / Or"), "Either / Or");
    CHECK_TEXT(ps_title_without_path("pass[0]/blur"), "pass[0]/blur");
    CHECK_TEXT(ps_title_without_path("C:/Users/ann/Game.exe"), "Game.exe");
    CHECK_TEXT(ps_title_without_path("\\\\?\\C:\\Users\\ann\\Game.exe"), "Game.exe");
    CHECK_TEXT(ps_title_without_path("file:///home/ann/sky.frag"), "sky.frag");
    CHECK_TEXT(ps_title_without_path("../../home/ann/sky.frag"), "sky.frag");
    CHECK_TEXT(ps_title_without_path("Shader /home/ann/sky.frag"), "sky.frag");
    CHECK_TEXT(ps_title_without_path("source=/home/ann/sky.frag"), "sky.frag");
}
