#include <presentscope/settings.h>

#include "check.h"

#define REFUSED (-1)

static double parsed(enum ps_setting_id id, const char *text)
{
    struct ps_settings settings;
    ps_settings_init(&settings);
    if (ps_settings_parse(&settings, id, text))
        return settings.value[id];
    CHECK_EQUAL(settings.value[id], ps_setting_table[id].preset);
    return REFUSED;
}

static void check_folder(const char *state, const char *wanted)
{
    struct ps_settings settings;
    setenv("HOME", "/home/someone", true);
    setenv("XDG_STATE_HOME", state, true);
    ps_settings_init(&settings);
    CHECK_TEXT(settings.dir, wanted);
}

static void check_path(const char *typed, const char *wanted)
{
    struct ps_settings settings = {.dir = "refused"};
    ps_settings_parse(&settings, PS_SETTING_DIR, typed);
    CHECK_TEXT(settings.dir, wanted);
}

int main(void)
{
    CHECK_EQUAL(parsed(PS_SETTING_SOURCE, "  WayLand\t"), PS_SOURCE_WAYLAND);
    CHECK_EQUAL(parsed(PS_SETTING_SOURCE, "way"), REFUSED);
    CHECK_EQUAL(parsed(PS_SETTING_LOG, ""), PS_WARN);
    CHECK_EQUAL(parsed(PS_SETTING_GPU, "On"), 1);
    CHECK_EQUAL(parsed(PS_SETTING_GPU, "2"), REFUSED);
    CHECK_EQUAL(parsed(PS_SETTING_FPS, "59.94"), 59.94);
    CHECK_EQUAL(parsed(PS_SETTING_FPS, "off"), 0);
    CHECK_EQUAL(parsed(PS_SETTING_MAX_QUEUED, "16"), 16);

    static const char *const bad_rates[] = {"59,94", "-30",   "nan", "inf",  "0x10",
                                            "30fps", "1.2.3", ".",   "10001"};
    for (size_t i = 0; i < sizeof(bad_rates) / sizeof(bad_rates[0]); i++)
        CHECK_EQUAL(parsed(PS_SETTING_FPS, bad_rates[i]), REFUSED);
    CHECK_EQUAL(parsed(PS_SETTING_MAX_QUEUED, "1.5"), REFUSED);
    CHECK_EQUAL(parsed(PS_SETTING_MAX_QUEUED, "17"), REFUSED);

    check_folder("/state", "/state/presentscope");
    check_folder("relative", "/home/someone/.local/state/presentscope");

    setenv("WHO", "me", true);
    setenv("EMPTY", "", true);
    check_path("~/logs/~", "/home/someone/logs/~");
    check_path("$HOME/logs", "/home/someone/logs");
    check_path("/mnt/${WHO}_logs/$WHO", "/mnt/me_logs/me");
    check_path("~me/5$/${/$", "~me/5$/${/$");
    check_path("$HOEM/logs", "refused");
    check_path("$EMPTY/logs", "refused");
}
