#include "bench/attempt.h"

#include "analysis/startup.h"
#include "log/excerpt.h"
#include "log/launches.h"
#include "log/reader.h"
#include "run/descendants.h"
#include "run/outcome.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FEWEST_FRAMES 10
#define FRAMES_FOR_USUAL 100
#define LOAD_EVERY_S 1
#define OTHER_SCENE 2 /* a factor between the rates before and after a stall */
#define REDIRECTED "exec </dev/null >\"$0\" 2>&1 && exec /bin/sh -c \"$1\""

/* A log that is read as it grows. It does not move. */
struct source {
    struct source *next;
    char *path;
    struct reader reader;
    struct log log;
};

struct load_sample {
    double time;
    struct cpu_seconds used;
};

/* Instants are CLOCK_MONOTONIC, in nanoseconds. */
struct follower {
    const struct plan *plan;
    const char *title;
    struct attempt *attempt;
    struct harvest harvest;
    struct source *sources, *game; /* the newest first */
    size_t frames;                 /* of all sources */
    double last_news;              /* when that last grew */
    double start;                  /* of the part that is measured, or NAN */
    bool is_done, never_settled;
    struct load_sample *loads;
    size_t load_count;
};

static void read_news(struct follower *follower, const char *path)
{
    struct source *source = follower->sources;

    while (source && strcmp(source->path, path) != 0)
        source = source->next;
    if (!source) {
        source = allocate(1, sizeof(*source));
        reader_init(&source->reader, &source->log, open(path, O_RDONLY | O_CLOEXEC), path);
        source->path = format_text("%s", path);
        source->next = follower->sources;
        follower->sources = source;
    }
    while (!source->reader.intake.error && reader_step(&source->reader) == READ_MORE)
        continue;
}

/* While they run, a launcher may have drawn more so far. It has the smaller window, or has ended.
 */
static double rank_of(const struct log *log, bool has_ended)
{
    const struct swapchain *last = &log->swapchains[log->frames[log->frame_count - 1].swapchain];

    if (is_compositor(log))
        return -1;
    if (has_ended)
        return pixels_drawn(log);
    return log->complete ? 0 : fmax(last->width * last->height, 1);
}

/* NULL if it has been removed. */
static const struct written_log *file_of(const struct follower *follower,
                                         const struct source *source)
{
    for (size_t i = 0; i < follower->harvest.count; i++) {
        if (strcmp(follower->harvest.logs[i].path, source->path) == 0)
            return &follower->harvest.logs[i];
    }
    return NULL;
}

static void read_logs(struct follower *follower, bool has_ended)
{
    size_t frames = 0;

    harvest_update(&follower->harvest);
    for (size_t i = 0; i < follower->harvest.count; i++)
        read_news(follower, follower->harvest.logs[i].path);
    follower->game = NULL;
    for (struct source *source = follower->sources; source; source = source->next) {
        frames += source->log.frame_count;
        if (source->log.frame_count && file_of(follower, source) &&
            (!follower->game ||
             rank_of(&source->log, has_ended) > rank_of(&follower->game->log, has_ended)))
            follower->game = source;
    }
    if (frames > follower->frames)
        follower->last_news = monotonic_seconds();
    follower->frames = frames;
}

static double time_of_mark(const struct log *log, const char *text)
{
    for (const struct mark *mark = log->marks; mark != log_marks_end(log); mark++) {
        if (mark->setting == NO_SETTING && strcmp(mark->text, text) == 0)
            return mark->time;
    }
    return NAN;
}

static struct span frames_from(const struct log *log, double instant)
{
    struct span span = {log->frames, log->frame_count, NULL};

    for (; span.count && span.frames->present_begin < instant; span.count--)
        span.frames++;
    return span;
}

static double median_frame_time(const struct frame *frames, size_t count)
{
    double *times = allocate(count, sizeof(*times));

    for (size_t i = 1; i < count; i++)
        times[i - 1] = frames[i].present_begin - frames[i - 1].present_begin;
    double median = percentile(times, count - (count > 0), 0.5);
    free(times);
    return median;
}

/*
 * A logo or a loading screen can be steady too. It shows by a stall that soon follows it, after
 * which the rate is quite another. Returns the frame that ends that stall, or 0.
 */
static size_t find_next_scene(struct span span, double usual, double duration)
{
    double latest = span.frames->present_begin + duration / 2;

    for (size_t i = 1; i < span.count && span.frames[i - 1].present_begin < latest; i++) {
        if (is_stall(span, i, usual)) {
            double ratio = median_frame_time(span.frames, i) /
                           median_frame_time(span.frames + i, span.count - i);

            return ratio > OTHER_SCENE || ratio < 1.0 / OTHER_SCENE ? i : 0;
        }
    }
    return 0;
}

