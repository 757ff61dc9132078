#include "runtime/process.h"

#include "base/hot.h"
#include "base/say.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

PS_HOT_DATA static struct ps_runtime first;
static _Atomic(struct ps_runtime *) current;
static atomic_bool is_watching_exit;

static void reject(const struct ps_setting *setting, const char *text)
{
    ps_say(PS_WARN, "ignoring %s=%.80s: it takes %s", setting->variable, text, setting->allowed);
}

static void read_settings(struct ps_settings *settings)
{
    /* The first reading only learns whether complaints are wanted. */
    struct ps_settings given;
    ps_settings_from_environment(settings, NULL);
    ps_set_verbosity(ps_choice(settings, PS_SETTING_LOG));
    ps_settings_from_environment(&given, reject);

    /* The app may change its folder before the log is opened. */
    char start[PATH_MAX];
    if (!given.dir[0] || given.dir[0] == '/' || !getcwd(start, sizeof(start)))
        return;
    if (snprintf(settings->dir, PATH_MAX, "%s/%s", start, given.dir) >= PATH_MAX)
        *settings = given;
}

/* The threads are gone in the child, and the locks and files are the parent's. */
static void disown_in_child(void)
{
    atomic_load(&current)->is_inherited = true;
}

static void start(void)
{
    struct ps_settings settings;
    read_settings(&settings);
    ps_runtime_init(&first, &settings);
    atomic_store(&current, &first);
    pthread_atfork(NULL, NULL, disown_in_child);
    ps_say(PS_DEBUG, "version %s in process %d; logs go to %s", PRESENTSCOPE_VERSION, getpid(),
           settings.dir);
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

void ps_process_watch_exit(void)
{
    if (!atomic_exchange(&is_watching_exit, true))
        atomic_store(&is_watching_exit, atexit(leave_driver) == 0);
}

/* Runs after the app's own exit handlers, which may still present or clean up. */
__attribute__((destructor)) static void finish(void)
{
    if (own_runtime())
        ps_runtime_finish(own_runtime());
}
