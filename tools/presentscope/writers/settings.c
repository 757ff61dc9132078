#include "writers/settings.h"

struct sentence describe_setting(const struct log *log, enum ps_setting_id id)
{
    const struct ps_setting *setting = &ps_setting_table[id];
    double value = log->settings[id];
    struct sentence words = {""};

    if (!log->has_setting[id] || setting->is_incidental || value == setting->preset)
        return words;
    SAY(words, "%s", setting->key);
    if (setting->choices)
        SAY(words, "=%s", setting->choices[(int)value]);
    else if (setting->takes_auto && value == PS_AUTO)
        SAY(words, "=auto");
    else if (setting->type != PS_TYPE_SWITCH || value == 0)
        SAY(words, "=%g", value);
    return words;
}

struct sentence describe_settings(const struct log *log)
{
    struct sentence all = {""};

    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        struct sentence one = describe_setting(log, id);

        SAY(all, "%s%s", all.text[0] && one.text[0] ? ", " : "", one.text);
    }
    return all;
}
