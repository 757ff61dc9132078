#include "runtime/process.h"

#include "base/sandbox.h"
#include "base/say.h"
#include "runtime/actions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static struct ps_runtime first;
static _Atomic(struct ps_runtime *) current;
static atomic_bool handles_exit;

static pthread_mutex_t configuring = PTHREAD_MUTEX_INITIALIZER;
static struct ps_settings configured;
static bool is_configured, is_left_alone;

/* What it takes to read the config file again, without a look at the environment. */
static struct {
    char path[PATH_MAX], program[PS_NAME_SIZE];
    struct ps_settings said; /* by the file alone, when it was last read */
    bool is_overridden[PS_SETTING_COUNT];
} config;

static void reject(const struct ps_setting *setting, const char *text)
{
    ps_say(PS_WARN, "ignoring %s=%.80s: it takes %s", setting->variable, text, setting->allowed);
}

static void complain(const char *sentence)
{
    ps_say(PS_WARN, "%s", sentence);
}

static void name_file(const char *path)
{
    ps_say(PS_DEBUG, "reading settings from %s", path);
}

/* Returns whether the program is to be left alone. */
static bool read_settings(struct ps_settings *settings, struct ps_config_query query, bool is_aloud)
{
    query.complain = is_aloud ? complain : NULL;
    query.found = is_aloud ? name_file : NULL;
    ps_settings_init(settings);
    bool is_ignored = ps_config_apply(settings, &query);
    ps_settings_apply_environment(settings, is_aloud ? reject : NULL);
    return is_ignored;
}

/* The app may change its folder before the log is opened. */
static void make_folder_absolute(struct ps_settings *settings)
{
    char start[PATH_MAX], whole[PATH_MAX];
    if (settings->dir[0] && settings->dir[0] != '/' && getcwd(start, sizeof(start)) &&
        snprintf(whole, sizeof(whole), "%s/%s", start, settings->dir) < PATH_MAX)
        memcpy(settings->dir, whole, sizeof(whole));
}

static bool differs(const struct ps_settings *a, const struct ps_settings *b, enum ps_setting_id id)
{
    return ps_setting_table[id].text_size ? strcmp(ps_text(a, id), ps_text(b, id)) != 0
                                          : a->value[id] != b->value[id];
}

static bool are_alike(const struct ps_settings *a, const struct ps_settings *b)
{
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        if (differs(a, b, id))
            return false;
    }
    return true;
}

static void remember_config(const struct ps_config_query *query)
{
    struct ps_settings stronger = {0};
    ps_config_apply_stronger(&stronger, query);
    ps_settings_apply_environment(&stronger, NULL);
    memcpy(config.is_overridden, stronger.is_given, sizeof(config.is_overridden));
    snprintf(config.program, sizeof(config.program), "%s", query->programs[0]);
    ps_config_path(config.path);
    ps_config_read_alone(&config.said, config.path, query);
}

void ps_process_config_path(char path[PATH_MAX])
{
    memcpy(path, config.path, PATH_MAX);
}

/* Returns NULL, or why the setting stays as it is. */
static const char *adopt(struct ps_runtime *runtime, const struct ps_settings *said,
                         enum ps_setting_id id)
{
    const struct ps_setting *setting = &ps_setting_table[id];
    if (setting->is_live && config.is_overridden[id])
        return "a flag, a variable or a layer setting overrides it";
    char number[32];
    snprintf(number, sizeof(number), "%.17g", said->value[id]);
    return ps_set(runtime, id,
                  setting->text_size     ? ps_text(said, id)
                  : setting->choices     ? setting->choices[ps_choice(said, id)]
                  : ps_is_auto(said, id) ? "auto"
                                         : number);
}

