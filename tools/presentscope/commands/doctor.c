#include "arguments/options.h"
#include "doctor/evidence.h"
#include "doctor/installation.h"
#include "doctor/rows.h"
#include "doctor/sessions.h"
#include "log/recovery.h"

#include <errno.h>
#include <libgen.h>
#include <presentscope/config.h>
#include <presentscope/log_files.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXIT_PROBLEM EXIT_BREACH
#define MIB (1 << 20)

static void reject_setting(const struct ps_setting *setting, const char *text)
{
    row("Setting", "%s=%s is ignored: it takes %s", setting->variable, text, setting->allowed);
}

static void report_bad_line(const char *sentence)
{
    row("Setting", "%s", sentence);
}

static void name_settings_file(const char *path)
{
    row("Settings", "read from %s", path);
}

static void show_size(const char *folder)
{
    struct paths logs = {0};
    double size = 0;

    paths_add_matches(&logs, folder, LOG_PATTERN "?(.gz|.zst)");
    for (size_t i = 0; i < logs.count; i++) {
        struct stat status;
        size += stat(logs.items[i], &status) == 0 ? (double)status.st_size : 0;
    }
    row("Logs", "%s: %zu log%s, %.1f MiB", folder, logs.count, plural((double)logs.count),
        size / MIB);
    paths_finish(&logs);
}

static void show_waiting_boxes(void)
{
    struct paths folders = {0};

    list_folders_with_boxes(&folders);
    for (size_t i = 0; i < folders.count; i++)
        row("Recorder",
            "a dead app's last seconds wait in memory; 'presentscope summary %s' saves them",
            make_printable(folders.items[i]));
    paths_finish(&folders);
}

static void check_log_folder(char *folder)
{
    if (!folder[0]) {
        problem("there is no log directory: set PRESENTSCOPE_DIR or HOME");
        return;
    }
    show_size(folder);
    show_waiting_boxes();

    /* The layer creates what is missing. */
    while (access(folder, F_OK) != 0 && strcmp(folder, ".") != 0 && folder[strspn(folder, "/")])
        folder = dirname(folder);
    if (!is_folder(folder) || access(folder, W_OK | X_OK) != 0)
        problem("%s is not a directory that can be written to", folder);

    int descriptor = open(folder, O_PATH | O_CLOEXEC);
    int64_t spare = ps_disk_of(descriptor).spare;
    if (spare < 0)
        problem("its disk is nearly full, so a capture would end at once: free more than %.0f MiB, "
                "or set PRESENTSCOPE_DIR",
                ceil((double)-spare / MIB));
    if (descriptor >= 0)
        close(descriptor);
}

/* Returns the source that the files and the environment choose. */
static enum ps_source_kind check_settings(void)
{
    struct ps_settings settings;

    if (getenv("PRESENTSCOPE_DISABLE"))
        problem("PRESENTSCOPE_DISABLE is set, which keeps the layer off");
    ps_settings_init(&settings);
    ps_config_apply(&settings, &(struct ps_config_query){.complain = report_bad_line,
                                                         .found = name_settings_file});
    ps_settings_apply_environment(&settings, reject_setting);
    check_log_folder(settings.dir);
    return ps_choice(&settings, PS_SETTING_SOURCE);
}

/* Of the user's settings, only the source bears on the answer. */
static void use_test_settings(const char *folder, enum ps_source_kind source)
{
    const struct ps_setting *choice = &ps_setting_table[PS_SETTING_SOURCE];

    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        if (id != PS_SETTING_LOG)
            unsetenv(ps_setting_table[id].variable);
    }
    if (source != PS_SOURCE_AUTO)
        setenv(choice->variable, choice->choices[source], 1);
    unsetenv("PRESENTSCOPE_DISABLE");
    unsetenv(PS_IGNORE_VARIABLE);
    setenv(PS_CONFIG_VARIABLE, PS_NO_CONFIG, 1);
    setenv(ps_setting_table[PS_SETTING_DIR].variable, folder, 1);
    setenv(ps_setting_table[PS_SETTING_LOG].variable, "quiet", 0);
}

static int doctor(int argc, char **argv)
{
    double timeout_s = 20;
    const struct flag flags[] = {
        {"timeout", "SECONDS", "Call a test that takes longer a hang (default: 20)",
         .number = &timeout_s},
    };

    if (parse_flags(&doctor_command, flags, LENGTH(flags), argc, argv, false).count)
        fail("doctor takes no arguments");
    if (timeout_s == 0)
        fail("--timeout takes a number above 0");
    char *folder = format_text("%s/presentscope-XXXXXX", variable("TMPDIR", "/tmp"));
    if (!mkdtemp(folder))
        fail("cannot create %s: %s", folder, strerror(errno));

    row("Version", "%s", PRESENTSCOPE_VERSION);
    use_test_settings(folder, check_settings());
    struct sessions sessions = check_sessions(timeout_s);
    struct findings found = check_installation(timeout_s);
    if (found.loader_version)
        row("Loader", "%u.%u.%u", VK_API_VERSION_MAJOR(found.loader_version),
            VK_API_VERSION_MINOR(found.loader_version), VK_API_VERSION_PATCH(found.loader_version));
    if (found.layer[0])
        check_gpus(&found, &sessions, folder, timeout_s);
    check_evidence();
    rmdir(folder);
    free(folder);
    return problem_count() ? EXIT_PROBLEM : EXIT_FINE;
}

const struct command doctor_command = {
    "doctor",
    "Tell what can be measured on this system, and how to get more",
    "[OPTION...]",
    "Checks that the loader loads the layer, then shows a small window for half a second on each "
    "GPU and window system, and tells what the layer measured there. Exits with 1 if it finds a "
    "problem that keeps apps from being measured.",
    "presentscope doctor",
    doctor,
};
