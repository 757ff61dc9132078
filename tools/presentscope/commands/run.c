#include "arguments/options.h"
#include "base/support.h"
#include "log/launches.h"
#include "log/recovery.h"
#include "names/names.h"
#include "run/interrupt.h"
#include "run/outcome.h"
#include "run/setting_flags.h"
#include "writers/text.h"

#include <errno.h>
#include <libgen.h>
#include <presentscope/config.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An errno if no file can be created in the folder, even once it has been made; else 0. */
static int folder_error(const char *folder)
{
    char *path = format_text("%s/", folder);
    int error = access(path, W_OK | X_OK) == 0 ? 0 : errno;
    const char *parent = dirname(path);

    if (error == ENOENT && strcmp(parent, folder) != 0)
        error = folder_error(parent);
    free(path);
    return error;
}

/* A clause for people, of what is known and no more. The caller frees it. */
static char *why_no_log(const struct ending *ending, struct operands app, const char *folder)
{
    struct ps_settings settings;

    ps_settings_init(&settings);
    ps_config_apply(&settings, &(struct ps_config_query){(const char *const *)app.items, app.count,
                                                         .complain = NULL});
    ps_settings_apply_environment(&settings, NULL);
    double delay = settings.value[PS_SETTING_DELAY];
    int error = folder_error(folder);

    if (ending->start_error)
        return format_text("%s could not be started", app.items[0]);
    if (getenv("PRESENTSCOPE_DISABLE"))
        return format_text("PRESENTSCOPE_DISABLE is set");
    if (error)
        return format_text("the directory cannot be written: %s", strerror(error));

    char fate[256] = "", *by_signal = describe_signal(ending->app.status);
    if (by_signal)
        append(fate, sizeof(fate), "%s after %.1f s", by_signal, ending->seconds);
    else
        append(fate, sizeof(fate), "exited with status %d after %.1f s", ending->status,
               ending->seconds);
    free(by_signal);
    if (ps_choice(&settings, PS_SETTING_CAPTURE) == PS_CAPTURE_MANUAL)
        return format_text("capture is manual, and none was started or saved; the app %s", fate);
    if (delay >= ending->seconds)
        return format_text("the app %s, before the --delay of %g s was over", fate, delay);
    if (delay > 0)
        return format_text("the app %s, and the --delay of %g s counts from its first Vulkan frame",
                           fate, delay);
    return format_text("the app %s, and the layer logged no Vulkan frame. If the layer met a "
                       "fault, it said so on the app's stderr; see also 'presentscope doctor'%s",
                       fate, ending->status == 0 ? ", and the usual reasons in docs/games.md" : "");
}

/* By name, since the folder may be spelt in another way. */
static bool is_among(const struct paths *paths, const char *path)
{
    for (size_t i = 0; i < paths->count; i++) {
        if (strcmp(strrchr(paths->items[i], '/'), strrchr(path, '/')) == 0)
            return true;
    }
    return false;
}

/* An app that the user stopped while it was presenting has left nothing to look into. */
static void recover_last_seconds(struct harvest *harvest, const struct ending *ending)
{
    struct paths recovered = {0};

    recover_logs(NULL, 0, &recovered);
    harvest_update(harvest);
    for (size_t i = 0; i < harvest->count && !isnan(ending->asked_to_stop); i++) {
        const struct written_log *file = &harvest->logs[i];
        struct log log = {0};

        if (is_among(&recovered, file->path) && log_load(&log, file->path, 0, INFINITY)) {
            record_outcome(&log, file, harvest, ending);
            if (log.ended == ENDED_STOPPED)
                unlink(file->path);
        }
        log_finish(&log);
    }
    harvest_update(harvest);
    paths_finish(&recovered);
}

/* The note keeps a later command from taking an older log for this run's. */
static void account_for_logs(const struct harvest *harvest, const struct ending *ending,
                             struct operands app)
{
    char *why = harvest->count ? NULL : why_no_log(ending, app, harvest->folder);

