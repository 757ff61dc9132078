#include "base/config.h"

#include "base/hot.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

PS_HOT_DATA struct ps_settings ps_config;

static void reject(const struct ps_setting *setting, const char *text)
{
    ps_say(PS_WARN, "ignoring %s=%.80s: it takes %s", setting->variable, text, setting->allowed);
}

static void load(void)
{
    /* The first pass only learns whether complaints are wanted. */
    struct ps_settings settings;
    ps_settings_from_environment(&ps_config, NULL);
    ps_settings_from_environment(&settings, reject);

    /* The app may change its folder before the log is opened. */
    char start[PATH_MAX];
    if (settings.dir[0] && settings.dir[0] != '/' && getcwd(start, sizeof(start)) &&
        snprintf(ps_config.dir, PATH_MAX, "%s/%s", start, settings.dir) >= PATH_MAX)
        ps_config = settings;
}

void ps_config_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
}

/* If nobody reads stderr any more, SIGPIPE would kill the app for a message of ours. */
static void write_without_sigpipe(const char *line, size_t length)
{
    sigset_t pipe, before;
    sigemptyset(&pipe);
    sigaddset(&pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe, &before);
    if (write(STDERR_FILENO, line, length) < 0 && errno == EPIPE)
        sigtimedwait(&pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void ps_say(enum ps_verbosity level, const char *format, ...)
{
    if (ps_choice(PS_SETTING_LOG) < (int)level)
        return;

    char line[1024] = "presentscope: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof(line) - length, format, arguments);
    va_end(arguments);

    for (; line[length]; length++) {
        if ((unsigned char)line[length] < ' ' || line[length] == '\x7f')
            line[length] = '?';
    }
    line[length] = '\n';
    write_without_sigpipe(line, length + 1);
}

static atomic_bool ran_out_of_memory;

void ps_warn_out_of_memory(void)
{
    if (!atomic_exchange(&ran_out_of_memory, true))
        ps_say(PS_WARN, "out of memory: some measurements will be missing");
}

bool ps_ran_out_of_memory(void)
{
    return atomic_load(&ran_out_of_memory);
}
