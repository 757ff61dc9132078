/*
 * The settings that do not come from the environment: those of the config file, of the app through
 * VK_EXT_layer_settings, and of vk_layer_settings.txt, each overriding those before it.
 * docs/playing.md has the file's format. Plain functions, which read the environment and files.
 */
#ifndef PRESENTSCOPE_CONFIG_H
#define PRESENTSCOPE_CONFIG_H

#include <presentscope/settings.h>

#define PS_IGNORE_VARIABLE "PRESENTSCOPE_IGNORE"
/* It names another config file, or with this word has neither file read. */
#define PS_CONFIG_VARIABLE "PRESENTSCOPE_CONFIG"
#define PS_NO_CONFIG "none"

struct ps_app_setting {
    const char *name;
    const char *value; /* NULL if it has a type or a count that no setting takes */
};

/* All of it is optional. */
struct ps_config_query {
    const char *const *programs; /* the names or paths that sections are matched against */
    size_t program_count;
    const struct ps_app_setting *app_settings;
    size_t app_setting_count;
    void (*complain)(const char *sentence);
    void (*found)(const char *path); /* for each file that is read */
};

/* Whether a program's name can matter, and so is worth finding out. */
bool ps_config_names_programs(void);

/* Overlays `settings`. Returns whether the first program is one to be left alone. */
bool ps_config_apply(struct ps_settings *settings, const struct ps_config_query *query);

/* Only the sources that are stronger than the config file. */
void ps_config_apply_stronger(struct ps_settings *settings, const struct ps_config_query *query);

/* Empty if no config file is to be read. */
void ps_config_path(char path[PATH_MAX]);

/*
 * What that file alone says, over the presets and with paths as they were typed. Only the first
 * call reads the environment. Returns false if the file cannot be read.
 */
bool ps_config_read_alone(struct ps_settings *settings, const char *path,
                          const struct ps_config_query *query);

#endif
