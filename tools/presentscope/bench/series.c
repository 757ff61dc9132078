#include "bench/series.h"

#include "judging/comparison.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_TRIES 3 /* for one run */
#define FAR_SHORTER 0.5

static volatile sig_atomic_t is_interrupted;

static void note_interrupt(int signal)
{
    is_interrupted = signal;
}

/* Nothing here goes by the frame rate: a slow run is a result. */
static void hold_to_earlier_runs(struct attempt *attempt, const struct variant *variant,
                                 double most_load)
{
    if (attempt->frames < FAR_SHORTER * variant->most_frames &&
        attempt->seconds < FAR_SHORTER * variant->most_seconds)
        SAY(attempt->fault, "it ended after %.1f s, where an earlier run lasted %.1f s",
            attempt->seconds, variant->most_seconds);
    else if (attempt->load > variant->least_load + most_load)
        SAY(attempt->fault,
            "the machine was busy: other programs used %.0f%% of the CPUs, and %.0f%% in an "
            "earlier run; --max-load sets the limit",
            attempt->load, variant->least_load);
}

/* Returns the new path, which the caller frees. */
static char *move_into(const char *folder, const char *path, size_t name_length)
{
    char *moved = format_text("%s/%.*s", folder, (int)name_length, basename(path));

    if ((mkdir(folder, 0777) != 0 && errno != EEXIST) || rename(path, moved) != 0)
        fail("cannot move %s to %s: %s", path, folder, strerror(errno));
    return moved;
}

/* A rejected run's logs and output are kept apart, to show what went wrong. */
static void file_away(struct series *series, struct variant *variant, struct attempt *attempt,
                      const char *output, bool is_warm_up)
{
    bool is_kept_apart = attempt->fault.text[0] && !attempt->was_interrupted;
    char *rejected = format_text("%s/rejected", series->folder);

    if (attempt->excerpt && !attempt->fault.text[0] && !is_warm_up) {
        char *path = move_into(series->folder, attempt->excerpt,
                               strlen(basename(attempt->excerpt)) - strlen(".part"));
        paths_add(&variant->logs, path);
        free(path);
    } else if (attempt->excerpt) {
        unlink(attempt->excerpt);
    }
    if (access(output, F_OK) == 0)
        paths_add(&attempt->logs, output);
    for (size_t i = 0; i < attempt->logs.count; i++) {
        const char *path = attempt->logs.items[i];

        if (is_kept_apart)
            free(move_into(rejected, path, strlen(path)));
        else
            unlink(path);
    }
    free(rejected);
}

/* A game that was ended as it began can leave a file that is not yet a log. */
static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static bool try_once(struct series *series, struct variant *variant, const char *title,
                     bool is_warm_up)
{
    char *workshop = format_text("%s/.running-%d", series->folder, getpid());
    char *output = format_text("%s/output-%d-%zu.txt", workshop, getpid(), ++series->attempts);

    if (mkdir(workshop, 0700) != 0 && errno != EEXIST)
        fail("cannot write in %s: %s", series->folder, strerror(errno));
    setenv(ps_setting_table[PS_SETTING_DIR].variable, workshop, 1);
    setenv(ps_setting_table[PS_SETTING_LABEL].variable, variant->label, 1);
    struct attempt attempt = make_attempt(variant->command, &series->plan, workshop, output, title);
    if (!attempt.fault.text[0] && !is_warm_up)
        hold_to_earlier_runs(&attempt, variant, series->most_load);
    file_away(series, variant, &attempt, output, is_warm_up);
    nftw(workshop, remove_entry, 1, FTW_DEPTH | FTW_PHYS);

    bool is_accepted = !attempt.fault.text[0];
    is_interrupted |= attempt.was_interrupted;
    if (is_accepted) {
        variant->most_frames = fmax(variant->most_frames, attempt.frames);
        variant->most_seconds = fmax(variant->most_seconds, attempt.seconds);
        variant->least_load = fmin(variant->least_load, attempt.load);
        warn("%s: %.1f fps for %.1f s, from second %.1f%s", title,
             (attempt.frames - 1) / attempt.seconds, attempt.seconds, attempt.loading,
             attempt.remark.text);
    } else if (!attempt.was_interrupted) {
        warn("%s: rejected, as %s (rejected/%s)", title, attempt.fault.text, basename(output));
    }
    attempt_finish(&attempt);
    free(output);
    free(workshop);
    return is_accepted;
}

/* One run of each variant, so that a machine that warms up or ages does so for all. */
static enum series_end run_round(struct series *series, size_t round, bool is_warm_up)
{
    for (struct variant *variant = series->variants; variant < series->variants + series->count;
         variant++) {
        struct sentence title = {""};
        int tries = 0;

        SAY(title, "%s, %s %zu", variant->label, is_warm_up ? "warm-up" : "run", round + 1);
        if (!is_warm_up && !isnan(series->runs))
            SAY(title, " of %.0f", series->runs);
        while (!is_interrupted && tries < MOST_TRIES &&
               !try_once(series, variant, title.text, is_warm_up))
            tries++;
        if (is_interrupted)
            return SERIES_INTERRUPTED;
        if (tries == MOST_TRIES) {
            warn("giving up after %d rejected runs in a row; their logs and output are in "
                 "%s/rejected",
                 tries, series->folder);
            return SERIES_GAVE_UP;
        }
    }
    return SERIES_DONE;
}

static void add_last_round(const struct series *series, struct comparison *comparison)
{
    for (size_t i = 0; i < series->count; i++) {
        const struct paths *logs = &series->variants[i].logs;
        struct summary summary;
        struct log log;

        if (!log_load(&log, logs->items[logs->count - 1], 0, INFINITY))
            exit(EXIT_BAD_INPUT);
        summarise_log(&summary, &log, log_main_window(&log), series->method);
        group_add(&comparison->groups[i], &summary);
        summary_finish(&summary);
        log_finish(&log);
    }
}

enum series_end run_series(struct series *series)
{
    struct comparison comparison = {allocate(series->count, sizeof(*comparison.groups)),
                                    .count = series->count, .tolerance = series->tolerance};
    double rounds = isnan(series->runs) ? series->most_runs : series->runs;
    enum series_end end = SERIES_DONE;
    bool is_open = true;

    signal(SIGINT, note_interrupt);
    for (size_t i = 0; i < series->count; i++)
        series->variants[i].least_load = NAN;
    for (size_t round = 0; end == SERIES_DONE && round < series->warm_ups; round++)
        end = run_round(series, round, true);
    for (size_t round = 0; end == SERIES_DONE && is_open && round < rounds; round++) {
        end = run_round(series, round, false);
        if (end == SERIES_DONE && isnan(series->runs)) {
            add_last_round(series, &comparison);
            is_open = !is_settled(&comparison);
        }
    }
    if (end == SERIES_DONE && is_open && isnan(series->runs))
        warn("stopping at --max-runs %.0f, before the comparison was settled", rounds);
    signal(SIGINT, SIG_DFL);
    comparison_finish(&comparison);
    return end;
}

void series_finish(struct series *series)
{
    for (size_t i = 0; i < series->count; i++) {
        free(series->variants[i].label);
        paths_finish(&series->variants[i].logs);
    }
    free(series->variants);
}
