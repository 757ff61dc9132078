#include "doctor/probe.h"
#include "launch.h"
#include "options.h"
#include "support.h"
#include "writers/paragraph.h"
#include "writers/words.h"

#include <cJSON.h>
#include <errno.h>
#include <libgen.h>
#include <presentscope/settings.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LABEL_WIDTH 12
#define EXIT_PROBLEM EXIT_BREACH

PRINTF(2) static void row(const char *label, const char *format, ...)
{
    char text[4096];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    print_labelled(label, LABEL_WIDTH, make_printable(text));
}

static cJSON *read_json(const char *path)
{
    FILE *file = fopen(path, "re");
    char *text = NULL;
    cJSON *json = file && getdelim(&text, &(size_t){0}, '\0', file) > 0 ? cJSON_Parse(text) : NULL;

    free(text);
    if (file)
        fclose(file);
    return json;
}

/* Returns whether the manifest can be used, and notes a 32-bit one. */
static bool show_manifest(char *path, bool *has_32_bit)
{
    cJSON *manifest = read_json(path);
    const cJSON *layer = cJSON_GetObjectItem(manifest, "layer");
    const char *library = cJSON_GetStringValue(cJSON_GetObjectItem(layer, "library_path"));
    const char *bits = cJSON_GetStringValue(cJSON_GetObjectItem(layer, "library_arch"));
    const char *name = strrchr(path, '/') + 1, *family = strchr(name, '.') + 1;
    bool usable = library && bits;

    if (usable) {
        char *file = library[0] == '/' ? format_text("%s", library)
                                       : format_text("%.*s%s", (int)(name - path), path, library);

        /* A bare name is looked up by the dynamic linker. */
        usable = !strchr(library, '/') || access(file, R_OK) == 0;
        row("Layer", "%.*s, %s-bit: %s", (int)strcspn(family, "."), family, bits, path);
        if (!usable)
            row("  Problem", "its library is missing: %s", file);
        *has_32_bit |= usable && strcmp(bits, "32") == 0;
        free(file);
    } else {
        row("Problem", "%s is damaged; install presentscope again", path);
    }
    cJSON_Delete(manifest);
    return usable;
}

static bool check_layer(void)
{
    struct paths folders = {0}, manifests = {0};
    bool usable = false, has_32_bit = false;

    list_manifest_folders(&folders);
    for (size_t i = 0; i < folders.count; i++)
        list_manifests(&manifests, folders.items[i]);
    bool always_found = manifests.count > 0;

    char *data = own_data_folder();
    char *own = data ? format_text("%s/" MANIFEST_FOLDER, data) : NULL;
    if (own && !paths_contain(&folders, own))
        list_manifests(&manifests, own);
    for (size_t i = 0; i < manifests.count; i++)
        usable |= show_manifest(manifests.items[i], &has_32_bit);

    if (manifests.count == 0)
        row("Problem", "the layer is not installed; run tools/install");
    if (usable && !always_found)
        row("", "'presentscope run' finds it. For PRESENTSCOPE=1, add %s to XDG_DATA_DIRS.", data);
#ifdef __x86_64__
    if (usable && !has_32_bit)
        row("", "There is no 32-bit layer, so 32-bit apps are not measured.");
#endif
    if (getenv("PRESENTSCOPE_DISABLE")) {
        row("Problem", "PRESENTSCOPE_DISABLE is set, which keeps the layer off");
        usable = false;
    }
    free(own);
    free(data);
    paths_finish(&manifests);
    paths_finish(&folders);
    return usable;
}

static const char *advice(const struct window_system *system, const struct swapchain *swapchain)
{
    bool has_queue_end = swapchain->stages && strstr(swapchain->stages, "queue_end");

    if (is_display_stage(swapchain->stage))
        return has_queue_end ? NULL
                             : "add --gpu to split latency between the GPU and the present queue";
    if (system == &x11_system && swapchain->stage == PS_STAGE_DEQUEUED)
        return "Xwayland gives no display time; run the app as a Wayland client";
    if (system == &x11_system)
        return "run the app as a Wayland client, or use a driver that has VK_EXT_present_timing "
               "on X11, such as Mesa 26.2 or later on a real GPU";
    if (system == &wayland_system)
        return "use a compositor that has wp_presentation, or a driver that has "
               "VK_EXT_present_timing, such as Mesa 26.1 or later on a real GPU";
    return "a headless surface has no display; run under a compositor";
}

