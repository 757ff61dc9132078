#include <presentscope/config.h>

#include "text_file.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_COMPLAINTS 10
#define VARIABLE_PREFIX "PRESENTSCOPE_"
#define VULKAN_FILE "vk_layer_settings.txt"
/* Vulkan's tools name a layer without VK_LAYER_, and in lower case. */
#define VULKAN_PREFIX "presentscope_timing."

struct reading {
    struct ps_settings *settings;
    const struct ps_config_query *query;
    bool is_ignored, keeps_paths_as_typed;

    const char *source;
    struct ps_text_file file;
    unsigned complaints;
    bool is_in_section, is_in_other_section;
};

__attribute__((format(printf, 2, 3))) static void complain(struct reading *reading,
                                                           const char *format, ...)
{
    char cause[400], place[16] = "", sentence[1024];
    if (!reading->query->complain || reading->complaints++ > MOST_COMPLAINTS)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);
    if (reading->file.line)
        snprintf(place, sizeof(place), ":%u", reading->file.line);
    snprintf(sentence, sizeof(sentence), "%.500s%s: %s", reading->source, place,
             reading->complaints > MOST_COMPLAINTS ? "more is wrong from here on" : cause);
    reading->query->complain(sentence);
}

/* Returns the setting, or -1. */
static int take(struct reading *reading, struct ps_settings *settings, const char *name,
                const char *value)
{
    int id = ps_setting_named(name);
    if (id == PS_SETTING_DIR && reading->keeps_paths_as_typed)
        snprintf(settings->dir, sizeof(settings->dir), "%s", value);
    else if (id < 0)
        complain(reading, "ignoring %.80s, which is not a setting", name);
    else if (value && ps_settings_parse(settings, id, value))
        return id;
    else
        complain(reading, "ignoring %s%s%.80s: it takes %s", name, value ? "=" : "",
                 value ? value : "", ps_setting_table[id].allowed);
    return -1;
}

