#include "arguments/selection.h"
#include "base/output.h"
#include "base/support.h"
#include "log/reader.h"
#include "remote/apps.h"
#include "writers/json.h"
#include "writers/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#define PLOT_COLUMNS 50
#define HOME_AND_CLEAR "\033[H\033[J"
#define FIRST_VIEW_OF_APP_S 1
#define READS_BETWEEN_TRIMS 256

struct view {
    struct log log;
    struct reader reader;
    double last_seconds, interval;
    double newest;    /* the latest present, in seconds from the first */
    double last_news; /* when the log last grew */
    size_t reads;
    bool is_pipe, is_app, ended, once, json;
};

static volatile sig_atomic_t quit;

static void ask_to_quit(int signal)
{
    quit = signal;
}

static void trim(struct view *view)
{
    view->newest = fmax(0, (view->log.last - view->log.origin) / NS_PER_S);
    log_forget(&view->log, view->newest - view->last_seconds);
    name_functions(&view->log);
}

/* Reads what has come, keeping only the last seconds. Returns false on bad input. */
static bool catch_up(struct view *view)
{
    struct pollfd input = {view->reader.descriptor, POLLIN, 0};
    /* A single view is of all that a pipe brings. */
    int patience = view->once && !view->is_app ? -1 : 0;
    enum read_result result = READ_MORE;

    while (!quit && result == READ_MORE && poll(&input, 1, patience) > 0) {
        result = reader_step(&view->reader);
        if (result == READ_MORE)
            view->last_news = monotonic_seconds();
        if (++view->reads % READS_BETWEEN_TRIMS == 0)
            trim(view);
    }
    bool is_over = result == READ_NOTHING && (view->is_pipe || view->once);
    if (result == READ_FAILED || (is_over && !reader_end(&view->reader)))
        return false;
    view->ended =
        (is_over && view->is_pipe) || view->log.complete || view->log.ended == ENDED_LIMIT;
    return true;
}

/* Each column shows the worst frame of its slice of time. */
static void plot(const struct view *view, struct span span, const char *label, frame_metric *metric)
{
    double columns[PLOT_COLUMNS], top = NAN;

    for (size_t i = 0; i < PLOT_COLUMNS; i++)
        columns[i] = NAN;
    for (size_t i = 0; i < span.count; i++) {
        double age = view->newest - (span.frames[i].present_begin - view->log.origin) / NS_PER_S;
        double back = fmin(age / view->last_seconds * PLOT_COLUMNS, PLOT_COLUMNS - 1);
        double *column = &columns[PLOT_COLUMNS - 1 - (int)back];

        *column = fmax(*column, metric(span, i));
        top = fmax(top, *column);
    }
    if (!(top > 0))
        return;
    printf("%-12s|", label);
    print_bars(columns, PLOT_COLUMNS, top);
    printf("| 0 to %.1f ms\n", top / NS_PER_MS);
}

static void draw(const struct view *view)
{
    const struct window *window = log_main_window(&view->log);
    double silence = monotonic_seconds() - view->last_news;
    struct summary summary;

    if (view->json) {
        print_log_json(&view->log, window, LOW_PERCENTILE, false);
        return;
    }
    printf("The last %g s of %s", view->last_seconds, view->log.name);
    if (view->ended)
        printf(", which has ended");
    else if (silence > 2)
        printf(", which has not grown for %.0f s", silence);
    putchar('\n');
    summarise_log(&summary, &view->log, window, LOW_PERCENTILE);
    if (window || summary.sampled)
        print_heading(&view->log, window, &summary);
    if (window) {
        print_figures(&view->log, window, &summary, true);
        for (int id = 0; id < METRIC_COUNT; id++) {
            if (leads_plot(id))
                plot(view, window->span, metrics[id].label, metrics[id].of);
        }
        print_hitches(&view->log, &summary, 1);
    }
    summary_finish(&summary);
}

/* A pipe is read meanwhile, since its writer would otherwise stand still once it is full. */
static bool wait_for_next_view(struct view *view, bool has_keyboard, double seconds)
{
    struct pollfd inputs[] = {{has_keyboard ? STDIN_FILENO : -1, POLLIN, 0},
                              {view->is_pipe ? view->reader.descriptor : -1, POLLIN, 0}};
    double due = monotonic_seconds() + seconds, left = seconds;
    char key;

    while (left > 0 && !quit && !view->ended) {
        bool has_input = poll(inputs, LENGTH(inputs), (int)ceil(left * 1000)) > 0;

        if (has_input && inputs[0].revents && (read(STDIN_FILENO, &key, 1) != 1 || key == 'q'))
            quit = true;
        if (!catch_up(view))
            return false;
        left = due - monotonic_seconds();
    }
    return true;
}