/*
 * NAN while the game is loading. Of one that has ended, what followed its last stall must do. A
 * loading screen has a frame time too, so a stall is held to the usual one only once there are
 * many.
 */
static double find_steady_play(struct span span, double duration, bool has_ended,
                               bool is_last_chance)
{
    double usual = is_last_chance || span.count >= FRAMES_FOR_USUAL
                       ? median_frame_time(span.frames, span.count)
                       : 0;

    while (span.count) {
        struct loading loading = find_loading(span, usual);

        if (!loading.is_over && !has_ended)
            break;
        span = (struct span){span.frames + loading.frames, span.count - loading.frames, NULL};
        size_t next = find_next_scene(span, usual, duration);
        if (!next)
            return span.frames->present_begin;
        span = (struct span){span.frames + next, span.count - next, NULL};
    }
    return NAN;
}

/* A game that stutters without end is slow, and is measured all the same. */
static void find_start(struct follower *follower, bool has_ended)
{
    const struct plan *plan = follower->plan;
    const struct log *log = &follower->game->log;
    double earliest = log->origin + plan->delay * NS_PER_S;

    if (plan->mark) {
        follower->start = time_of_mark(log, plan->mark) + plan->delay * NS_PER_S;
        return;
    }
    double latest = earliest + plan->patience * NS_PER_S;

    follower->start = find_steady_play(frames_from(log, earliest), plan->duration * NS_PER_S,
                                       has_ended, has_ended || log->last >= latest);
    follower->never_settled = log->last >= latest && !(follower->start <= latest);
    if (follower->never_settled)
        follower->start = latest;
}

static void sample_load(struct follower *follower, bool is_due)
{
    double now = monotonic_seconds() * NS_PER_S;

    if (!is_due && now < follower->loads[follower->load_count - 1].time + LOAD_EVERY_S * NS_PER_S)
        return;
    follower->loads = grow(follower->loads, follower->load_count, sizeof(*follower->loads));
    follower->loads[follower->load_count++] = (struct load_sample){now, cpu_seconds_so_far()};
}

static double load_since(const struct follower *follower, double instant)
{
    const struct load_sample *first = follower->loads, *last = first + follower->load_count - 1;

    while (first + 1 < last && first[1].time <= instant)
        first++;
    return 100 * (last->used.by_others - first->used.by_others) /
           (last->used.available - first->used.available);
}

static void show_progress(const struct follower *follower)
{
    const struct log *log = follower->game ? &follower->game->log : NULL;

    if (!isatty(STDERR_FILENO))
        return;
    fprintf(stderr, "\r%.40s: ", follower->title);
    if (!log)
        fputs("starting", stderr);
    else if (log->last >= follower->start)
        fprintf(stderr, "measuring, %.0f of %g s", floor((log->last - follower->start) / NS_PER_S),
                follower->plan->duration);
    else
        fprintf(stderr, "waiting for %s, %.0f s", follower->plan->mark ? "the mark" : "steady play",
                log_second(log, log->last));
    fputs("\033[K", stderr);
}

static bool has_seen_enough(void *state)
{
    struct follower *follower = state;
    const struct plan *plan = follower->plan;
    struct sentence *fault = &follower->attempt->fault;

    read_logs(follower, false);
    const struct log *log = follower->game ? &follower->game->log : NULL;
    if (log) {
        find_start(follower, false);
        follower->is_done = log->last >= follower->start + plan->duration * NS_PER_S;
    }
    sample_load(follower, follower->is_done);
    show_progress(follower);
    if (follower->is_done)
        return true;
    if (log && log->ended == ENDED_LIMIT)
        SAY(*fault, "its log was cut by --max-log or a low disk");
    else if (monotonic_seconds() - follower->last_news > plan->patience)
        SAY(*fault, "it presented no Vulkan frame for %g s", plan->patience);
    else if (log && plan->mark && isnan(follower->start) &&
             log_second(log, log->last) > plan->patience)
        SAY(*fault, "the mark \"%s\" did not come in %g s", plan->mark, plan->patience);
    return fault->text[0];
}

