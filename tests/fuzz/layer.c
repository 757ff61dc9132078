/* The parsers that run inside the app. */
#include "fuzz.h"

#include "base/thread.h"
#include "base/time.h"
#include "control/server.h"
#include "runtime/actions.h"
#include "system/amd_metrics.h"

#include <ftw.h>
#include <glob.h>
#include <presentscope/config.h>
#include <presentscope/control.h>
#include <presentscope/keys.h>
#include <presentscope/region.h>
#include <presentscope/samples.h>
#include <sys/socket.h>
#include <unistd.h>

/* The home of everything that the targets read and write. */
static char folder[] = "/tmp/presentscope-fuzz-XXXXXX";

static void write_chord(FILE *file, struct random *random)
{
    static const char *const modifiers[] = {"Shift+", "ctrl + ", "ALT+", "Super+"};
    static const char *const keys[] = {"F12", "Page_Up",  "kp 5",         "z", "scroll lock", "off",
                                       "+",   "\xc3\xb6", "XF86AudioPlay"};

    for (uint64_t left = random_below(random, 3); left; left--)
        fputs(PICK(random, modifiers), file);
    fputs(PICK(random, keys), file);
}

static bool take_chord(char *text, size_t size, struct random *random)
{
    struct ps_settings settings = {0};
    bool is_chord = ps_is_chord(text);

    (void)size, (void)random;
    ps_settings_parse(&settings, PS_SETTING_KEY_MARK, text);
    struct ps_chord chord = ps_chord_of(&settings, PS_HOTKEY_MARK);
    CHECK(chord.modifiers < 1 << PS_MODIFIER_COUNT);
    CHECK(chord.symbol || !chord.modifiers);
    CHECK(!settings.is_given[PS_SETTING_KEY_MARK] ||
          ps_is_chord(ps_text(&settings, PS_SETTING_KEY_MARK)));
    return is_chord;
}

static void write_region(FILE *file, struct random *random)
{
    if (one_in(random, 8))
        fputs("Center", file);
    for (int i = 0; i < 4 && (i || !ftell(file)); i++)
        fprintf(file, "%s%d", i ? ", " : "", (int)random_below(random, i < 2 ? 4000 : 530));
}

static bool take_region(char *text, size_t size, struct random *random)
{
    uint64_t width = random_below(random, 4000), height = random_below(random, 4000);
    struct ps_region region;

    (void)size;
    if (!ps_region_parse(&region, text))
        return false;
    CHECK(region.width && region.height);
    region = ps_region_within(region, width, height);
    CHECK(region.width <= PS_LONGEST_REGION_SIDE && region.height <= PS_LONGEST_REGION_SIDE);
    CHECK((uint64_t)region.x + region.width <= width);
    CHECK((uint64_t)region.y + region.height <= height);
    return true;
}

/* Each setting, and a value that it takes. */
static void write_setting(FILE *file, struct random *random, const char *between, bool is_live)
{
    int id;
    do
        id = (int)random_below(random, PS_SETTING_COUNT);
    while (is_live && !ps_setting_table[id].is_live);
    const struct ps_setting *setting = &ps_setting_table[id];

    fprintf(file, "%s%s", one_in(random, 4) ? setting->variable : setting->key, between);
    if (id == PS_SETTING_WATCH)
        fputs("1,2,3,4", file);
    else if (id == PS_SETTING_FPS_STEPS)
        fputs("30, 59.94,auto, off", file);
    else if (setting->accepts == ps_is_chord)
        write_chord(file, random);
    else if (setting->text_size)
        fputs("~/a b", file);
    else if (setting->choices)
        fputs(setting->choices[random_below(random, 2)], file);
    else
        fprintf(file, "%.0f", setting->type == PS_TYPE_SWITCH ? 1 : setting->maximum);
}