static bool follow(struct view *view, bool has_keyboard)
{
    bool redraws = isatty(STDOUT_FILENO) && !view->once && !view->json;
    bool fine = catch_up(view);

    /* An app that keeps no frames has none to send yet. */
    if (fine && view->is_app)
        fine =
            wait_for_next_view(view, has_keyboard, fmin(view->last_seconds, FIRST_VIEW_OF_APP_S));
    while (fine && !quit) {
        trim(view);
        fputs(redraws ? HOME_AND_CLEAR : "", stdout);
        draw(view);
        if (view->once || view->ended)
            break;
        if (!view->json)
            puts(has_keyboard ? "Press q to quit." : "");
        close_output(stdout, NULL);
        fine = wait_for_next_view(view, has_keyboard, view->interval);
    }
    return fine;
}

/* Leaves out the apps that are suspended. Returns the path of a log that one writes, or NULL. */
static char *keep_answering(struct apps *apps)
{
    char *path = NULL;

    for (size_t i = apps->count; i-- > 0;) {
        struct reply reply = ask_app(&apps->items[i], "status", BRIEF_PATIENCE_MS);
        const struct fact *log = reply_find(&reply, "log");

        if (reply.error)
            apps_remove(apps, i);
        if (!path && log && access(log->exact, R_OK) == 0)
            path = format_text("%s", log->exact);
        reply_finish(&reply);
    }
    return path;
}

/* Returns the name of what is to be watched. For an app, `descriptor` is its connection. */
static char *choose_subject(struct view *view, struct operands operands, double pid,
                            int *descriptor)
{
    if (operands.count && !isnan(pid))
        fail("give a log or --pid, not both");
    if (operands.count || (isnan(pid) && has_input_on_stdin()))
        return choose_log(operands);

    struct apps apps = find_apps();
    char *name = isnan(pid) ? keep_answering(&apps) : NULL;
    if (isnan(pid) && (apps.count == 0 || (name && apps.count > 1))) {
        free(name);
        name = choose_default_log();
    } else if (!name) {
        const struct app *app = choose_app(&apps, pid);

        view->is_app = true;
        name = format_text("process %d", app->pid);
        *descriptor = follow_app(app, view->last_seconds);
    }
    apps_finish(&apps);
    return name;
}

static int top(int argc, char **argv)
{
    struct view view = {.last_seconds = 5, .interval = 0.5, .last_news = monotonic_seconds()};
    double pid = NAN;
    const struct flag flags[] = {
        {"last", "SECONDS", "How much of the log to show (default: 5)",
         .number = &view.last_seconds},
        {"interval", "SECONDS", "Time between updates (default: 0.5)", .number = &view.interval},
        {"once", NULL, "Show one view and exit", .is_set = &view.once},
        {"json", NULL, "Print each view as one line, as summary --json does", .is_set = &view.json},
        {"pid", "N", "Watch this process through its control socket", .number = &pid},
    };
    struct operands operands = parse_flags(&top_command, flags, LENGTH(flags), argc, argv, false);

    if (view.last_seconds == 0 || view.interval < 0.01 || view.interval > 3600)
        fail("--last must be more than 0, and --interval from 0.01 to 3600");
    int descriptor = -1;
    char *path = choose_subject(&view, operands, pid, &descriptor);
    bool is_stdin = strcmp(path, "-") == 0;
    if (!view.is_app)
        descriptor = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        fail("%s: %s", path, strerror(errno));
    view.is_pipe = !S_ISREG(status.st_mode);
    reader_init(&view.reader, &view.log, descriptor, is_stdin ? "stdin" : path);

    struct termios original;
    bool has_keyboard = !is_stdin && !view.once && !view.json && isatty(STDOUT_FILENO) &&
                        tcgetpgrp(STDIN_FILENO) == getpgrp() &&
                        tcgetattr(STDIN_FILENO, &original) == 0;
    if (has_keyboard) {
        struct termios keys = original;
        keys.c_lflag &= ~(ICANON | ECHO);
        tcsetattr(STDIN_FILENO, TCSANOW, &keys);
    }
    signal(SIGINT, ask_to_quit);
    signal(SIGQUIT, ask_to_quit);
    signal(SIGTERM, ask_to_quit);
    /* One write for each view, so that it does not flicker. */
    static char buffer[1 << 14];
    setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));

    bool fine = follow(&view, has_keyboard);
    if (has_keyboard)
        tcsetattr(STDIN_FILENO, TCSANOW, &original);
    if (!fine)
        warn("%s", view.reader.intake.error);
    reader_finish(&view.reader);
    log_finish(&view.log);
    free(path);
    return fine ? EXIT_FINE : EXIT_BAD_INPUT;
}

const struct command top_command = {
    "top",
    "Watch a running app's latency and frame rate",
    "[OPTION...] [LOG]",
    "Shows the last seconds of a growing log, by default the newest, until the log ends or you "
    "press q. A running app that writes no log is watched through its control socket. Each column "
    "of a plot shows the worst frame in it.",
    "presentscope top\n"
    "presentscope top --json | jq '.windows[0].fps'\n"
    "presentscope top --last 30 --interval 2 game.jsonl",
    top,
};
