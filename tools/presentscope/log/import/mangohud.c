/*
 * MangoHud's logs. Nothing in one says whether a row is a frame or a sample taken every
 * log_interval, nor whether frametime is in microseconds, as it was up to 0.6.8. The rows show
 * both.
 */
#include "log/import/tools.h"

#include <fnmatch.h>
#include <string.h>

#define NS_PER_US 1e3
#define LOGGING_DELAY (2 * NS_PER_MS) /* a row is stamped a little after its frame is timed */
#define AGREEING_SHARE 0.9
#define NEIGHBOURS 10 /* samples, within which the rate is taken to be steady */
#define MOST_DOUBT 0.05
#define LEAST_FROZEN 4 /* equal samples in a row */
#define NAME_ENDING "_[0-9][0-9][0-9][0-9]-*-*_*-*-*.csv*"

enum column {
    FPS,
    FRAME_TIME,
    ELAPSED,
    COLUMN_COUNT,
};

static const char *const names[COLUMN_COUNT + 1] = {"fps", "frametime", "elapsed"};

static bool recognises(const int *columns)
{
    return columns[FPS] >= 0 && (columns[FRAME_TIME] >= 0 || columns[ELAPSED] >= 0);
}

static char *joined(const struct row *row, size_t first, size_t end)
{
    char text[LONGEST_TEXT] = "";

    for (size_t i = first; i < end; i++)
        append(text, sizeof(text), "%s%s", i > first ? ", " : "", cell_text(row, (int)i));
    return keep_text(text);
}

static double whole_number_in(const char *text)
{
    struct number number;

    read_number(&(struct notation){0}, text, &number);
    return number.value >= 0 && number.value == floor(number.value) ? number.value : NAN;
}

/* It does not quote a GPU's name that has commas, so the cell with the memory marks its end. */
void take_mangohud_system(struct capture *capture, const struct row *row)
{
    struct log *log = capture->intake->log;
    size_t ram = 3;

    if (log->os || log->cpu || log->kernel || capture->presents.gpu || capture->presents.driver)
        return;
    while (ram < row->count && isnan(whole_number_in(row->cells[ram])))
        ram++;
    if (ram < row->count)
        log->ram_kib = whole_number_in(row->cells[ram]);
    else
        ram = 3;
    log->os = joined(row, 0, 1);
    log->cpu = joined(row, 1, 2);
    log->kernel = joined(row, ram + 1, ram + 2);
    capture->presents.gpu = joined(row, 2, ram);
    capture->presents.driver = joined(row, ram + 2, ram + 3);
}

/* The app is named only in the file's name, before the date. */
static char *app_in_name(const char *path)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;

    for (const char *at = name; (at = strchr(at, '_')); at++) {
        if (at > name && fnmatch(NAME_ENDING, at, 0) == 0)
            return format_text("%.*s", (int)(at - name), name);
    }
    return NULL;
}

static void start(struct capture *capture, const struct row *row)
{
    struct log *log = capture->intake->log;

    log->kind = CAPTURE_MANGOHUD;
    log->app = log->app ? log->app : app_in_name(capture->intake->name);
    /* The versions that had no frametime counted microseconds. */
    capture->presents.time_unit = capture->columns[FRAME_TIME] < 0 ? NS_PER_US : 1;
    capture->presents.time_slack = LOGGING_DELAY;
    if (capture->columns[ELAPSED] < 0)
        intake_refuse(capture->intake, row->line,
                      "without an elapsed column, MangoHud's frames cannot be told from samples");
}

static void take(struct capture *capture, const struct row *row)
{
    struct present *present = presents_add(&capture->presents, row->line, "", NAN, "");
    struct number elapsed = capture_number(capture, row, ELAPSED);
    double from_rate = NS_PER_S / unless_zero(capture_number(capture, row, FPS).value);
    double given = capture_number(capture, row, FRAME_TIME).value;

    /* The units are a thousand times apart, and even an averaged rate lies near one of them. */
    bool is_in_us = given * NS_PER_MS > sqrt(NS_PER_MS / NS_PER_US) * from_rate;
    if (is_in_us)
        capture->rows_in_us++;
    present->interval = capture->columns[FRAME_TIME] < 0 ? from_rate : given * NS_PER_MS;
    present->time = elapsed.value;
    present->time_step = elapsed.step;
    if (!(fabs(elapsed.value) < LARGEST_VALUE))
        intake_refuse(capture->intake, row->line, "the row's elapsed is missing or out of range");
}

/*
 * In a list of frames, each row comes one frame time after the last. Samples at nearly the frame
 * rate do so too, until a long frame, during which the same sample repeats.
 */
