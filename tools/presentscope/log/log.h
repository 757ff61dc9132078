/*
 * A log in memory. Every number is a double in nanoseconds, and NAN when the log does not have
 * it, so a formula over a missing value gives a missing value. Strings are printable UTF-8, NULL
 * when absent, and belong to the log.
 */
#ifndef PRESENTSCOPE_LOG_LOG_H
#define PRESENTSCOPE_LOG_LOG_H

#include "analysis/summary.h"
#include "log/machine.h"

#include <math.h>
#include <presentscope/settings.h>
#include <presentscope/vocabulary.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What wrote the file. */
enum capture_kind {
    CAPTURE_PRESENTSCOPE,
    CAPTURE_PRESENTMON,
    CAPTURE_FRAMEVIEW,
    CAPTURE_OCAT,
    CAPTURE_CAPFRAMEX,
    CAPTURE_MANGOHUD,
    CAPTURE_AFTERBURNER,
    CAPTURE_NVIDIA_APP,
    CAPTURE_MESA_OVERLAY,
    CAPTURE_KIND_COUNT,
};

extern const char *const capture_kind_names[CAPTURE_KIND_COUNT]; /* as their makers spell them */

#define MOST_FUTILE_SETTINGS 8

/* A setting that has no effect. Without a reason, the entry is free. */
struct futile_setting {
    char *name, *reason;
};

struct swapchain {
    double id;
    size_t window; /* an index into the log's windows */
    char *app;     /* with `pid`, its process, in a capture that can hold several; else NULL */
    double pid;
    char *source, *reason, *stages, *gpu, *driver, *window_system, *app_present_mode;
    char *layers_above, *layers_beneath;
    bool generates_unseen;
    char *pacing_method, *pacing_reason;
    struct futile_setting futile[MOST_FUTILE_SETTINGS];
    char *unknown_reason, *lost_reason, *gpu_reason; /* the first that the log gives */
    double width, height, image_count, create_begin, create_end;
    enum ps_stage stage;
    enum ps_present_mode present_mode;

    /* What holds for its next frame. */
    double last_present, next_number, refresh, pacing_period, lost_pending;
    enum ps_refresh_mode refresh_mode;

    /* Set by log_arrange(). */
    struct span span;
    double lost;
};

/* Swapchains that replace one another. */
struct window {
    struct span span;
    double lost;
    size_t first, last; /* indexes of its first swapchain and its last that has frames */
    size_t end;         /* one past the index of its last swapchain, with or without frames */
    struct surroundings surroundings;
    bool is_desktop; /* Windows' compositor, in a capture of several processes */
};

/* A log that was sampled at intervals. It is not a list of frames, so it has these and no frame. */
struct samples {
    size_t count;
    double duration, mean_fps;
};

#define NO_SETTING (-1)

/* A mark, or a change of a setting, whose text is then like "fps=30". */
struct mark {
    double time;
    size_t order; /* in the file */
    int setting;  /* an enum ps_setting_id, or NO_SETTING */
    char *text;
};

struct log {
    enum capture_kind kind;
    bool sampled;
    struct samples samples;

    char *label; /* the name that its maker gave the run */
    char *name;  /* its path, for messages */
    char *app, *app_title, *engine, *version, *run_id, *os, *kernel, *cpu;

    /* The header's settings that are no texts, with the values that struct ps_settings has. */
    double settings[PS_SETTING_COUNT];
    bool has_setting[PS_SETTING_COUNT];

    double pid, ram_kib, monotonic, boottime, realtime;
    double origin;   /* the first present: second 0 of the log */
    double last;     /* the last present, whatever range was kept */
    double missing;  /* frame lines that the layer wrote and the file no longer has */
    double backward; /* frames made unknown because their display times go backward */
    enum run_end ended;
    double last_sign_of_life; /* the latest instant at which the app is known to have been there */
    bool complete, simulated;
    bool timed_input, watched; /* they were asked for */

    double from, to;    /* the range that log_arrange() kept, in seconds */
    struct mark *marks; /* all of them, whatever the range; in order of time once arranged */
    size_t mark_count;
    char *
        first_settings[PS_SETTING_COUNT]; /* the header's, as in a mark; only those that are live */

    struct machine *machine; /* NULL in another tool's capture */
    struct frame *frames;
    struct swapchain *swapchains;
    struct window *windows;
    size_t frame_count, swapchain_count, window_count;
};

#define LARGEST_VALUE 0x1p61

/*
 * Groups the frames by window and swapchain. Their spans hold those presented in [from, to]
 * seconds; a negative `to` counts back from the last present. A few seconds of frames on each side
 * stay in `frames`, for the hitches that overlap the range. Earlier ones still say what is usual.
 */
void log_arrange(struct log *log, double from, double to);

/* Likewise up to the end, and also drops the marks and the samples from before. */
void log_forget(struct log *log, double from);

size_t frames_in_range(const struct log *log);

/*
 * The window with the most frames, or NULL when the log has no swapchain. The desktop presents
 * beside any windowed game, often faster, so its frames count a quarter.
 */
const struct window *log_main_window(const struct log *log);

/* The summary points into the window's log. A NULL window has no frames. */
void summarise_window(struct summary *summary, const struct window *window, enum low_method method);

/* Likewise, with what only the log knows: that it was sampled. */
void summarise_log(struct summary *summary, const struct log *log, const struct window *window,
                   enum low_method method);

static inline bool ended_badly(const struct log *log)
{
    return log->ended != ENDED_UNKNOWN && log->ended != ENDED_EXIT && log->ended != ENDED_STOPPED;
}

/* Seconds from the first present. */
static inline double log_second(const struct log *log, double instant)
{
    return (instant - log->origin) / 1e9;
}

static inline const struct mark *log_marks_end(const struct log *log)
{
    return log->mark_count ? log->marks + log->mark_count : log->marks;
}

/* Whether it lies in the range. One that starts with the log has those before the first present. */
static inline bool log_keeps_mark(const struct log *log, const struct mark *mark)
{
    double second = log_second(log, mark->time);

    return !(second > log->to) && (log->from <= 0 || second >= log->from);
}

void log_finish(struct log *log);

/* Owns its logs. */
struct logs {
    struct log *items;
    size_t count;
};

void logs_add(struct logs *logs, struct log *log); /* moves it, and leaves `log` empty */
void logs_finish(struct logs *logs);

#endif
