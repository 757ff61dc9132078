#include "log/launches.h"

#include "log/reader.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MINOR_SHARE 0.1                  /* of what the game drew */
#define LONGEST_HANDOVER (15 * NS_PER_S) /* from a launcher's last frame to its game's first */

/* Instants are CLOCK_REALTIME, in nanoseconds. */
struct entry {
    char *path;
    size_t place;
    struct log header;
    double written;

    /* From the whole log, which is read only if another may be of its launch. */
    bool is_measured, crashed;
    double begin, end, pixels;
};

static struct entry *read_headers(const struct paths *paths)
{
    struct entry *entries = allocate(paths->count, sizeof(*entries));

    for (size_t i = 0; i < paths->count; i++) {
        struct entry *entry = &entries[i];
        struct stat status;

        *entry = (struct entry){paths->items[i], i, .header = {.pid = NAN, .realtime = NAN}};
        /* A pipe can be read only once. */
        if (stat(entry->path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        entry->written = status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec;
        log_peek(&entry->header, entry->path);
    }
    return entries;
}

static void entries_finish(struct entry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++)
        log_finish(&entries[i].header);
    free(entries);
}

double pixels_drawn(const struct log *log)
{
    double pixels = 0;

    for (size_t i = 0; i < log->frame_count; i++) {
        const struct swapchain *swapchain = &log->swapchains[log->frames[i].swapchain];

        pixels += fmax(swapchain->width * swapchain->height, 1);
    }
    return pixels;
}

/* A log that cannot be read is kept, so that whoever loads it says why. */
static void measure(struct entry *entry)
{
    struct reader reader;
    struct log log;

    if (entry->is_measured)
        return;
    int descriptor = open(entry->path, O_RDONLY | O_CLOEXEC);
    reader_init(&reader, &log, descriptor, entry->path);
    while (reader_advance(&reader) == READ_MORE)
        continue;
    bool is_one_log = !reader.intake.error && reader_end(&reader) && !reader.intake.earlier.count;
    double to_realtime = log.realtime - log.monotonic;

    entry->is_measured = true;
    entry->crashed = log.ended == ENDED_CRASH;
    entry->pixels = is_one_log ? pixels_drawn(&log) : NAN;
    entry->begin =
        fmin(log.origin, log.swapchain_count ? log.swapchains->create_begin : NAN) + to_realtime;
    entry->end = log.last + to_realtime;
    reader_finish(&reader);
    log_finish(&log);
    if (descriptor >= 0)
        close(descriptor);
}

/* A file that seems older than its header has lost its time in a copy. */
static bool was_over_before(const struct entry *entry, const struct entry *other)
{
    return entry->written >= entry->header.realtime - NS_PER_S &&
           entry->written + LONGEST_HANDOVER < other->header.realtime;
}

/* As far as the headers tell. If so, it measures both. */
static bool may_share_launch(struct entry *a, struct entry *b)
{
    const struct log *first = &a->header, *second = &b->header;

    if (!same_text(first->run_id, second->run_id) || !same_text(first->label, second->label))
        return false;
    if (!first->run_id &&
        (isnan(first->realtime + second->realtime) ||
         (first->pid != second->pid && (was_over_before(a, b) || was_over_before(b, a)))))
        return false;
    measure(a);
    measure(b);
    return true;
}

/* Without `run` there is only the time to go by, and in containers even process ids repeat. */
static bool ran_together(const struct entry *a, const struct entry *b)
{
    return a->header.run_id || (a->begin <= b->end && b->begin <= a->end);
}

bool is_compositor(const struct log *log)
{
    return same_text(log->app, "gamescope");
}

/* One program that is started again, and draws about as much, is another launch of the game. */
static bool is_launcher_of(struct entry *entry, struct entry *game)
{
    if (entry->header.pid == game->header.pid || !may_share_launch(entry, game) || entry->crashed)
        return false;

    bool is_minor = entry->pixels < MINOR_SHARE * game->pixels;
    bool is_other_program = !same_text(entry->header.app, game->header.app);
    if (is_compositor(&entry->header) != is_compositor(&game->header))
        return is_compositor(&entry->header) && ran_together(entry, game);
    if (ran_together(entry, game))
        return is_minor || (is_other_program && entry->pixels < game->pixels);
    return is_minor && is_other_program && entry->end < game->begin &&
           game->begin < entry->end + LONGEST_HANDOVER;
}

static bool is_same_process(struct entry *a, struct entry *b)
{
    return a->header.pid == b->header.pid && may_share_launch(a, b) && ran_together(a, b);
}

static bool is_shorter_capture(struct entry *entry, struct entry *other)
{
    return is_same_process(entry, other) && !entry->crashed &&
           (entry->pixels < other->pixels ||
            (entry->pixels == other->pixels && entry->place > other->place));
}

/* The longest of those for which `gives_way` holds, or NULL. */
static struct entry *find_greater(struct entry *entry, struct entry *all, size_t count,
                                  bool gives_way(struct entry *, struct entry *))
{
    struct entry *found = NULL;

    for (struct entry *other = all; other < all + count; other++) {
        if (other != entry && gives_way(entry, other) && (!found || other->pixels > found->pixels))
            found = other;
    }
    return found;
}

void keep_games(struct paths *paths, enum captures_kept kept)
{
    struct entry *entries = read_headers(paths);
    struct paths games = {0};

    for (size_t i = 0; i < paths->count; i++) {
        struct entry *entry = &entries[i];
        bool keeps_one = kept == KEEP_LONGEST || (kept != KEEP_ALL && entry->header.label);
        const struct entry *other = find_greater(entry, entries, paths->count, is_launcher_of);

        if (other)
            warn("left out %s: it is from a launcher or helper of %s", paths->items[i],
                 other->path);
        else if (keeps_one &&
                 (other = find_greater(entry, entries, paths->count, is_shorter_capture)))
            warn("left out %s: one launch counts as one run, and its longest log is %s",
                 paths->items[i], other->path);
        else
            paths_add(&games, paths->items[i]);
    }
    entries_finish(entries, paths->count);
    paths_finish(paths);
    *paths = games;
}

struct paths launchers_among(const struct paths *paths)
{
    struct entry *entries = read_headers(paths);
    struct paths launchers = {0};

    for (size_t i = 0; i < paths->count; i++) {
        if (find_greater(&entries[i], entries, paths->count, is_launcher_of))
            paths_add(&launchers, paths->items[i]);
    }
    entries_finish(entries, paths->count);
    return launchers;
}

const char *game_of_newest(const struct paths *paths)
{
    struct entry *entries = read_headers(paths), *last = entries;
    struct entry *game = find_greater(entries, entries, paths->count, is_launcher_of);

    while (game && last != game && !is_same_process(last, game))
        last++;
    const char *path = last->path;
    entries_finish(entries, paths->count);
    return path;
}

static int oldest_first(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    double first = isnan(a->header.realtime) ? a->written : a->header.realtime;
    double second = isnan(b->header.realtime) ? b->written : b->header.realtime;

    if (first != second)
        return first < second ? -1 : 1;
    return a->place < b->place ? -1 : 1;
}

void sort_by_age(struct paths *paths)
{
    struct entry *entries = read_headers(paths);

    qsort(entries, paths->count, sizeof(*entries), oldest_first);
    for (size_t i = 0; i < paths->count; i++)
        paths->items[i] = entries[i].path;
    entries_finish(entries, paths->count);
}
