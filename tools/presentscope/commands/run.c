#include "launch.h"
#include "options.h"
#include "support.h"
#include "writers/text.h"

#include <errno.h>
#include <presentscope/settings.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_BY_SIGNAL 128

/* How long after a launcher's exit the processes that it left have to present a first frame. */
#define LAUNCHER_PATIENCE_S 15
#define POLL_NS 100000000

struct session {
    const char *folder;
    char *id;            /* the layer copies it into each log's header */
    struct paths others; /* logs known not to be this run's */
    struct paths logs;
    pid_t *writers; /* of each of `logs` */
    sigset_t signals;
};

static void describe_settings(struct flag *flags, const char **values)
{
    static const char *const arguments[] = {
        [PS_TYPE_PATH] = "FOLDER", [PS_TYPE_TEXT] = "TEXT", [PS_TYPE_SWITCH] = "0|1",
        [PS_TYPE_CHOICE] = "NAME", [PS_TYPE_INTEGER] = "N", [PS_TYPE_DECIMAL] = "NUMBER",
    };
    static char names[PS_SETTING_COUNT][32], helps[PS_SETTING_COUNT][256];

    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        const struct ps_setting *setting = &ps_setting_table[id];

        snprintf(names[id], sizeof(names[id]), "%s", setting->key);
        for (char *at = names[id]; (at = strchr(at, '_'));)
            *at = '-';
        snprintf(helps[id], sizeof(helps[id]), "%s%s%s%s [%s]", setting->help,
                 setting->choices ? ": " : "", setting->choices ? setting->allowed : "",
                 id == PS_SETTING_STALLS ? " (default: 1)" : "", setting->variable);
        flags[id] = (struct flag){names[id], arguments[setting->type], helps[id],
                                  .optional = setting->type == PS_TYPE_SWITCH, .text = &values[id]};
    }
}

static void export_settings(const struct flag *flags, const char *const *values)
{
    struct ps_settings settings;

    ps_settings_init(&settings);
    setenv(ps_setting_table[PS_SETTING_STALLS].variable, "1", 0);
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        if (!values[id])
            continue;
        if (!values[id][0] || !ps_settings_parse(&settings, id, values[id]))
            fail("--%s takes %s; not '%s'", flags[id].name, ps_setting_table[id].allowed,
                 values[id]);
        setenv(ps_setting_table[id].variable, values[id], 1);
    }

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

static void find_new_logs(struct session *session)
{
    struct paths all = {0};

    paths_add_matches(&all, session->folder, LOG_PATTERN);
    for (size_t i = 0; i < all.count; i++) {
        const char *path = all.items[i];
        struct log log;

        if (paths_contain(&session->others, path) || paths_contain(&session->logs, path))
            continue;
        bool has_header = log_peek(&log, path);
        if (has_header && log.run_id && strcmp(log.run_id, session->id) == 0) {
            session->writers = grow(session->writers, session->logs.count, sizeof(pid_t));
            session->writers[session->logs.count] = log.pid <= INT_MAX ? (pid_t)log.pid : 0;
            paths_add(&session->logs, path);
        } else if (has_header) {
            paths_add(&session->others, path);
        }
        log_finish(&log);
    }
    paths_finish(&all);
}

