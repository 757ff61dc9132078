#include "run/setting_flags.h"

#include "base/support.h"
#include "hud_rows.h"
#include "run/launch.h"

#include <presentscope/config.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void describe_setting_flags(struct flag *flags, const char **values)
{
    static const char *const arguments[] = {
        [PS_TYPE_PATH] = "DIRECTORY", [PS_TYPE_TEXT] = "TEXT", [PS_TYPE_SWITCH] = "0|1",
        [PS_TYPE_CHOICE] = "NAME",    [PS_TYPE_INTEGER] = "N", [PS_TYPE_DECIMAL] = "NUMBER",
    };
    static char names[PS_SETTING_COUNT][32], helps[PS_SETTING_COUNT][256];

    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        const struct ps_setting *setting = &ps_setting_table[id];

        snprintf(names[id], sizeof(names[id]), "%s", setting->key);
        for (char *at = names[id]; (at = strchr(at, '_'));)
            *at = '-';
        snprintf(helps[id], sizeof(helps[id]), "%s%s%s%s [%s]", setting->help,
                 setting->choices ? ": " : "", setting->choices ? setting->allowed : "",
                 setting->type == PS_TYPE_SWITCH && setting->preset ? " (default: 1)" : "",
                 setting->variable);
        flags[id] = (struct flag){names[id], arguments[setting->type], helps[id],
                                  .optional = setting->type == PS_TYPE_SWITCH, .text = &values[id]};
    }
}

/* Every process of the launch must log where we look. */
static void export_folder(struct operands app)
{
    struct ps_settings kept;

    ps_settings_init(&kept);
    ps_config_apply(&kept, &(struct ps_config_query){(const char *const *)app.items, app.count,
                                                     .complain = NULL});
    if (kept.is_given[PS_SETTING_DIR])
        setenv(ps_setting_table[PS_SETTING_DIR].variable, kept.dir, 0);
}

static void refuse_row(const char *name, int length)
{
    fail("the HUD has no row named '%.*s'; docs/playing.md lists them", length, name);
}

void check_rows(const char *rows)
{
    ps_choose_rows(rows, refuse_row);
}

static void export_settings(const struct flag *flags, const char *const *values)
{
    struct ps_settings settings;

    ps_settings_init(&settings);
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        if (!values[id])
            continue;
        if (!values[id][0] || !ps_settings_parse(&settings, id, values[id]))
            fail("--%s takes %s; not '%s'", flags[id].name, ps_setting_table[id].allowed,
                 values[id]);
        setenv(ps_setting_table[id].variable, values[id], 1);
    }
    check_rows(settings.hud_rows);

    /* The app may change its working folder. */
    const char *folder = default_log_folder();
    char *here = folder[0] == '/' ? NULL : get_current_dir_name();
    if (here) {
        char *absolute = format_text("%s/%s", here, folder);
        setenv(ps_setting_table[PS_SETTING_DIR].variable, absolute, 1);
        free(absolute);
        free(here);
    }
}

void prepare_launch(const struct flag *flags, const char *const *values, struct operands app)
{
    export_folder(app);
    export_settings(flags, values);
    if (!enable_layer())
        warn("the layer's manifest was not found; see 'presentscope doctor'");
}