static void write_config(FILE *file, struct random *random)
{
    static const char *const others[] = {
        "[game.exe, Other*]",    "[[a-z]*]", "[\"a, b\", GAME]", "# = \"", "; a remark",
        "label = \"a # b\" # c", "\r"};

    fputs(one_in(random, 4) ? "\xef\xbb\xbfignore = ste?m, \"x\"\n" : "", file);
    for (uint64_t left = random_below(random, 12); left; left--) {
        if (one_in(random, 3))
            fputs(PICK(random, others), file);
        else
            write_setting(file, random, " = ", false);
        fputc('\n', file);
    }
}

static void write_vulkan_settings(FILE *file, struct random *random)
{
    fputs("khronos_validation.enables = \n", file);
    for (uint64_t left = random_below(random, 12); left; left--) {
        fputs("presentscope_timing.", file);
        write_setting(file, random, " = ", false);
        fputs(one_in(random, 4) ? " # a remark\r\n" : "\n", file);
    }
}

static void check_settings(const struct ps_settings *settings)
{
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        const struct ps_setting *setting = &ps_setting_table[id];
        double value = settings->value[id];

        CHECK(value >= 0);
        if (setting->text_size) {
            CHECK(memchr(ps_text(settings, id), 0, setting->text_size));
        } else if (setting->choices) {
            for (int i = 0; i <= value; i++)
                CHECK(setting->choices[i]);
        } else {
            CHECK(value <= (setting->type == PS_TYPE_SWITCH ? 1 : setting->maximum));
        }
    }
}

static size_t complaints;

static void count_complaint(const char *sentence)
{
    CHECK(sentence[0] && !strchr(sentence, '\n'));
    complaints++;
}

static bool take_file(const char *variable, const char *bytes, size_t size)
{
    const char *const programs[] = {"C:\\Games\\Game.exe", "/usr/bin/steam"};
    struct ps_config_query query = {programs, COUNT(programs), .complain = count_complaint};
    struct ps_settings settings;
    int file = file_of(bytes, size);
    char path[32];

    snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
    setenv(variable, path, true);
    complaints = 0;
    ps_settings_init(&settings);
    ps_config_apply(&settings, &query);
    ps_settings_imply(&settings);
    check_settings(&settings);
    close(file);
    return complaints == 0;
}

static bool take_config(char *bytes, size_t size, struct random *random)
{
    (void)random;
    return take_file(PS_CONFIG_VARIABLE, bytes, size);
}

static bool take_vulkan_settings(char *bytes, size_t size, struct random *random)
{
    (void)random;
    return take_file("VK_LAYER_SETTINGS_PATH", bytes, size);
}

static void write_request(FILE *file, struct random *random)
{
    static const char *const requests[] = {
        "status",    "start", "stop", "save", "mark", "set hud toggle", "mark a\\nb \\\\ \xc3\xa9",
        "follow 100"};

    if (one_in(random, 3)) {
        fputs("set ", file);
        write_setting(file, random, " ", true);
    } else {
        fputs(PICK(random, requests), file);
    }
    fputs(one_in(random, 4) ? "\r\n" : "\n", file);
}

static struct ps_runtime runtime;
static struct ps_track *track;
static struct sockaddr_un address = {.sun_family = AF_UNIX};

/* Starts a layer with one swapchain that never presents, and finds its socket. */
static void start_layer(void)
{
    struct ps_settings settings;
    char pattern[sizeof(folder) + 64];
    glob_t found;

    ps_settings_init(&settings);
    CHECK(ps_settings_parse(&settings, PS_SETTING_CAPTURE, "manual"));
    ps_settings_imply(&settings);
    ps_runtime_init(&runtime, &settings);
    /* Or each `set` would wait a second for a frame that shows its effect. */
    runtime.recorder.newest_present_ns = ps_now() + 86400 * PS_SECOND;
    track = ps_track_create();
    ps_runtime_adopt(&runtime, track, &(struct ps_app_names){0});
    ps_control_serve(&runtime);
    snprintf(pattern, sizeof(pattern), "%s/presentscope-control/" PS_SOCKET_PATTERN, folder);
    while (glob(pattern, 0, NULL, &found) != 0)
        ps_sleep_until(ps_now() + PS_MS);
    snprintf(address.sun_path, sizeof(address.sun_path), "%s", found.gl_pathv[0]);
    globfree(&found);
}