static char *without_quotes(char *value)
{
    size_t length = strlen(value);
    if (length < 2 || value[0] != '"' || value[length - 1] != '"')
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

static bool fits(const char *pattern, const char *name)
{
    return strcasecmp(pattern, name) == 0 || fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

/* Windows programs' names come in any case, and people leave out their ending. */
static bool names_program(const char *text, size_t length, const char *program)
{
    char item[NAME_MAX + 1], stem[NAME_MAX + 1];
    snprintf(item, sizeof(item), "%.*s", (int)(length < NAME_MAX ? length : NAME_MAX), text);
    const char *pattern = without_quotes(ps_trim(item)), *dot = strrchr(program, '.');
    if (!pattern[0] || fits(pattern, program))
        return pattern[0];
    if (!dot || strcasecmp(dot, ".exe") != 0)
        return false;
    snprintf(stem, sizeof(stem), "%.*s", (int)(dot - program), program);
    return fits(pattern, stem);
}

/* A list is split at commas, but an item may span as many of them as the program's name has. */
static bool starts_with_program(const char *list, const char *program)
{
    const char *end = strchrnul(list, ','), *comma = strchr(program, ',');
    while (!names_program(list, (size_t)(end - list), program)) {
        if (!comma || !*end || end - list > NAME_MAX)
            return false;
        end = strchrnul(end + 1, ',');
        comma = strchr(comma + 1, ',');
    }
    return true;
}

static bool is_listed(const char *list, const char *program)
{
    for (const char *slash; (slash = strpbrk(program, "/\\"));)
        program = slash + 1;
    for (; *list; list += strspn(list, ",")) {
        if (starts_with_program(list, program))
            return true;
        list = strchrnul(list, ',');
    }
    return false;
}

static void take_ignored(struct reading *reading, const char *list)
{
    const struct ps_config_query *query = reading->query;
    reading->is_ignored |= query->program_count && is_listed(list, query->programs[0]);
}

/* A comment starts with a # that follows a space and is not between quotes. */
static char *without_comment(char *line)
{
    bool is_quoted = false;
    for (char *at = line; *at; at++) {
        is_quoted ^= *at == '"';
        if (*at == '#' && !is_quoted && (at == line || at[-1] == ' ' || at[-1] == '\t')) {
            *at = '\0';
            break;
        }
    }
    return ps_trim(line);
}

/* What follows a broken heading was meant for some app, so it must not apply to another. */
static void enter_section(struct reading *reading, char *line)
{
    char *end = line + strlen(line) - 1;
    reading->is_in_section = reading->is_in_other_section = true;
    if (*end != ']') {
        complain(reading, "ignoring this section, whose name has no closing ]");
        return;
    }
    *end = '\0';
    for (size_t i = 0; i < reading->query->program_count; i++)
        reading->is_in_other_section &= !is_listed(line + 1, reading->query->programs[i]);
}

static void take_config_line(struct reading *reading, char *line)
{
    char *value = without_comment(line);
    if (!value[0] || value[0] == ';')
        return;
    if (value[0] == '[') {
        enter_section(reading, value);
        return;
    }

    const char *name = ps_trim(strsep(&value, "="));
    struct ps_settings unused = {0};
    if (!value)
        complain(reading, "ignoring this line, which is neither NAME = VALUE nor [PROGRAM]");
    else if (strcasecmp(name, "ignore") != 0)
        take(reading, reading->is_in_other_section ? &unused : reading->settings, name,
             without_quotes(ps_trim(value)));
    else if (reading->is_in_section)
        complain(reading, "ignoring this list of programs, which belongs above the first section");
    else
        take_ignored(reading, without_quotes(ps_trim(value)));
}

/* The file holds other layers' settings too. */
static void take_vulkan_line(struct reading *reading, char *line)
{
    if (strncasecmp(line, VULKAN_PREFIX, strlen(VULKAN_PREFIX)) != 0)
        return;
    char *value = line + strlen(VULKAN_PREFIX);
    value[strcspn(value, "#")] = '\0';
    const char *name = ps_trim(strsep(&value, "="));
    int id = take(reading, reading->settings, name, value ? ps_trim(value) : NULL);

    /* vkconfig writes every setting out, and KEEP=0 would then undo what manual capture implies. */
    if (id >= 0 && !ps_setting_table[id].text_size &&
        reading->settings->value[id] == ps_setting_table[id].preset)
        reading->settings->is_given[id] = false;
}

static void start_source(struct reading *reading, const char *source)
{
    reading->source = source;
    reading->complaints = 0;
}

/* Returns whether it could be read. */
static bool read_file(struct reading *reading, const char *path,
                      void (*take_line)(struct reading *, char *))
{
    char text[128];
    struct ps_text_file *file = &reading->file;
    start_source(reading, path);
    *file = ps_text_file_read(path);
    if (file->fault || file->error)
        complain(reading, "ignoring this file: %s",
                 file->fault ? file->fault : strerror_r(file->error, text, sizeof(text)));
    bool is_read = file->rest != NULL;
    if (is_read && reading->query->found)
        reading->query->found(path);
    for (char *line; (line = ps_text_file_line(file));)
        take_line(reading, line);
    free(file->bytes);
    *file = (struct ps_text_file){0};
    return is_read;
}

/* A file under one of the XDG base folders. The path is empty without a home folder. */
static void user_path(char path[PATH_MAX], const char *variable, const char *in_home,
                      const char *name)
{
    const char *base = getenv(variable), *home = getenv("HOME");
    path[0] = '\0';
    if (base && base[0] == '/')
        snprintf(path, PATH_MAX, "%s/%s", base, name);
    else if (home && home[0])
        snprintf(path, PATH_MAX, "%s/%s/%s", home, in_home, name);
}

/* In the order in which Khronos's layers look, so that we all read the same file. */
static void find_vulkan_file(char path[PATH_MAX])
{
    const char *named = getenv("VK_LAYER_SETTINGS_PATH");
    struct stat status;
    user_path(path, "XDG_DATA_HOME", ".local/share", "vulkan/settings.d/" VULKAN_FILE);
    if (stat(path, &status) == 0)
        return;
    if (named && stat(named, &status) == 0)
        snprintf(path, PATH_MAX, "%s%s", named, S_ISDIR(status.st_mode) ? "/" VULKAN_FILE : "");
    else
        snprintf(path, PATH_MAX, VULKAN_FILE);
}

static bool reads_files(void)
{
    const char *named = getenv(PS_CONFIG_VARIABLE);
    return !named || strcmp(named, PS_NO_CONFIG) != 0;
}

void ps_config_path(char path[PATH_MAX])
{
    const char *named = getenv(PS_CONFIG_VARIABLE);
    if (named && named[0])
        snprintf(path, PATH_MAX, "%s", reads_files() ? named : "");
    else
        user_path(path, "XDG_CONFIG_HOME", ".config", "presentscope/presentscope.conf");
}

bool ps_config_names_programs(void)
{
    char path[PATH_MAX];
    ps_config_path(path);
    return getenv(PS_IGNORE_VARIABLE) || access(path, F_OK) == 0;
}

bool ps_config_read_alone(struct ps_settings *settings, const char *path,
                          const struct ps_config_query *query)
{
    /* The first [ that fnmatch meets has it look at the environment. */
    (void)fnmatch("[a]", "a", 0);
    *settings = (struct ps_settings){0};
    for (int id = 0; id < PS_SETTING_COUNT; id++)
        settings->value[id] = ps_setting_table[id].preset;
    return read_file(&(struct reading){settings, query, .keeps_paths_as_typed = true}, path,
                     take_config_line);
}

void ps_config_apply_stronger(struct ps_settings *settings, const struct ps_config_query *query)
{
    struct reading reading = {settings, query, .source = "VK_EXT_layer_settings"};
    for (size_t i = 0; i < query->app_setting_count; i++)
        take(&reading, settings, query->app_settings[i].name, query->app_settings[i].value);

    if (reads_files()) {
        char path[PATH_MAX];
        find_vulkan_file(path);
        read_file(&reading, path, take_vulkan_line);
    }
}

static bool is_variable(const char *entry, const char *name)
{
    return strncmp(entry, name, strlen(name)) == 0 && entry[strlen(name)] == '=';
}

static bool is_known_variable(const char *entry)
{
    static const char *const others[] = {PS_CONFIG_VARIABLE, PS_IGNORE_VARIABLE,
                                         "PRESENTSCOPE_DISABLE", "PRESENTSCOPE_RUN_ID",
                                         /* Those of docs/contributing.md. */
                                         "PRESENTSCOPE_DEVICE_ROOT", "PRESENTSCOPE_BUILD",
                                         "PRESENTSCOPE_VALIDATION", "PRESENTSCOPE_CAPTURES"};
    bool is_known = false;
    for (size_t i = 0; i < sizeof(others) / sizeof(*others); i++)
        is_known |= is_variable(entry, others[i]);
    for (int id = 0; id < PS_SETTING_COUNT; id++)
        is_known |= is_variable(entry, ps_setting_table[id].variable);
    return is_known;
}

static void name_unknown_variables(struct reading *reading)
{
    start_source(reading, "the environment");
    for (char **entry = environ; entry && *entry; entry++) {
        if (strncasecmp(*entry, VARIABLE_PREFIX, strlen(VARIABLE_PREFIX)) == 0 &&
            !is_known_variable(*entry))
            complain(reading, "ignoring %.*s, which is not a setting", (int)strcspn(*entry, "=\n"),
                     *entry);
    }
}

bool ps_config_apply(struct ps_settings *settings, const struct ps_config_query *query)
{
    struct reading reading = {settings, query, .is_ignored = false};
    char path[PATH_MAX];
    ps_config_path(path);
    read_file(&reading, path, take_config_line);
    const char *named = getenv(PS_CONFIG_VARIABLE);
    if (named && named[0] && path[0] && !reading.complaints && access(path, F_OK) != 0)
        complain(&reading, "there is no such file");
    ps_config_apply_stronger(settings, query);
    name_unknown_variables(&reading);

    const char *list = getenv(PS_IGNORE_VARIABLE);
    if (list) {
        reading.is_ignored = false;
        take_ignored(&reading, list);
    }
    return reading.is_ignored;
}
