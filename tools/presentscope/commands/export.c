#include "writers/export.h"
#include "arguments/selection.h"
#include "base/output.h"
#include "base/support.h"
#include "writers/scanout.h"
#include "writers/words.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const format_names[] = {"presentmon", "capframex", "mangohud", "perfetto", NULL};

static const struct {
    exporter *write;
    bool holds_many_windows, has_display_times;
} formats[] = {
    {write_presentmon_csv, true, true},
    {write_capframex_csv, false, true},
    {write_mangohud_csv, false, false},
    {write_perfetto_trace, true, true},
};

static void refuse_to_append_to_log(void)
{
    struct stat status;
    struct log log;

    if (fstat(STDOUT_FILENO, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    bool is_log = log_peek(&log, "/proc/self/fd/1");
    log_finish(&log);
    if (is_log)
        fail("standard output is a log, which the export would spoil; write to another file");
}

static FILE *open_system_trace(const char *path, const struct log *log)
{
    struct stat status;

    if (isnan(log->boottime - log->monotonic))
        fail("%s has no reading of CLOCK_BOOTTIME, so it cannot be lined up", log->name);
    if (stat(path, &status) == 0 && (!S_ISREG(status.st_mode) || !status.st_size))
        fail("%s is empty, or is not a file", path);
    FILE *file = fopen(path, "rb");
    if (!file)
        fail("cannot read %s: %s", path, strerror(errno));
    return file;
}

static int export(int argc, char **argv)
{
    struct selection selection = EVERYTHING;
    const char *output = NULL, *system_path = NULL;
    int format = -1;
    const struct flag flags[] = {
        {"format", "NAME", "What to write", 'f', .choice = &format, .choices = format_names},
        {"output", "FILE", "Write to this file, not to standard output", 'o', .text = &output},
        {"system-trace", "FILE",
         "For Perfetto: write a tar archive in which this system trace lines up with the log",
         .text = &system_path},
        SELECTION_FLAGS(selection),
        SYMBOL_FLAGS,
    };
    struct operands operands =
        parse_flags(&export_command, flags, LENGTH(flags), argc, argv, false);

    if (format < 0)
        fail("give --format presentmon, capframex, mangohud or perfetto");
    if (system_path && formats[format].write != write_perfetto_trace)
        fail("--system-trace needs --format perfetto");
    refuse_to_overwrite_log(output);
    if (!output || strcmp(output, "-") == 0)
        refuse_to_append_to_log();

    char *path = choose_log(operands);
    struct log log;
    const struct window *window = load_selection(&log, path, selection);
    bool all = formats[format].holds_many_windows && isnan(selection.window);

    if (log.sampled)
        fail("%s has no frames to export", log.name);
    if (log.simulated)
        warn("%s", simulated_notice);
    warn_if_incomplete(&log);
    if (!all && isnan(selection.window) && log.window_count > 1)
        warn("this format holds one window; writing window %td of %zu", window - log.windows + 1,
             log.window_count);
    if (window && formats[format].has_display_times) {
        struct sentence estimates = describe_estimates(window->span);

        if (any_lower_bound(window->span))
            warn("display times that are only lower bounds are left out");
        if (estimates.text[0])
            warn("display times are estimates: %s", estimates.text);
    }

    if (formats[format].write == write_perfetto_trace)
        name_functions(&log);

    FILE *system_trace = system_path ? open_system_trace(system_path, &log) : NULL;
    FILE *out = open_output(output);
    const struct window *windows = all ? log.windows : window;
    size_t count = all ? log.window_count : window != NULL;
    if (system_trace)
        write_perfetto_archive(out, &log, windows, count, system_trace);
    else
        formats[format].write(out, &log, windows, count);
    close_output(out, output);
    log_finish(&log);
    free(path);
    return EXIT_FINE;
}

const struct command export_command = {
    "export",
    "Convert a log for PresentMon's tools, CapFrameX, FlightlessSomething or Perfetto",
    "--format NAME [OPTION...] [LOG]",
    "Writes the log in another tool's format: PresentMon's default CSV, a CSV that CapFrameX "
    "imports, MangoHud's CSV as FlightlessSomething reads it, or a trace for Perfetto. The first "
    "and the last hold every window unless --window names one.",
    "presentscope export --format presentmon game.jsonl > game.csv\n"
    "presentscope export --format perfetto --from 12 --to 15 -o trace.json game.jsonl",
    export,
};