/* Returns the app's process id, with the signals that are passed on to it blocked here. */
static pid_t start(struct session *session, char **app)
{
    static const int handled[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    posix_spawnattr_t attributes;
    sigset_t original;
    pid_t pid;

    sigemptyset(&session->signals);
    for (size_t i = 0; i < LENGTH(handled); i++)
        sigaddset(&session->signals, handled[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &session->signals, &original);
    /* A game that its launcher leaves behind becomes our child, so that we can wait for it. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &original);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawnp(&pid, app[0], NULL, &attributes, app, environ);
    posix_spawnattr_destroy(&attributes);
    if (error) {
        warn("cannot run %s: %s", app[0], strerror(error));
        exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
    }
    return pid;
}

/* The terminal's own signals reach the whole group, and a second Ctrl-C means more than one. */
static bool must_pass_on(const siginfo_t *signal)
{
    return signal->si_signo != SIGCHLD &&
           (signal->si_code != SI_KERNEL || signal->si_signo == SIGHUP);
}

static int wait_for_app(struct session *session, pid_t app)
{
    for (;;) {
        siginfo_t signal;
        int status;

        if (sigwaitinfo(&session->signals, &signal) < 0)
            continue;
        if (must_pass_on(&signal))
            kill(app, signal.si_signo);
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended == app)
                return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_BY_SIGNAL + WTERMSIG(status);
        }
    }
}

/* Signals the writers that are our children: a process id from a container may be anyone's. */
static size_t signal_writers(const struct session *session, int number)
{
    size_t alive = 0;

    for (size_t i = 0; i < session->logs.count; i++) {
        pid_t pid = session->writers[i];
        siginfo_t state;
        bool is_child = pid > 0 && waitid(P_PID, pid, &state, WEXITED | WNOHANG | WNOWAIT) == 0;

        alive += pid > 0 && kill(pid, is_child ? number : 0) == 0;
    }
    return alive;
}

/* Waits for what a launcher left running, but not for a daemon that never presents. */
static void wait_for_descendants(struct session *session)
{
    double begin = monotonic_seconds();
    bool told = false;

    for (;;) {
        siginfo_t signal;
        pid_t ended;

        while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
            continue;
        find_new_logs(session);
        double waited = monotonic_seconds() - begin;
        if (ended < 0 ||
            (session->logs.count ? !signal_writers(session, 0) : waited > LAUNCHER_PATIENCE_S))
            return;
        if (!told && waited > 1) {
            warn("waiting for the processes that the app left running; Ctrl-C stops waiting");
            told = true;
        }
        if (sigtimedwait(&session->signals, &signal, &(struct timespec){0, POLL_NS}) > 0 &&
            signal.si_signo != SIGCHLD) {
            signal_writers(session, must_pass_on(&signal) ? signal.si_signo : 0);
            return;
        }
    }
}

static void show_logs(const struct session *session, bool with_summary)
{
    if (session->logs.count == 0 && getenv("PRESENTSCOPE_DISABLE"))
        warn("no log was written: PRESENTSCOPE_DISABLE is set");
    else if (session->logs.count == 0)
        warn("no log was written in %s: the app presented no Vulkan frame during capture, or did "
             "not load the layer; see 'presentscope doctor'",
             session->folder);

    for (size_t i = 0; i < session->logs.count; i++) {
        struct log log = {0};

        if (with_summary && log_load(&log, session->logs.items[i], 0, INFINITY)) {
            putchar('\n');
            print_summary(&log, log_main_window(&log), LOW_PERCENTILE, USUAL_HITCHES_LISTED);
        }
        log_finish(&log);
        printf("%-12s%s\n", "Log", make_printable(session->logs.items[i]));
    }
}

static int run(int argc, char **argv)
{
    const char *values[PS_SETTING_COUNT] = {0};
    bool no_summary = false;
    struct flag flags[PS_SETTING_COUNT + 1] = {
        [PS_SETTING_COUNT] = {"no-summary", NULL, "Print only each log's path",
                              .is_set = &no_summary},
    };

    describe_settings(flags, values);
    struct operands app = parse_flags(&run_command, flags, LENGTH(flags), argc, argv, true);
    if (app.count == 0)
        fail("name the app to run, as in 'presentscope run -- vkcube'");
    export_settings(flags, values);
    if (!enable_layer())
        warn("the layer's manifest was not found; see 'presentscope doctor'");

    struct session session = {
        .folder = default_log_folder(),
        .id = format_text("%d-%.6f", getpid(), monotonic_seconds()),
    };
    setenv("PRESENTSCOPE_RUN_ID", session.id, 1);
    paths_add_matches(&session.others, session.folder, LOG_PATTERN);

    int status = wait_for_app(&session, start(&session, app.items));
    if (status == 0)
        wait_for_descendants(&session);
    sigprocmask(SIG_UNBLOCK, &session.signals, NULL);
    find_new_logs(&session);
    /* The exit status is the app's, even if nobody takes the summary. */
    signal(SIGPIPE, SIG_IGN);
    show_logs(&session, !no_summary);
    if (fflush(stdout) != 0 && errno != EPIPE)
        warn("cannot write the summary: %s", strerror(errno));

    paths_finish(&session.others);
    paths_finish(&session.logs);
    free(session.writers);
    free(session.id);
    exit(status);
}

const struct command run_command = {
    "run",
    "Run an app under the layer and summarise what it presented",
    "[OPTION...] [--] APP [ARGUMENT...]",
    "Runs APP with the layer on, then prints the summary and the path of each log that it or its "
    "child processes wrote. Signals are passed on, and the exit status is the app's. Each option "
    "sets the environment variable in brackets.",
    "presentscope run -- vkcube\n"
    "presentscope run --gpu --delay 10 --duration 60 -- ./game\n"
    "presentscope run --fps 30 --max-queued 1 -- ./game",
    run,
};
