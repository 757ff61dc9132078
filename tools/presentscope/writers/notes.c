/* The notes of words.h: what a reader must know to judge a summary. */
#include "writers/other_layers.h"
#include "writers/scanout.h"
#include "writers/words.h"

#include "log/segments.h"
#include "writers/input_words.h"
#include "writers/usage.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* The first that any of a window's swapchains gives. */
struct reasons {
    const char *unknown, *lost, *no_gpu;
};

void add_note(struct notes *notes, const char *format, ...)
{
    va_list arguments;

    if (notes->count == LENGTH(notes->items))
        return;
    struct sentence *sentence = &notes->items[notes->count++];
    va_start(arguments, format);
    vsnprintf(sentence->text, sizeof(sentence->text), format, arguments);
    va_end(arguments);
    if (sentence->text[strlen(sentence->text) - 1] != '.')
        SAY(*sentence, ".");
}

struct sentence name_setting(const struct log *log, const char *key, const char *value)
{
    struct sentence name = {""};

    SAY(name, "%s%s", log->run_id ? "--" : "PRESENTSCOPE_", key);
    for (char *at = name.text; *at; at++) {
        if (log->run_id && *at == '_')
            *at = '-';
        else if (!log->run_id && *at >= 'a' && *at <= 'z')
            *at = (char)(*at - 'a' + 'A');
    }
    if (value && (!log->run_id || strcmp(value, "1") != 0))
        SAY(name, "%s%s", log->run_id ? " " : "=", value);
    return name;
}

static void note(struct notes *notes, const char *opening, const char *reason)
{
    add_note(notes, "%s%s%s", opening, reason ? ": " : "", reason ? reason : "");
}

static struct reasons reasons_of(const struct log *log, const struct window *window)
{
    struct reasons reasons = {0};

    for (size_t i = window->first; i < window->end; i++) {
        const struct swapchain *swapchain = &log->swapchains[i];

        if (&log->windows[swapchain->window] != window)
            continue;
        reasons.unknown = reasons.unknown ? reasons.unknown : swapchain->unknown_reason;
        reasons.lost = reasons.lost ? reasons.lost : swapchain->lost_reason;
        reasons.no_gpu = reasons.no_gpu ? reasons.no_gpu : swapchain->gpu_reason;
    }
    return reasons;
}

const char *why_unknown(const struct log *log, const struct window *window,
                        const struct summary *summary)
{
    if (!window || summary->span.count == 0 || summary->stage == PS_STAGE_WAIT_END)
        return NULL;

    const struct swapchain *swapchain = &log->swapchains[window->last];
    const char *of_frames = reasons_of(log, window).unknown;
    /* The frames still in flight at exit need no explaining. */
    if (summary->latency.count)
        return summary->statuses[PS_UNKNOWN] > fmin(MOST_IN_FLIGHT, 0.05 * summary->span.count)
                   ? of_frames
                   : NULL;
    if (shows_nothing(summary))
        return "the frames were discarded, as they are while a window is hidden or a screen is off";
    if (log->kind != CAPTURE_PRESENTSCOPE)
        return "the capture does not hold them";
    if (swapchain->stage == PS_STAGE_NONE && swapchain->reason)
        return swapchain->reason;
    return of_frames ? of_frames : "'presentscope doctor' says how to get them";
}

static void note_file(struct notes *notes, const struct log *log)
{
    if (ended_badly(log))
        note(notes, run_end_labels[log->ended], NULL);
    else if (!log->complete && log->kind == CAPTURE_PRESENTSCOPE)
        note(notes, "The log is incomplete",
             log->ended == ENDED_UNKNOWN ? "the app is still running, or did not exit normally"
                                         : "its last frames may be missing");
    else if (!log->complete)
        note(notes, "The capture is incomplete", NULL);
    if (log->missing > 0 && log->kind != CAPTURE_PRESENTSCOPE)
        add_note(notes, "Rows are missing from the capture, in %.0f place%s", log->missing,
                 plural(log->missing));
    else if (log->missing > 0)
        add_note(notes, "The file was changed: it lacks %.0f frame line%s that the layer wrote",
                 log->missing, plural(log->missing));
    if (log->backward > 0)
        add_note(notes, "Display times that go backward are left out, for %.0f frame%s",
                 log->backward, plural(log->backward));
    if (log->sampled && log->kind != CAPTURE_MANGOHUD)
        note(notes, "To get those", "capture every frame, with presentscope or PresentMon");
    else if (log->sampled)
        note(notes, "To get those", "have MangoHud log every frame, with log_interval=0");
}

/* The clock of a capture runs on while the app loads, and stops when the app does. */
static void note_duration(struct notes *notes, const struct log *log)
{
    double wanted = log->settings[PS_SETTING_DURATION], seconds = log_second(log, log->last);

    if (log->complete && wanted > 0 && seconds < 0.9 * wanted - 0.25)
        add_note(notes, "--duration asked for %g s, but the frames span only %.1f s: %s", wanted,
                 seconds,
                 log->ended == ENDED_EXIT
                     ? "the app ended first"
                     : "the capture was ended early, or the app presented nothing for a while, as "
                       "when it loads");
}

static void note_gpu(struct notes *notes, const struct log *log, const struct summary *summary,
                     const char *reason)
{
    if (summary->gpu_is_partial)
        note(notes, "GPU times are lower bounds",
             "some batches could not be timed, and the GPU may have worked for longer");
    if (reason && summary->gpu_time.count < 0.9 * summary->span.count)
        note(notes, "GPU times are missing", reason);
    else if (summary->bound == PS_BOUND_UNKNOWN && summary->hitches.searched &&
             isnan(summary->budget[BUDGET_GPU]) && summary->gpu_time.count == 0 &&
             log->kind == CAPTURE_PRESENTSCOPE)
        add_note(notes, "What sets the rate is not known: %s would tell whether it is the GPU",
                 name_setting(log, "gpu", "1").text);
}