void ps_process_follow_config(struct ps_runtime *runtime, bool names_bad_lines)
{
    struct ps_settings said;
    struct ps_config_query query = {&(const char *){config.program}, 1,
                                    .complain = names_bad_lines ? complain : NULL};
    if (ps_is_sandboxed())
        return;
    /* A file that was missing at the start did not make the name worth finding out. */
    if (!config.program[0])
        ps_own_name(config.program);
    if (!ps_config_read_alone(&said, config.path, &query))
        return;
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        const char *fault = differs(&said, &config.said, id) ? adopt(runtime, &said, id) : NULL;
        if (fault)
            ps_say(PS_WARN, "%s: the new %s is not in force: %s", config.path,
                   ps_setting_table[id].key, fault);
    }
    config.said = said;
}

static void configure_locked(const struct ps_app_setting *app_settings, size_t count)
{
    char name[PS_NAME_SIZE] = "";
    if (ps_config_names_programs())
        ps_own_name(name);
    struct ps_config_query query = {&(const char *){name}, 1, app_settings, count, NULL, NULL};

    /* The first reading only learns whether complaints are wanted. */
    struct ps_settings settings;
    is_left_alone = read_settings(&settings, query, false);
    make_folder_absolute(&settings);
    if (atomic_load(&current)) {
        if (!are_alike(&settings, &configured))
            PS_WARN_ONCE(
                "ignoring VK_EXT_layer_settings: a device that can present was made before");
        return;
    }
    configured = settings;
    ps_set_verbosity(ps_choice(&settings, PS_SETTING_LOG));
    if (is_left_alone) {
        /* Someone who typed `presentscope run` is waiting for a log. */
        ps_say(getenv("PRESENTSCOPE_RUN_ID") ? PS_WARN : PS_INFO,
               "leaving %s alone, as it is on the ignore list", name);
        return;
    }
    read_settings(&settings, query, true);
    remember_config(&query);
    ps_say(PS_DEBUG, "version %s in process %d; logs go to %s", PRESENTSCOPE_VERSION, getpid(),
           configured.dir);
}

/* The threads are gone in the child, and the locks and files are the parent's. */
static void disown_in_child(void)
{
    pthread_mutex_init(&configuring, NULL);
    if (atomic_load(&current))
        atomic_load(&current)->is_inherited = true;
}

bool ps_process_configure(const struct ps_app_setting *app_settings, size_t count)
{
    pthread_mutex_lock(&configuring);
    if (!is_configured)
        pthread_atfork(NULL, NULL, disown_in_child);
    if (!is_configured || (count && !is_left_alone))
        configure_locked(app_settings, count);
    if (!is_configured && !is_left_alone) {
        ps_sandbox_note_start();
        tzset(); /* or the first use of a date would read TZ and open its file */
    }
    is_configured = true;
    bool is_wanted = !is_left_alone;
    pthread_mutex_unlock(&configuring);
    return is_wanted;
}

static void start(void)
{
    pthread_mutex_lock(&configuring);
    ps_runtime_init(&first, &configured);
    atomic_store(&current, &first);
    pthread_mutex_unlock(&configuring);
}

struct ps_runtime *ps_process_runtime(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    struct ps_runtime *runtime = atomic_load(&current);
    struct ps_runtime *fresh = runtime->is_inherited ? ps_alloc_lines(sizeof(*fresh)) : NULL;
    if (fresh) {
        ps_runtime_init(fresh, ps_settings_of(runtime));
        if (!atomic_compare_exchange_strong(&current, &runtime, fresh))
            free(fresh);
    }
    return atomic_load(&current);
}

static struct ps_runtime *own_runtime(void)
{
    struct ps_runtime *runtime = atomic_load(&current);
    return runtime && !runtime->is_inherited ? runtime : NULL;
}

static void leave_driver(void)
{
    if (own_runtime())
        ps_runtime_leave_driver(own_runtime());
}

void ps_process_handle_exit(void)
{
    if (!atomic_exchange(&handles_exit, true))
        atomic_store(&handles_exit, atexit(leave_driver) == 0);
}

/* Runs after the app's own exit handlers, which may still present or clean up. */
__attribute__((destructor)) static void finish(void)
{
    if (own_runtime())
        ps_runtime_finish(own_runtime());
}