static void show_swapchain(const char *label, const struct window_system *system,
                           const struct log *log)
{
    const struct swapchain *swapchain = &log->swapchains[0];
    const char *better = advice(system, swapchain);

    if (swapchain->stage != PS_STAGE_NONE)
        row(label, "source %s: latency to %s", swapchain->source ? swapchain->source : "unnamed",
            stage_labels[swapchain->stage]);
    else
        row(label, "source %s: frame times, but no display times",
            swapchain->source ? swapchain->source : "unnamed");
    if (log->simulated)
        row("", "%s", simulated_notice);
    if (swapchain->driver)
        row("", "Driver: %s", swapchain->driver);
    if (swapchain->stages)
        row("", "Stages: %s", swapchain->stages);
    if (swapchain->reason)
        row("", "Why: %s", swapchain->reason);
    if (better)
        row("", "For more: %s", better);
}

/* Returns false if the app ran but the layer did not log it. */
static bool check_window_system(const struct window_system *system, uint32_t gpu,
                                const char *folder)
{
    char label[32];
    struct probe result;
    struct log log = {0};

    snprintf(label, sizeof(label), "  %s", system->label);
    probe(&result, system, gpu);
    char *path = newest_log(folder);
    bool logged = path && log_load(&log, path, 0, INFINITY) && log.swapchain_count > 0;

    if (result.failure[0])
        row(label, "not tested: %s", result.failure);
    else if (logged)
        show_swapchain(label, system, &log);
    else
        row(label, "Problem: a frame was presented, but the layer wrote no log. Run again with "
                   "VK_LOADER_DEBUG=layer to see why.");
    if (path)
        unlink(path);
    free(path);
    log_finish(&log);
    return logged || result.failure[0];
}

static bool check_gpus(const char *folder)
{
    const struct window_system *const sessions[] = {&wayland_system, &x11_system};
    struct probe found;
    bool fine = true;

    probe(&found, NULL, 0);
    if (found.loader_version)
        row("Loader", "%u.%u.%u", VK_API_VERSION_MAJOR(found.loader_version),
            VK_API_VERSION_MINOR(found.loader_version), VK_API_VERSION_PATCH(found.loader_version));
    if (found.failure[0]) {
        row("Problem", "%s", found.failure);
        return false;
    }
    for (uint32_t gpu = 0; gpu < found.gpu_count; gpu++) {
        bool has_session = false;

        row("GPU", "%s", found.gpus[gpu]);
        for (size_t i = 0; i < LENGTH(sessions); i++) {
            if (variable(sessions[i]->variable, NULL)) {
                fine &= check_window_system(sessions[i], gpu, folder);
                has_session = true;
            }
        }
        if (!has_session) {
            row("", "Neither WAYLAND_DISPLAY nor DISPLAY is set; run this in a desktop session.");
            fine &= check_window_system(&headless_system, gpu, folder);
        }
    }
    return fine;
}

static void reject_setting(const struct ps_setting *setting, const char *text)
{
    row("Setting", "%s=%s is ignored: it takes %s", setting->variable, text, setting->allowed);
}

static bool check_settings(void)
{
    struct ps_settings settings;

    ps_settings_from_environment(&settings, reject_setting);
    if (!settings.dir[0]) {
        row("Problem", "there is no log folder: set PRESENTSCOPE_DIR or HOME");
        return false;
    }
    row("Logs", "%s", settings.dir);

    char *existing = settings.dir;
    while (access(existing, F_OK) != 0 && strlen(existing) > 1)
        existing = dirname(existing);
    if (is_folder(existing) && access(existing, W_OK | X_OK) == 0)
        return true;
    row("  Problem", "%s is not a folder that can be written to", existing);
    return false;
}

static int doctor(int argc, char **argv)
{
    if (parse_flags(&doctor_command, NULL, 0, argc, argv, false).count)
        fail("doctor takes no arguments");

    row("Version", "%s", PRESENTSCOPE_VERSION);
    bool has_layer = check_layer();
    bool fine = check_settings() && has_layer;

    char *folder = format_text("%s/presentscope-XXXXXX", variable("TMPDIR", "/tmp"));
    if (!mkdtemp(folder))
        fail("cannot create %s: %s", folder, strerror(errno));
    /* Of the user's settings, only the source bears on the answer. */
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        if (id != PS_SETTING_SOURCE && id != PS_SETTING_LOG)
            unsetenv(ps_setting_table[id].variable);
    }
    setenv(ps_setting_table[PS_SETTING_DIR].variable, folder, 1);
    setenv(ps_setting_table[PS_SETTING_LOG].variable, "quiet", 0);
    enable_layer();
    fine &= check_gpus(folder);
    rmdir(folder);
    free(folder);
    return fine ? EXIT_FINE : EXIT_PROBLEM;
}

const struct command doctor_command = {
    "doctor",
    "Tell what can be measured on this system, and how to get more",
    "",
    "Looks for the layer, then presents one unseen frame under it on each GPU and window system, "
    "and shows the source and stages that the layer chose. Exits with 1 if it finds a problem that "
    "keeps apps from being measured.",
    "presentscope doctor",
    doctor,
};