static bool believes_in_vsync(const struct log *log, const struct swapchain *swapchain)
{
    return ps_engine_translates(log->engine) && swapchain->app_present_mode &&
           strstr(swapchain->app_present_mode, "fifo") &&
           (swapchain->present_mode == PS_MODE_MAILBOX ||
            swapchain->present_mode == PS_MODE_IMMEDIATE);
}

static void note_late_holds(struct notes *notes, const struct log *log, struct span span)
{
    double held = 0;

    for (size_t i = 0; i < span.count; i++)
        held += ps_or_zero(frame_get(&span.frames[i], LATE_HELD));
    if (held > 0)
        add_note(notes,
                 "Latency takes in the mean %.1f ms for which the cap held each finished frame: "
                 "'%s' gives fresher frames, less evenly",
                 held / (double)span.count / NS_PER_MS, name_setting(log, "pacing", "sleep").text);
}

static void note_settings(struct notes *notes, const struct log *log,
                          const struct swapchain *swapchain, const struct summary *summary)
{
    for (size_t i = 0; i < LENGTH(swapchain->futile); i++) {
        if (swapchain->futile[i].reason)
            add_note(notes, "%s has no effect: %s",
                     name_setting(log, swapchain->futile[i].name, NULL).text,
                     swapchain->futile[i].reason);
    }
    if (believes_in_vsync(log, swapchain))
        add_note(notes,
                 "%s may not unlock the rate: %s takes vsync to be on, and waits for "
                 "each present where it can. Turn vsync off in the game instead",
                 name_setting(log, "present_mode", NULL).text, log->engine);
    if (swapchain->pacing_method && strcmp(swapchain->pacing_method, "sleep") == 0 &&
        summary->missed_targets < 0.05 * summary->span.count &&
        summary->frame_time.p95 > 1.25 * summary->pacing_period &&
        !(summary->of[METRIC_APP_TIME].p95 < 0.25 * summary->pacing_period))
        add_note(notes,
                 "The cap holds, but presents are uneven, because the app's work varies: '%s' "
                 "evens them out, at the price of more latency",
                 name_setting(log, "pacing", "late_sleep").text);
    if (swapchain->pacing_method && strcmp(swapchain->pacing_method, "late_sleep") == 0)
        note_late_holds(notes, log, summary->span);
}

void gather_notes(struct notes *notes, const struct log *log, const struct window *window,
                  const struct summary *summary, bool is_brief)
{
    notes->count = 0;
    notes->is_brief = is_brief;
    notes->of_unknown = NULL;
    note_file(notes, log);
    note_duration(notes, log);
    if (!window)
        return;

    if (next_segment(&(struct segment_walk){.log = log, .window = window}, &(struct segment){0}))
        note(notes, "Settings changed during the run", "the overall figures mix its parts");

    struct reasons reasons = reasons_of(log, window);
    const char *unknown = why_unknown(log, window, summary);
    /* A list of every source's fault would fill each summary on such a machine. */
    if (is_brief && unknown && unknown == log->swapchains[window->last].reason &&
        strchr(unknown, ';'))
        unknown = "'presentscope summary -v' says why, and 'presentscope doctor' how to get them";
    if (unknown) {
        notes->of_unknown = &notes->items[notes->count];
        note(notes,
             summary->latency.count ? "The first unknown frame" : "There are no display times",
             unknown);
    }
    if (summary->stage == PS_STAGE_WAIT_END)
        note(notes, "Latency is an estimate",
             "a present wait can return late, and also for a frame that was never shown");
    struct sentence estimates = describe_estimates(summary->span);
    if (estimates.text[0])
        note(notes,
             summary->latency_is_lower_bound ? "Latency is only a lower bound"
                                             : "Latency is an estimate",
             estimates.text);
    if (summary->mixed_stages)
        note(notes, "This window's swapchains measure to different stages",
             "'summary --json' has each swapchain's figures");
    if (summary->lost > 0)
        note(notes, "Some frames were lost from the log", reasons.lost);
    if (followed_gaps(summary)->added)
        add_note(notes,
                 "The rate and the lows take in slow frames that were not measured themselves, the "
                 "longest of about %.0f ms",
                 followed_gaps(summary)->longest_added / NS_PER_MS);
    if (summary->bound == PS_BOUND_APP_LIMIT)
        note(notes, "The app seems to limit itself",
             ps_mostly_sleeps(summary->usage.load)
                 ? "its rate is steady, and its threads sleep. That sleep counts as app time"
                 : "its rate is as steady as a clock. Its own sleeping counts as app time");
    if (summary->multipliers.presented > 1)
        note(notes, "Frames are generated",
             "the presented and displayed rates count them, and all else is of the game's own "
             "frames");
    if (what_layers_hide(&log->swapchains[window->last]))
        note(notes, what_layers_hide(&log->swapchains[window->last]), NULL);
    note_input(notes, log, window, summary);
    note_gpu(notes, log, summary, reasons.no_gpu);
    note_settings(notes, log, &log->swapchains[window->last], summary);
    note_usage(notes, log, summary);
    if (log->machine && log->machine->stacks_reason)
        note(notes, "Stacks are missing", log->machine->stacks_reason);
}