static bool is_list_of_frames(const struct presents *presents)
{
    size_t agreeing = 0, repeats = 0;

    for (size_t i = 1; i < presents->count; i++) {
        const struct present *row = &presents->items[i];
        double passed = (row->time - row[-1].time) * presents->time_unit;
        double slack =
            0.1 * row->interval + (row->time_step + row[-1].time_step) * presents->time_unit;

        agreeing += fabs(passed - row->interval) <= slack + LOGGING_DELAY / 10;
        repeats += row->interval > 2 * passed + slack + LOGGING_DELAY && passed > 0 &&
                   row->interval != row[-1].interval && i > 1 &&
                   row[-1].interval == row[-2].interval;
    }
    return presents->count < 2 ||
           (repeats == 0 && agreeing >= AGREEING_SHARE * (presents->count - 1));
}

static size_t count_equal(const struct presents *presents, size_t first)
{
    size_t end = first + 1;

    while (end < presents->count &&
           presents->items[end].interval == presents->items[first].interval)
        end++;
    return end - first;
}

/* While the app is frozen, its last sample repeats. That shows where samples otherwise vary, and
 * the repeats get no frames. */
static void mark_frozen_samples(struct presents *presents)
{
    size_t single = 0, repeated = 0;

    for (size_t i = 0, equal; i < presents->count; i += equal) {
        equal = count_equal(presents, i);
        single += equal == 1;
        repeated += equal > 1;
    }
    for (size_t i = 0, equal; single > 10 * repeated && i < presents->count; i += equal) {
        struct present *first = &presents->items[i];

        equal = count_equal(presents, i);
        for (size_t k = 1; equal >= LEAST_FROZEN && k < equal; k++) {
            if ((first[k].time - first->time) * presents->time_unit > 2 * first->interval)
                first[k].interval = INFINITY;
        }
    }
}

/*
 * A sample is the time of the frame before the one under way. Its rate is the app's if the two are
 * alike. If they are unrelated, the rate is that of the samples' mean time; so where those two
 * readings part, the samples give none.
 */
static void keep_samples(struct capture *capture)
{
    struct presents *presents = &capture->presents;
    struct log *log = capture->intake->log;
    double if_alike = 0, if_unrelated = 0, time = 0, count = 0;

    mark_frozen_samples(presents);
    for (size_t i = 0; i < presents->count; i++) {
        const struct present *row = &presents->items[i];

        log->samples.count += row->interval >= 1;
        if (row->interval >= 1 && isfinite(row->interval)) {
            if_alike += NS_PER_S / row->interval;
            time += row->interval;
            count++;
        }
        if (count == NEIGHBOURS || (count > 0 && i + 1 == presents->count)) {
            if_unrelated += count * NS_PER_S / (time / count);
            time = count = 0;
        }
    }

    bool is_doubtful = if_alike > (1 + MOST_DOUBT) * if_unrelated;
    log->sampled = true;
    log->samples.mean_fps =
        log->samples.count && !is_doubtful ? if_alike / log->samples.count : NAN;
    if (presents->count)
        log->samples.duration =
            (presents->items[presents->count - 1].time - presents->items->time) *
            presents->time_unit;
    intake_warn(capture->intake, 0,
                "this MangoHud log was sampled at intervals, so it is not a list of frames and "
                "gives no percentiles%s; record with log_interval=0",
                is_doubtful ? ", and its samples spread too widely to give a mean rate" : "");
}

static bool end(struct capture *capture)
{
    struct presents *presents = &capture->presents;
    struct present *rows = presents->items;
    bool has_frame_times = capture->columns[FRAME_TIME] >= 0;

    for (size_t i = 0; i < presents->count; i++) {
        if (2 * capture->rows_in_us > presents->count)
            rows[i].interval *= NS_PER_US / NS_PER_MS;
        if (has_frame_times && (i > 0 || rows[i].interval < 0))
            rows[i].interval =
                checked_duration(capture, rows[i].line, FRAME_TIME, rows[i].interval, 0);
        rows[i].has_bad_interval = isnan(rows[i].interval);
    }
    /* An app's first frame is timed from the machine's start. */
    if (presents->count &&
        rows->interval > fmin(rows->time * presents->time_unit + NS_PER_S, LONGEST_DURATION))
        rows->interval = NAN;
    if (has_frame_times && is_list_of_frames(presents))
        return presents_to_log(presents, capture->intake);
    for (size_t i = 1; i < presents->count; i++) {
        if (rows[i].time < rows[i - 1].time)
            return intake_refuse(
                capture->intake, rows[i].line,
                "elapsed goes backward; if the rows were sorted, sort them by it again");
    }
    keep_samples(capture);
    return true;
}

const struct tool mangohud_tool = {names, recognises,   start,   take,
                                   end,   COLUMN_COUNT, ELAPSED, NULL};