    if (ending->start_error)
        warn("cannot run %s: %s", app.items[0], strerror(ending->start_error));
    else if (why)
        warn("no log was written in %s: %s", harvest->folder, why);
    note_run(harvest->folder, why);
    free(why);
}

static void show_log(const struct written_log *file, bool is_launchers,
                     const struct harvest *harvest, const struct ending *ending, bool with_summary)
{
    struct log log = {0};
    bool is_read = ((with_summary && !is_launchers) || may_lack_outcome(file->path)) &&
                   log_load(&log, file->path, 0, INFINITY);

    if (is_read)
        record_outcome(&log, file, harvest, ending);
    /* A game that crashes at once draws less than its launcher does. */
    is_launchers &= log.ended != ENDED_CRASH;
    if (is_read && with_summary && !is_launchers) {
        putchar('\n');
        name_functions(&log);
        print_summary(&log, log_main_window(&log), LOW_PERCENTILE, BRIEF);
    } else if (with_summary && is_launchers) {
        puts("\nA launcher or helper wrote this log, which is not summarised.");
    }
    log_finish(&log);
    printf("%-12s%s\n", "Log", make_printable(file->path));
}

/* The game's come last, where they stay in sight. */
static void show_logs(const struct harvest *harvest, const struct ending *ending, bool with_summary)
{
    struct paths all = {0};

    for (size_t i = 0; i < harvest->count; i++)
        paths_add(&all, harvest->logs[i].path);
    struct paths launchers = launchers_among(&all);
    for (int is_launchers = 1; is_launchers >= 0; is_launchers--) {
        for (size_t i = 0; i < all.count; i++) {
            if (paths_contain(&launchers, all.items[i]) == is_launchers)
                show_log(&harvest->logs[i], is_launchers, harvest, ending, with_summary);
        }
    }
    paths_finish(&launchers);
    paths_finish(&all);
}

static int run(int argc, char **argv)
{
    const char *values[PS_SETTING_COUNT] = {0};
    bool no_summary = false;
    struct flag flags[PS_SETTING_COUNT + 1] = {
        [PS_SETTING_COUNT] = {"no-summary", NULL, "Print only each log's path",
                              .is_set = &no_summary},
    };

    describe_setting_flags(flags, values);
    struct operands app = parse_flags(&run_command, flags, LENGTH(flags), argc, argv, true);
    /* First, since a flag that lacks its value has taken the app's name. */
    prepare_launch(flags, values, app);
    if (app.count == 0)
        fail("name the app to run, as in 'presentscope run -- vkcube'");

    struct harvest harvest;
    harvest_init(&harvest, default_log_folder());
    setenv("PRESENTSCOPE_RUN_ID", harvest.id, 1);
    struct ending ending = run_session(app.items, &harvest);

    /* The exit status is the app's, even if nobody takes the summary. */
    signal(SIGPIPE, SIG_IGN);
    recover_last_seconds(&harvest, &ending);
    account_for_logs(&harvest, &ending, app);
    show_logs(&harvest, &ending, !no_summary);
    if (fflush(stdout) != 0 && errno != EPIPE)
        warn("cannot write the summary: %s", strerror(errno));

    harvest_finish(&harvest);
    free(ending.children);
    if (ending.was_interrupted)
        die_of_interrupt();
    exit(ending.status);
}

const struct command run_command = {
    "run",
    "Run an app under the layer and summarise what it presented",
    "[OPTION...] [--] APP [ARGUMENT...]",
    "Runs APP with the layer on, then prints the summary and the path of each log that it or its "
    "child processes wrote. Signals are passed on, and the exit status is the app's, or 130 after "
    "Ctrl-C. Each option "
    "sets the environment variable in brackets.",
    "presentscope run -- vkcube\n"
    "presentscope run --gpu --delay 10 --duration 60 -- ./game\n"
    "presentscope run --fps 30 --max-queued 1 -- ./game",
    run,
};
