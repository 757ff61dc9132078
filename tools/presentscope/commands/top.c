#include "log/reader.h"
#include "selection.h"
#include "support.h"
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
#define READS_BETWEEN_TRIMS 256

struct view {
    struct log log;
    struct reader reader;
    double last_seconds, interval;
    double newest;    /* the latest present, in seconds from the first */
    double last_news; /* when the log last grew */
    bool is_pipe, ended;
};

static volatile sig_atomic_t quit;

static void ask_to_quit(int signal)
{
    quit = signal;
}

static void trim(struct view *view)
{
    for (size_t i = 0; i < view->log.frame_count; i++)
        view->newest =
            fmax(view->newest, (view->log.frames[i].present_begin - view->log.origin) / NS_PER_S);
    log_arrange(&view->log, view->newest - view->last_seconds, INFINITY);
}

/* Reads what has come, keeping only the last seconds. Returns false on bad input. */
static bool catch_up(struct view *view)
{
    struct pollfd input = {view->reader.descriptor, POLLIN, 0};
    enum read_result result = READ_MORE;

    for (size_t reads = 1; !quit && result == READ_MORE && poll(&input, 1, 0) > 0; reads++) {
        result = reader_step(&view->reader);
        if (result == READ_MORE)
            view->last_news = monotonic_seconds();
        if (reads % READS_BETWEEN_TRIMS == 0)
            trim(view);
    }
    view->ended = view->is_pipe && result == READ_NOTHING;
    if (result == READ_FAILED || (view->ended && !reader_end(&view->reader)))
        return false;
    view->ended |= view->log.complete;
    trim(view);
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

    printf("The last %g s of %s", view->last_seconds, view->log.name);
    if (view->ended)
        printf(", which has ended");
    else if (silence > 2)
        printf(", which has not grown for %.0f s", silence);
    putchar('\n');
    if (!window)
        return;

    summarise_window(&summary, window, LOW_PERCENTILE);
    print_heading(&view->log, window, &summary);
    print_figures(&summary);
    plot(view, window->span, "Latency", latency);
    plot(view, window->span, "Frame time", frame_time);
    print_hitches(&view->log, &summary, 1);
    summary_finish(&summary);
}

static bool follow(struct view *view, bool once, bool has_keyboard)
{
    bool is_terminal = isatty(STDOUT_FILENO);

    while (catch_up(view)) {
        struct pollfd keyboard = {has_keyboard ? STDIN_FILENO : -1, POLLIN, 0};
        char key;

        fputs(is_terminal && !once ? HOME_AND_CLEAR : "", stdout);
        draw(view);
        if (once || view->ended)
            return true;
        puts(has_keyboard ? "Press q to quit." : "");
        close_output(stdout, NULL);
        if (poll(&keyboard, 1, (int)(view->interval * 1000)) > 0 &&
            (read(STDIN_FILENO, &key, 1) != 1 || key == 'q'))
            return true;
        if (quit)
            return true;
    }
    return false;
}

static int top(int argc, char **argv)
{
    struct view view = {.last_seconds = 5, .interval = 0.5, .last_news = monotonic_seconds()};
    bool once = false;
    const struct flag flags[] = {
        {"last", "SECONDS", "How much of the log to show (default: 5)",
         .number = &view.last_seconds},
        {"interval", "SECONDS", "Time between updates (default: 0.5)", .number = &view.interval},
        {"once", NULL, "Show one view and exit", .is_set = &once},
    };
    struct operands operands = parse_flags(&top_command, flags, LENGTH(flags), argc, argv, false);

    if (view.last_seconds == 0 || view.interval < 0.01 || view.interval > 3600)
        fail("--last must be more than 0, and --interval from 0.01 to 3600");
    char *path = choose_log(operands);
    bool is_stdin = strcmp(path, "-") == 0;
    int descriptor = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        fail("%s: %s", path, strerror(errno));
    view.is_pipe = !S_ISREG(status.st_mode);
    reader_init(&view.reader, &view.log, descriptor, is_stdin ? "stdin" : path);

    struct termios original;
    bool has_keyboard = !is_stdin && !once && isatty(STDOUT_FILENO) &&
                        tcgetpgrp(STDIN_FILENO) == getpgrp() &&
                        tcgetattr(STDIN_FILENO, &original) == 0;
    if (has_keyboard) {
        struct termios keys = original;
        keys.c_lflag &= ~(ICANON | ECHO);
        tcsetattr(STDIN_FILENO, TCSANOW, &keys);
    }
    signal(SIGINT, ask_to_quit);
    signal(SIGTERM, ask_to_quit);
    /* One write for each view, so that it does not flicker. */
    static char buffer[1 << 14];
    setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));

    bool fine = follow(&view, once, has_keyboard);
    if (has_keyboard)
        tcsetattr(STDIN_FILENO, TCSANOW, &original);
    if (!fine)
        warn("%s", view.reader.error);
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
    "press q. Each column of a plot shows the worst frame in it.",
    "presentscope top\n"
    "presentscope top --last 30 --interval 2 game.jsonl",
    top,
};