/* For a game that ended before we had enough. */
static void judge_ending(struct follower *follower, const struct ending *ending)
{
    struct sentence *fault = &follower->attempt->fault;
    /* The shell gives a signal as a status. */
    int signal = ending->status - EXIT_BY_SIGNAL;
    char *by_signal = signal > 0 && signal < NSIG ? describe_signal(W_EXITCODE(0, signal)) : NULL;

    read_logs(follower, true);
    sample_load(follower, true);
    if (follower->game) {
        find_start(follower, true);
        record_outcome(&follower->game->log, file_of(follower, follower->game), &follower->harvest,
                       ending);
    }
    if (by_signal)
        SAY(*fault, "it %s", by_signal);
    else if (ending->status && !follower->plan->ignores_failure)
        SAY(*fault, "it exited with status %d%s", ending->status,
            follower->game ? ", which --ignore-failure would allow" : " before any Vulkan frame");
    else if (!follower->game)
        SAY(*fault, "it presented no Vulkan frame; see 'presentscope doctor'");
    else if (follower->game->log.ended != ENDED_EXIT)
        SAY(*fault, "it did not end by itself, but crashed, hung or was ended");
    else if (follower->plan->mark && isnan(follower->start))
        SAY(*fault, "it ended before the mark \"%s\"", follower->plan->mark);
    free(by_signal);
}

static void save_excerpt(struct follower *follower, double from, double to)
{
    struct attempt *attempt = follower->attempt;
    const struct log *log = &follower->game->log;
    FILE *in = fopen(follower->game->path, "re");

    attempt->excerpt = format_text("%s.part", follower->game->path);
    FILE *out = fdopen(open(attempt->excerpt, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), "w");
    if (!in || !out || !write_excerpt(out, in, log, from, to) || ferror(out) || fclose(out) != 0)
        fail("cannot write %s: %s", attempt->excerpt, strerror(errno));
    fclose(in);
}

/* It ends with the first frame past its time, so that a stall across the end is not lost. */
static void take_measured_part(struct follower *follower)
{
    struct attempt *attempt = follower->attempt;
    const struct log *log = &follower->game->log;
    double wanted = follower->plan->duration;
    struct span span = frames_from(log, isnan(follower->start) ? INFINITY : follower->start);
    size_t beyond = frames_from(log, follower->start + wanted * NS_PER_S).count, unfocused = 0;

    span.count -= span.count && beyond ? beyond - 1 : 0;
    if (span.count < 2 || (span.count < FEWEST_FRAMES && !follower->is_done)) {
        SAY(attempt->fault, "it was still loading when it ended");
        return;
    }
    double from = span.frames->present_begin, to = span.frames[span.count - 1].present_begin;
    for (size_t i = 1; i < span.count; i++)
        unfocused += span.frames[i].is_focus_lost;
    if (unfocused) {
        SAY(attempt->fault, "its window had lost the focus for %zu frames", unfocused);
        return;
    }
    attempt->frames = span.count;
    attempt->loading = log_second(log, from);
    attempt->seconds = (to - from) / NS_PER_S;
    attempt->load = load_since(follower, from);
    if (follower->never_settled)
        SAY(attempt->remark, "; it never became steady");
    if (!beyond)
        SAY(attempt->remark, "; it ended by itself, short of %g s", wanted);
    save_excerpt(follower, from, to);
}

struct attempt make_attempt(const char *command, const struct plan *plan, const char *folder,
                            const char *output, const char *title)
{
    const char *app[] = {"/bin/sh", "-c", REDIRECTED, output, command, NULL};
    struct attempt attempt = {.load = NAN};
    struct follower follower = {plan, title, &attempt, .last_news = monotonic_seconds(),
                                .start = NAN};

    harvest_init(&follower.harvest, folder);
    setenv("PRESENTSCOPE_RUN_ID", follower.harvest.id, 1);
    sample_load(&follower, true);
    struct ending ending = supervise_session((char **)app, &follower.harvest,
                                             &(struct supervisor){has_seen_enough, &follower});
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);

    attempt.was_interrupted = !isnan(ending.asked_to_stop);
    if (attempt.was_interrupted && !follower.is_done && !attempt.fault.text[0])
        SAY(attempt.fault, "it was interrupted");
    if (!follower.is_done && !attempt.fault.text[0])
        judge_ending(&follower, &ending);
    if (follower.game && !attempt.fault.text[0])
        take_measured_part(&follower);

    for (size_t i = 0; i < follower.harvest.count; i++)
        paths_add(&attempt.logs, follower.harvest.logs[i].path);
    for (struct source *source; (source = follower.sources); free(source)) {
        follower.sources = source->next;
        reader_finish(&source->reader);
        close(source->reader.descriptor);
        log_finish(&source->log);
        free(source->path);
    }
    harvest_finish(&follower.harvest);
    free(follower.loads);
    free(ending.children);
    return attempt;
}

void attempt_finish(struct attempt *attempt)
{
    paths_finish(&attempt->logs);
    free(attempt->excerpt);
}
