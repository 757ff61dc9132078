#include "arguments/selection.h"

#include "arguments/mark_range.h"
#include "base/support.h"

#include <fnmatch.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A pipe that is merely open, as in a CI job, never delivers, so the wait for one is short. */
#define PIPE_PATIENCE_MS 2000

bool has_input_on_stdin(void)
{
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    struct stat status;

    if (fstat(STDIN_FILENO, &status) != 0)
        return false;
    if (S_ISREG(status.st_mode))
        return status.st_size > 0;
    return S_ISFIFO(status.st_mode) && poll(&input, 1, PIPE_PATIENCE_MS) > 0 &&
           (input.revents & POLLIN);
}

static char *choose_newest(const char *folder, const char *advice)
{
    char *path = newest_log(folder);
    struct paths all = {0};

    if (!path)
        fail("there is no log in %s; make one with 'presentscope run -- APP'. Only Vulkan frames "
             "are logged",
             folder);
    paths_add_logs(&all, folder);
    if (all.count > 1)
        warn("reading the newest log, %s, and leaving out %zu other%s%s", path, all.count - 1,
             plural(all.count - 1), advice);
    else
        warn("reading the newest log, %s", path);
    paths_finish(&all);
    return path;
}

char *choose_default_log(void)
{
    return choose_newest(default_log_folder(), "");
}

/* What it means to give no operand. */
static const char *implied_operand(void)
{
    return has_input_on_stdin() ? "-" : default_log_folder();
}

char *choose_log(struct operands operands)
{
    if (operands.count > 1)
        fail("expected one log, but got '%s' and '%s'", operands.items[0], operands.items[1]);

    const char *operand = operands.count ? operands.items[0] : implied_operand();
    bool means_folder = operands.count ? is_folder(operand) : strcmp(operand, "-") != 0;
    return means_folder ? choose_newest(operand, "") : format_text("%s", operand);
}

struct paths choose_logs(struct operands operands, bool all)
{
    struct paths paths = {0};

    for (int i = 0; i == 0 || i < operands.count; i++) {
        const char *operand = operands.count ? operands.items[i] : implied_operand();
        bool means_folder = operands.count ? is_folder(operand) : strcmp(operand, "-") != 0;

        if (means_folder && !(all && is_folder(operand))) {
            char *newest = choose_newest(operand, "; --all takes them too");
            paths_add(&paths, newest);
            free(newest);
        } else {
            paths_add_logs(&paths, operand);
        }
    }
    return paths;
}

static void refuse_backward_range(struct selection selection)
{
    if (selection.to >= 0 && selection.from >= selection.to)
        fail("--from must be less than --to");
}

static void refuse_range_outside(const struct log *log, struct selection selection)
{
    double length = (log->last - log->origin) / NS_PER_S;

    if (log->sampled && (selection.from > 0 || isfinite(selection.to)))
        fail("%s was sampled at intervals and is not a list of frames, so --from and --to cannot "
             "choose any",
             log->name);
    if (selection.from > length)
        fail("%s lasts %.3f s, so --from %g is past its end", log->name, length, selection.from);
    if (selection.to < 0 && length + selection.to <= selection.from)
        fail("%s lasts %.3f s, so nothing lies between --from %g and --to %g", log->name, length,
             selection.from, selection.to);
    if (frames_in_range(log) == 0 && !log->sampled && !isnan(log->origin))
        warn("%s: no frame lies between --from and --to", log->name);
}

/* Marks are known only once the log is read, so a range that names one is cut afterwards. */
static void finish_range(struct log *log, struct selection selection)
{
    if (selection.from_mark || selection.to_mark) {
        find_mark_range(log, selection.from_mark, &selection.from, selection.to_mark,
                        &selection.to);
        refuse_backward_range(selection);
        log_arrange(log, selection.from, selection.to);
    }
    refuse_range_outside(log, selection);
}

const struct window *chosen_window(const struct log *log, struct selection selection)
{
    if (isnan(selection.window))
        return log_main_window(log);
    if (selection.window < 1 || selection.window > log->window_count ||
        selection.window != floor(selection.window))
        fail("%s has %zu window%s, and no window %g", log->name, log->window_count,
             plural(log->window_count), selection.window);
    return &log->windows[(size_t)selection.window - 1];
}

void load_selections(struct logs *logs, const char *path, struct selection selection)
{
    size_t first = logs->count;

    refuse_backward_range(selection);
    if (!logs_load(logs, path, selection.from, selection.to))
        exit(EXIT_BAD_INPUT);
    for (size_t i = first; i < logs->count; i++)
        finish_range(&logs->items[i], selection);
}

const struct window *load_selection(struct log *log, const char *path, struct selection selection)
{
    refuse_backward_range(selection);
    if (!log_load(log, path, selection.from, selection.to))
        exit(EXIT_BAD_INPUT);
    finish_range(log, selection);
    return chosen_window(log, selection);
}

enum run_end selection_end(const struct log *log, struct selection selection)
{
    if ((selection.to >= 0 || selection.to_mark) && log->to < log_second(log, log->last))
        return ENDED_STOPPED;
    /* Only the layer, which gives its version, says why a whole capture ended. */
    if (log->ended == ENDED_UNKNOWN && log->complete &&
        (log->kind != CAPTURE_PRESENTSCOPE || !log->version))
        return ENDED_STOPPED;
    return log->ended;
}

void warn_if_incomplete(const struct log *log)
{
    if (!log->complete)
        warn("%s is incomplete; what is there is used", log->name);
}

void refuse_to_overwrite_log(const char *path)
{
    struct stat status;
    struct log log;

    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    /* By its name too, for a log that is damaged or of a newer format. */
    bool is_log = log_peek(&log, path) || (status.st_size && fnmatch(LOG_PATTERN, path, 0) == 0);
    log_finish(&log);
    if (is_log)
        fail("%s is a log, and the output would overwrite it", path);
}
