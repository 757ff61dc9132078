#include "doctor/sessions.h"

#include "doctor/probe.h"
#include "doctor/rows.h"
#include "log/files.h"
#include "writers/other_layers.h"
#include "writers/scanout.h"
#include "writers/words.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct sessions check_sessions(double timeout_s)
{
    const struct window_system *const systems[] = {&wayland_system, &x11_system};
    struct sessions sessions = {0};

    for (size_t i = 0; i < LENGTH(systems); i++) {
        if (!variable(systems[i]->variable, NULL))
            continue;
        struct findings found =
            probe((struct task){.errand = CONNECT, .system = systems[i]}, timeout_s);

        sessions.any_named = true;
        if (found.ending == DONE) {
            sessions.items[sessions.count++] = systems[i];
        } else {
            problem("%s", found.why);
            unsetenv(systems[i]->variable);
        }
    }
    return sessions;
}

static const char *advice(const struct window_system *system, const struct swapchain *swapchain)
{
    bool has_queue_end = swapchain->stages && strstr(swapchain->stages, "queue_end");
    bool is_copied = false;

    for (size_t i = 0; i < swapchain->span.count; i++)
        is_copied |= swapchain->span.frames[i].estimate == PS_ESTIMATE_COPY;
    if (system == &x11_system && !is_copied && any_lower_bound(swapchain->span))
        return "on Xwayland, run full-screen with vsync, or run the app as a Wayland client";
    if (is_display_stage(swapchain->stage) && is_copied)
        return "a full-screen window that the X server flips gets exact display times";
    if (is_display_stage(swapchain->stage))
        return has_queue_end ? NULL
                             : "add --gpu to split latency between the GPU and the present queue";
    if (getenv(ps_setting_table[PS_SETTING_SOURCE].variable))
        return "set the source to auto, which takes the best that there is";
    if (system == &x11_system)
        return "run the app as a Wayland client, or use Mesa on a real GPU, or another driver "
               "that has VK_EXT_present_timing on X11";
    if (system == &wayland_system)
        return "use a compositor that has wp_presentation, or a driver that has "
               "VK_EXT_present_timing, such as Mesa 26.1 or later on a real GPU";
    return "a headless surface has no display; run under a compositor";
}

static void show_swapchain(const char *label, const struct window_system *system,
                           const struct log *log)
{
    const struct swapchain *swapchain = &log->swapchains[0];
    const char *source = swapchain->source ? swapchain->source : "unnamed";
    size_t frames = swapchain->span.count, timed = 0, displayed = 0;

    for (size_t i = 0; i < frames; i++) {
        timed += !isnan(swapchain->span.frames[i].latency);
        displayed += swapchain->span.frames[i].status == PS_DISPLAYED;
    }
    if (timed)
        row(label, "source %s: latency to %s, for %zu of %zu frames", source,
            stage_labels[swapchain->stage], timed, frames);
    else
        row(label, "source %s: frame times, but no display times", source);
    if (log->simulated)
        row("", "%s", simulated_notice);
    if (swapchain->driver)
        row("", "Driver: %s", swapchain->driver);
    if (describe_layers(swapchain).text[0])
        row("", "Layers %s", describe_layers(swapchain).text);
    if (what_layers_hide(swapchain))
        row("", "%s", what_layers_hide(swapchain));

    if (!timed && swapchain->stage != PS_STAGE_NONE) {
        row("", "Why: they are offered, but none of %zu frames got one: %s", frames,
            swapchain->unknown_reason ? swapchain->unknown_reason : "they were discarded");
        if (!displayed)
            row("", "For more: use a session with a display that is on and unlocked");
        return;
    }
    if (timed && timed < frames)
        row("", "The others: %s",
            swapchain->unknown_reason ? swapchain->unknown_reason : "they were discarded");
    struct sentence estimates = describe_estimates(swapchain->span);
    const char *better = advice(system, swapchain);
    if (swapchain->stages)
        row("", "Stages: %s", swapchain->stages);
    if (estimates.text[0])
        row("", "These are %s: %s", any_lower_bound(swapchain->span) ? "lower bounds" : "estimates",
            estimates.text);
    if (swapchain->reason)
        row("", "Why: %s", swapchain->reason);
    if (better)
        row("", "For more: %s", better);
}

static void show_log(const char *label, const struct window_system *system, const char *folder)
{
    struct paths logs = {0};
    struct log log = {0};

    paths_add_matches(&logs, folder, LOG_PATTERN);
    if (logs.count == 0 || !log_load(&log, logs.items[0], 0, INFINITY) || log.frame_count == 0)
        problem("on %s, frames were presented, but the layer logged none. Run again with "
                "PRESENTSCOPE_LOG=debug to see why.",
                system->label);
    else
        show_swapchain(label, system, &log);
    log_finish(&log);
    paths_finish(&logs);
}

static void empty_folder(const char *folder)
{
    struct paths files = {0};

    paths_add_matches(&files, folder, "*");
    for (size_t i = 0; i < files.count; i++)
        unlink(files.items[i]);
    paths_finish(&files);
}

/* Returns whether the GPU serves the window system, well or badly. */
static bool check_presenting(struct task task, const char *folder, double timeout_s)
{
    char *label = format_text("  %s", task.system->label);
    struct findings found = probe(task, timeout_s);

    if (found.ending == DONE)
        show_log(label, task.system, folder);
    else if (found.ending == UNSUPPORTED)
        row(label, "not tested: %s", found.why);
    else
        problem("on %s, %s. %s", task.system->label, found.why, blame(task, timeout_s));
    empty_folder(folder);
    free(label);
    return found.ending != UNSUPPORTED;
}

void check_gpus(const struct findings *listed, const struct sessions *sessions, const char *folder,
                double timeout_s)
{
    const struct sessions headless = {{&headless_system}, .count = 1};
    const struct sessions *tried = sessions->any_named ? sessions : &headless;
    bool served = false;

    for (uint32_t gpu = 0; gpu < listed->gpu_count; gpu++) {
        struct task task = {.errand = PRESENT, .gpu = listed->gpus[gpu]};

        for (uint32_t earlier = 0; earlier < gpu; earlier++)
            task.namesakes += strcmp(listed->gpus[earlier], task.gpu) == 0;
        row("GPU", "%s", task.gpu);
        for (size_t i = 0; i < tried->count; i++) {
            task.system = tried->items[i];
            served |= check_presenting(task, folder, timeout_s);
        }
    }
    if (!sessions->any_named)
        row("", "Neither WAYLAND_DISPLAY nor DISPLAY is set; run this in a desktop session.");
    else if (sessions->count && !served)
        problem("no GPU can present in this session");
}
