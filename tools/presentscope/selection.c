#include "selection.h"

#include "log/files.h"
#include "support.h"

#include <fnmatch.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIPE_PATIENCE_MS 2000

/* A pipe that is merely open, as in a CI job, never delivers, so the wait for one is short. */
static bool has_input_on_stdin(void)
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

char *choose_log(struct operands operands)
{
    if (operands.count > 1)
        fail("expected one log, but got '%s' and '%s'", operands.items[0], operands.items[1]);
    if (operands.count == 1 && !is_folder(operands.items[0]))
        return format_text("%s", operands.items[0]);
    if (operands.count == 0 && has_input_on_stdin())
        return format_text("-");

    const char *folder = operands.count ? operands.items[0] : default_log_folder();
    char *path = newest_log(folder);
    if (!path)
        fail("there is no log in %s; make one with 'presentscope run -- APP'", folder);
    warn("reading the newest log, %s", path);
    return path;
}

const struct window *load_selection(struct log *log, const char *path, struct selection selection)
{
    if (selection.from >= selection.to)
        fail("--from must be less than --to");
    if (!log_load(log, path, selection.from, selection.to))
        exit(EXIT_BAD_INPUT);
    if (log->frame_count == 0 && !isnan(log->origin))
        warn("%s: no frame lies between --from and --to", log->name);
    if (isnan(selection.window))
        return log_main_window(log);
    if (selection.window < 1 || selection.window > log->window_count ||
        selection.window != floor(selection.window))
        fail("%s has %zu window%s, and no window %g", log->name, log->window_count,
             plural(log->window_count), selection.window);
    return &log->windows[(size_t)selection.window - 1];
}

void warn_if_incomplete(const struct log *log)
{
    if (!log->complete)
        warn("%s is incomplete; what is there is used", log->name);
}

bool load_side(struct side *side, const char *file_or_folder, struct selection selection,
               enum low_method method)
{
    struct paths paths = {0};
    bool simulated = false;

    paths_add_logs(&paths, file_or_folder);
    for (size_t i = 0; i < paths.count; i++) {
        struct summary summary;
        struct log log;
        const struct window *window = load_selection(&log, paths.items[i], selection);

        if (!window || window->span.count == 0)
            fail("%s has no frames to compare", log.name);
        warn_if_incomplete(&log);
        summarise_window(&summary, window, method);
        side_add(side, &summary);
        simulated |= log.simulated;
        summary_finish(&summary);
        log_finish(&log);
    }
    paths_finish(&paths);
    return simulated;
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