/* Its threads would otherwise write in the folder while that is being removed. */
static void end_layer(void)
{
    ps_receipt_drop(ps_stop_capture(&runtime, false));
    ps_runtime_close(&runtime, track);
    while (atomic_load(&runtime.worker.is_running) || access(address.sun_path, F_OK) == 0) {
        ps_runtime_rest_if_unused(&runtime);
        ps_sleep_until(ps_now() + PS_MS);
    }
}

static int connect_to_layer(void)
{
    int client = socket(AF_UNIX, SOCK_STREAM, 0);

    if (!track)
        start_layer();
    /* Its file appears just before it listens. */
    while (connect(client, (struct sockaddr *)&address, sizeof(address)) != 0)
        ps_sleep_until(ps_now() + PS_MS);
    return client;
}

static bool take_request(char *bytes, size_t size, struct random *random)
{
    static char answer[16 << 10];
    int client = connect_to_layer();
    size_t cut = random_below(random, size + 1);

    send(client, bytes, cut, MSG_NOSIGNAL);
    send(client, bytes + cut, size - cut, MSG_NOSIGNAL);
    if (!memchr(bytes, '\n', size))
        shutdown(client, SHUT_WR);
    /* A viewer gets no answer, but frames. */
    bool is_viewer = strncmp(bytes, "follow", strlen("follow")) == 0;
    ssize_t length = is_viewer ? 0 : recv(client, answer, sizeof(answer) - 1, MSG_WAITALL);
    close(client);
    if (is_viewer)
        return false;
    CHECK(length > 0 && answer[length - 1] == '\n');
    answer[length] = '\0';
    bool is_accepted = strncmp(answer, "ok\n", 3) == 0;
    CHECK(is_accepted || strncmp(answer, "error ", 6) == 0);
    check_settings(ps_settings_of(&runtime));
    return is_accepted;
}

/* The header has the table's size, its format and its content's revision. */
static void write_gpu_metrics(FILE *file, struct random *random)
{
    int format = 1 + (int)random_below(random, 3);
    int content = format == 3 ? 0 : (int)random_below(random, 6);
    size_t size = 100 + random_below(random, 200);

    fprintf(file, "%c%c%c%c", (int)size % 256, (int)size / 256, format, content);
    for (size_t i = 4; i < size; i++)
        fputc((int)random_below(random, 256), file);
}

static bool take_gpu_metrics(char *bytes, size_t size, struct random *random)
{
    struct ps_amd_metrics last;
    struct ps_sample reading;
    bool has_value = false;

    (void)random;
    ps_amd_metrics_init(&last);
    /* Twice, for the counters. It is moved over the 0 that follows it, which it may not read. */
    memmove(bytes + 1, bytes, size);
    for (int round = 0; round < 2; round++) {
        ps_sample_init(&reading, 0);
        ps_amd_metrics_read(&last, bytes + 1, size, reading.values);
    }
    for (int i = 0; i < PS_VALUE_COUNT; i++) {
        double value = reading.values[i];
        CHECK(isnan(value) || (i >= PS_FIRST_SENSOR && value >= 0 && isfinite(value)));
        has_value |= !isnan(value);
    }
    return has_value;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

int main(int argc, char **argv)
{
    static const struct target targets[] = {
        {"keys", 20000, write_chord, take_chord, "+", "+"},
        {"regions", 20000, write_region, take_region, ",", ","},
        {"config", 5000, write_config, take_config, "=[,", ",]\n"},
        {"vulkan-settings", 3000, write_vulkan_settings, take_vulkan_settings, "=.", "=\n"},
        {"requests", 1500, write_request, take_request, " ", " \n"},
        {"gpu-metrics", 20000, write_gpu_metrics, take_gpu_metrics, NULL, NULL},
    };

    CHECK(clearenv() == 0 && mkdtemp(folder) && chdir(folder) == 0);
    setenv("HOME", folder, true);
    setenv("XDG_STATE_HOME", folder, true);
    int status = fuzz(targets, COUNT(targets), argc, argv);
    if (track)
        end_layer();
    nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
    return status;
}
