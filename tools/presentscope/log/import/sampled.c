/*
 * The logs of tools that count frames for a while and then write the rate. They hold the mean rate
 * and nothing of single frames.
 */
#include "log/import/tools.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NS_PER_US 1e3
#define SECONDS_ON_A_DIAL (12 * 3600)
#define MOST_FPS 1e6

static void start_samples(struct capture *capture, enum capture_kind kind)
{
    capture->intake->log->kind = kind;
    capture->intake->log->sampled = true;
    capture->rates = (struct rate_sums){.last_time = NAN, .last_pid = NAN};
}

/* A row without a rate is from a time without a game, which is no part of the run. */
static bool add_rate(struct capture *capture, double fps, double weight, double duration)
{
    struct samples *samples = &capture->intake->log->samples;

    if (!(fps >= 0 && fps < MOST_FPS && weight > 0 && weight < LONGEST_DURATION))
        return false;
    samples->count++;
    samples->duration += duration >= 0 && duration < LONGEST_DURATION ? duration : 0;
    capture->rates.weight += weight;
    capture->rates.weighted_fps += weight * fps;
    return true;
}

static bool end(struct capture *capture)
{
    const struct rate_sums *rates = &capture->rates;
    struct samples *samples = &capture->intake->log->samples;

    samples->mean_fps = rates->weight > 0 ? rates->weighted_fps / rates->weight : NAN;
    samples->duration = unless_zero(samples->duration);
    return true;
}

/* Afterburner's rows begin with their kind and a date. Those of kind 80 hold the values. */
static const char *const afterburner_names[] = {"Framerate", "02|2", NULL};

static bool afterburner_recognises(const int *columns)
{
    return columns[0] >= 0 && columns[1] == 0;
}

static void afterburner_start(struct capture *capture, const struct row *names)
{
    (void)names;
    start_samples(capture, CAPTURE_AFTERBURNER);
}

static bool afterburner_is_data(const struct capture *capture, struct row *row)
{
    (void)capture;
    return strtod(row->cells[0], NULL) == 80;
}

/* The order of a date's parts is the user's, and so is a clock of 12 hours or of 24. */
static double second_on_the_dial(const char *date)
{
    struct tm time;
    const char *at = strchr(date, ' ');

    return at && strptime(at, " %T", &time) ? 3600 * time.tm_hour + 60 * time.tm_min + time.tm_sec
                                            : NAN;
}

static void afterburner_take(struct capture *capture, const struct row *row)
{
    double second = second_on_the_dial(cell_text(row, 1));
    double passed =
        fmod(second - capture->rates.last_time + 2 * SECONDS_ON_A_DIAL, SECONDS_ON_A_DIAL);
    double fps = unless_zero(capture_number(capture, row, 0).value);

    capture->rates.last_time = add_rate(capture, fps, 1, passed * NS_PER_S) ? second : NAN;
}

const struct tool afterburner_tool = {
    afterburner_names,  afterburner_recognises, afterburner_start, afterburner_take, end, 1, 1,
    afterburner_is_data};

/* The NVIDIA app, which was GeForce Experience. It logs whichever game is in front. */
enum {
    NVIDIA_TIME,
    NVIDIA_FPS,
    NVIDIA_PID,
};

static const char *const nvidia_names[] = {"Timestamp (Elapsed time in seconds)", "FPS", "PID",
                                           NULL};

static bool nvidia_recognises(const int *columns)
{
    return columns[NVIDIA_TIME] >= 0 && columns[NVIDIA_FPS] >= 0;
}

static void nvidia_start(struct capture *capture, const struct row *names)
{
    (void)names;
    start_samples(capture, CAPTURE_NVIDIA_APP);
}

static void nvidia_take(struct capture *capture, const struct row *row)
{
    double time = capture_number(capture, row, NVIDIA_TIME).value * NS_PER_S;
    double pid = capture_number(capture, row, NVIDIA_PID).value;
    double fps = pid == 0 ? NAN : capture_number(capture, row, NVIDIA_FPS).value;
    struct log *log = capture->intake->log;

    if (fps > 0 && pid > 0 && capture->rates.last_pid > 0 && pid != capture->rates.last_pid) {
        log->complete = end(capture);
        intake_next_log(capture->intake);
        start_samples(capture, CAPTURE_NVIDIA_APP);
    }
    if (fps > 0 && pid < INT32_MAX)
        log->pid = capture->rates.last_pid = pid;
    capture->rates.last_time =
        add_rate(capture, fps, 1, time - capture->rates.last_time) ? time : NAN;
}

const struct tool nvidia_app_tool = {nvidia_names, nvidia_recognises, nvidia_start, nvidia_take,
                                     end,          NVIDIA_PID,        NVIDIA_TIME,  NULL};

/* Mesa's overlay layer. A row's frame_timing is the sum of its frames' times. */
enum {
    MESA_FPS,
    MESA_FRAMES,
    MESA_TIME,
    MESA_DEVICE,
    MESA_FORMAT,
};

static const char *const mesa_names[] = {"fps",    "frame",  "frame_timing(us)",
                                         "device", "format", NULL};

static bool mesa_recognises(const int *columns)
{
    if (columns[MESA_TIME] >= 0)
        return columns[MESA_FPS] >= 0 || columns[MESA_FRAMES] >= 0;
    return columns[MESA_FPS] >= 0 && columns[MESA_DEVICE] == 0 && columns[MESA_FORMAT] == 1;
}

static void mesa_start(struct capture *capture, const struct row *names)
{
    (void)names;
    start_samples(capture, CAPTURE_MESA_OVERLAY);
}

/* Without the device's column, its rows keep the comma after it. */
static bool mesa_is_data(const struct capture *capture, struct row *row)
{
    if (capture->columns[MESA_DEVICE] < 0 && !*row->cells[0]) {
        row->cells++;
        row->count--;
    }
    return true;
}

static void mesa_take(struct capture *capture, const struct row *row)
{
    double time = capture_number(capture, row, MESA_TIME).value * NS_PER_US;
    double fps = capture->columns[MESA_FPS] >= 0
                     ? capture_number(capture, row, MESA_FPS).value
                     : capture_number(capture, row, MESA_FRAMES).value * NS_PER_S / time;

    add_rate(capture, fps, capture->columns[MESA_TIME] >= 0 ? time : 1, time);
}

const struct tool mesa_overlay_tool = {mesa_names, mesa_recognises, mesa_start, mesa_take,
                                       end,        MESA_DEVICE,     MESA_FPS,   mesa_is_data};
