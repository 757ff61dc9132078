#include <presentscope/config.h>
#include <presentscope/settings.h>

#include "hud_rows.h"

#include <presentscope/keys.h>
#include <presentscope/region.h>

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_KEEP_SECONDS 30

#define CHOICES(...)                                                                               \
    .type = PS_TYPE_CHOICE, .choices = (const char *const[])                                       \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }

#define KEPT_IN(member)                                                                            \
    .text_offset = offsetof(struct ps_settings, member),                                           \
    .text_size = sizeof(((struct ps_settings *)NULL)->member)

#define CHORD(hotkey)                                                                              \
    "a key such as F2 or Ctrl+Shift+Home, or off", .type = PS_TYPE_TEXT, KEPT_IN(keys[hotkey]),    \
                                                   .accepts = ps_is_chord

static bool is_region(const char *text)
{
    return ps_region_parse(&(struct ps_region){0}, text);
}

// clang-format off
const struct ps_setting ps_setting_table[PS_SETTING_COUNT] = {
    [PS_SETTING_DIR] = {
        "PRESENTSCOPE_DIR", "dir", "Log directory",
        "Directory for logs, created if missing (default: $XDG_STATE_HOME/presentscope)",
        "a directory's path, in which each $VARIABLE is set", .type = PS_TYPE_PATH, KEPT_IN(dir)},
    [PS_SETTING_LABEL] = {
        "PRESENTSCOPE_LABEL", "label", "Label",
        "A name for this run, used in its file name, tables and charts",
        "text of at most 120 bytes", .type = PS_TYPE_TEXT, KEPT_IN(label)},
    [PS_SETTING_SOURCE] = {
        "PRESENTSCOPE_SOURCE", "source", "Source",
        "Where display times come from",
        "auto, present_timing, wayland, x11, display_timing, present_wait or none",
        CHOICES("auto", "present_timing", "wayland", "x11", "display_timing", "present_wait",
                "none")},
    [PS_SETTING_DELAY] = {
        "PRESENTSCOPE_DELAY", "delay", "Capture delay",
        "Seconds from the first present to the start of capture",
        "seconds, from 0 to 1000000", .type = PS_TYPE_DECIMAL, .maximum = 1e6},
    [PS_SETTING_DURATION] = {
        "PRESENTSCOPE_DURATION", "duration", "Capture duration",
        "Seconds to capture; 0 captures until exit",
        "seconds, from 0 to 1000000", .type = PS_TYPE_DECIMAL, .maximum = 1e6},
    [PS_SETTING_CAPTURE] = {
        "PRESENTSCOPE_CAPTURE", "capture", "Capture",
        "When to log; with manual, nothing is written until a start or a save",
        "always or manual", CHOICES("always", "manual")},
    [PS_SETTING_KEEP] = {
        "PRESENTSCOPE_KEEP", "keep", "Seconds kept",
        "Seconds of past frames held in memory for a save (default: 30 with manual capture)",
        "seconds, from 0 to 600", .type = PS_TYPE_DECIMAL, .maximum = 600},
    [PS_SETTING_SAVE_OVER] = {
        "PRESENTSCOPE_SAVE_OVER", "save_over", "Save around long frames",
        "Save the frames in memory around each frame longer than this many milliseconds",
        "milliseconds, from 1 to 1000000, or 0 for off",
        .type = PS_TYPE_DECIMAL, .minimum = 1, .maximum = 1e6},
    [PS_SETTING_MAX_LOG] = {
        "PRESENTSCOPE_MAX_LOG", "max_log", "Largest log",
        "MiB after which a log ends",
        "MiB, from 0.01 to 1000000, or 0 for no limit",
        .type = PS_TYPE_DECIMAL, .minimum = 0.01, .maximum = 1e6},
    [PS_SETTING_GPU] = {
        "PRESENTSCOPE_GPU", "gpu", "GPU time",
        "Time each frame's GPU work with timestamp queries",
        "0 or 1", .type = PS_TYPE_SWITCH},
    [PS_SETTING_STALLS] = {
        "PRESENTSCOPE_STALLS", "stalls", "Stalls",
        "Time the app's waits and its pipeline and shader creation",
        "0 or 1", .type = PS_TYPE_SWITCH, .preset = 1},
    [PS_SETTING_SYSTEM] = {
        "PRESENTSCOPE_SYSTEM", "system", "Kernel's view",
        "Record the kernel's view of the app's threads, to tell the causes of hitches",
        "0 or 1", .type = PS_TYPE_SWITCH, .preset = 1},
    [PS_SETTING_STACKS] = {
        "PRESENTSCOPE_STACKS", "stacks", "Stacks",
        "Sample the threads' stacks, to name the function behind a hitch",
        "0 or 1", .type = PS_TYPE_SWITCH},
    [PS_SETTING_SENSORS] = {
        "PRESENTSCOPE_SENSORS", "sensors", "Sensors",
        "Record load, clocks, temperature, power and memory",
        "0 or 1", .type = PS_TYPE_SWITCH},
    [PS_SETTING_SLOW_SENSORS] = {
        "PRESENTSCOPE_SLOW_SENSORS", "slow_sensors", "Slow sensors",
        "Also read the sensors that can make a game stutter, such as NVIDIA's power and clocks",
        "0 or 1", .type = PS_TYPE_SWITCH},
    [PS_SETTING_INPUT] = {
        "PRESENTSCOPE_INPUT", "input", "Input latency",
        "Time input events and tie them to frames; never records which key or where",
        "0 or 1", .type = PS_TYPE_SWITCH},
    [PS_SETTING_WATCH] = {
        "PRESENTSCOPE_WATCH", "watch", "Watched region",
        "Find the first frame in which this region (center, or X,Y,W,H) answers an input",
        "center, off, or X,Y,W,H in pixels with W and H from 1 to 512",
        .type = PS_TYPE_TEXT, KEPT_IN(watch), .accepts = is_region, .takes_off = true},
    [PS_SETTING_STIMULUS] = {
        "PRESENTSCOPE_STIMULUS", "stimulus", "Stimulus",
        "What the watched region answers; a flick is the mouse's first motion after a rest",
        "press or flick", CHOICES("press", "flick")},
    [PS_SETTING_FPS] = {
        "PRESENTSCOPE_FPS", "fps", "Frame rate",
        "Pace frames to this rate, such as 30 or 59.94; auto stays just under a variable refresh",
        "a rate from 1 to 10000, auto, or 0 for off",
        .type = PS_TYPE_DECIMAL, .minimum = 1, .maximum = 10000, .takes_auto = true,
        .is_live = true},
    [PS_SETTING_FPS_STEPS] = {
        "PRESENTSCOPE_FPS_STEPS", "fps_steps", "Frame rates for the key",
        "The rates that a hotkey steps through, such as 30,60,off",
        "different rates with commas, such as 30,60,off, in at most 63 bytes",
        .type = PS_TYPE_TEXT, KEPT_IN(fps_steps), .accepts = ps_are_steps},
    [PS_SETTING_UNFOCUSED_FPS] = {
        "PRESENTSCOPE_UNFOCUSED_FPS", "unfocused_fps", "Frame rate while unfocused",
        "Pace frames to this rate while another program has the keyboard",
        "a rate from 1 to 10000, or 0 for off",
        .type = PS_TYPE_DECIMAL, .minimum = 1, .maximum = 10000},
    [PS_SETTING_PACING] = {
        "PRESENTSCOPE_PACING", "pacing", "Pacing method",
        "How the frame rate is held",
        "auto, absolute, relative, sleep or late_sleep",
        CHOICES("auto", "absolute", "relative", "sleep", "late_sleep"), .is_live = true},
    [PS_SETTING_MAX_QUEUED] = {
        "PRESENTSCOPE_MAX_QUEUED", "max_queued", "Most presents in flight",
        "Most presents in flight; 1 starts a frame when the previous one is shown",
        "a whole number from 1 to 16, or 0 for off",
        .type = PS_TYPE_INTEGER, .minimum = 1, .maximum = PS_MAX_QUEUED_LIMIT, .is_live = true},
    [PS_SETTING_LOW_LATENCY] = {
        "PRESENTSCOPE_LOW_LATENCY", "low_latency", "Low latency",
        "Start each frame as late as is safe, so that none waits in a queue",
        "0 or 1", .type = PS_TYPE_SWITCH, .is_live = true},
    [PS_SETTING_PRESENT_MODE] = {
        "PRESENTSCOPE_PRESENT_MODE", "present_mode", "Present mode",
        "Use this present mode where the surface offers it",
        "app, immediate, mailbox, fifo or fifo_relaxed",
        CHOICES("app", "immediate", "mailbox", "fifo", "fifo_relaxed")},
    [PS_SETTING_CONTROL] = {
        "PRESENTSCOPE_CONTROL", "control", "Control socket",
        "Let 'presentscope ctl' reach the app",
        "0 or 1", .type = PS_TYPE_SWITCH, .preset = 1, .is_incidental = true},
    [PS_SETTING_HUD] = {
        "PRESENTSCOPE_HUD", "hud", "HUD",
        "Draw live figures over the app's picture",
        "off, compact or full", CHOICES("off", "compact", "full"), .is_live = true},
    [PS_SETTING_HUD_POSITION] = {
        "PRESENTSCOPE_HUD_POSITION", "hud_position", "HUD position",
        "Where the HUD stands",
        "top-left, top-right, bottom-left, bottom-right, top or bottom",
        CHOICES("top-left", "top-right", "bottom-left", "bottom-right", "top", "bottom"),
        .is_incidental = true, .is_live = true},
    [PS_SETTING_HUD_SCALE] = {
        "PRESENTSCOPE_HUD_SCALE", "hud_scale", "HUD scale",
        "A factor on the HUD's size, which follows that of the picture",
        "a factor from 0.5 to 3",
        .type = PS_TYPE_DECIMAL, .minimum = 0.5, .maximum = 3, .preset = 1, .is_incidental = true,
        .is_live = true},
    [PS_SETTING_HUD_ROWS] = {
        "PRESENTSCOPE_HUD_ROWS", "hud_rows", "HUD rows",
        "The HUD's rows in order, such as displayed_fps,low_1_fps,graph,gpu_percent,gpu_celsius",
        "names of rows with commas, in at most 511 bytes, or off",
        .type = PS_TYPE_TEXT, KEPT_IN(hud_rows), .takes_off = true, .is_incidental = true,
        .is_live = true},
    [PS_SETTING_HOTKEYS] = {
        "PRESENTSCOPE_HOTKEYS", "hotkeys", "Hotkeys",
        "Listen for the hotkeys (default: on with manual capture, a HUD or a key of your own)",
        "0 or 1", .type = PS_TYPE_SWITCH, .is_incidental = true},
    [PS_SETTING_KEY_CAPTURE] = {
        "PRESENTSCOPE_KEY_CAPTURE", "key_capture", "Capture key",
        "The hotkey that starts and stops a capture (default: Shift+F6)", CHORD(PS_HOTKEY_CAPTURE)},
    [PS_SETTING_KEY_SAVE] = {
        "PRESENTSCOPE_KEY_SAVE", "key_save", "Save key",
        "The hotkey that saves the frames in memory (default: Shift+F7)", CHORD(PS_HOTKEY_SAVE)},
    [PS_SETTING_KEY_MARK] = {
        "PRESENTSCOPE_KEY_MARK", "key_mark", "Mark key",
        "The hotkey that marks a moment (default: Shift+F8)", CHORD(PS_HOTKEY_MARK)},
    [PS_SETTING_KEY_HUD] = {
        "PRESENTSCOPE_KEY_HUD", "key_hud", "HUD key",
        "The hotkey that steps through the HUD's sizes (default: Shift+F10)", CHORD(PS_HOTKEY_HUD)},
    [PS_SETTING_KEY_FPS] = {
        "PRESENTSCOPE_KEY_FPS", "key_fps", "Frame rate key",
        "The hotkey that steps through the listed rates (default: Shift+F1)", CHORD(PS_HOTKEY_FPS)},
    [PS_SETTING_LOG] = {
        "PRESENTSCOPE_LOG", "log", "Messages",
        "How much the layer says on stderr",
        "quiet, warn, info or debug",
        CHOICES("quiet", "warn", "info", "debug"), .preset = PS_WARN, .is_incidental = true},
};
// clang-format on

/* tolower() would follow the app's locale. */
static int fold(char letter)
{
    return letter == '-' ? '_' : letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool ps_names_match(const char *name, const char *text, size_t length)
{
    size_t same = 0;
    while (same < length && name[same] && fold(name[same]) == fold(text[same]))
        same++;
    return same == length && !name[same];
}

static bool are_alike(const char *a, const char *b)
{
    return ps_names_match(a, b, strlen(b));
}

int ps_setting_named(const char *name)
{
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        if (are_alike(name, ps_setting_table[id].key) ||
            are_alike(name, ps_setting_table[id].variable))
            return id;
    }
    return -1;
}

static int find_word(const char *const *words, const char *text)
{
    for (int i = 0; words[i]; i++) {
        if (strcasecmp(words[i], text) == 0)
            return i;
    }
    return -1;
}

/* 0, 1, or -1 for a word that is neither. */
static int parse_switch(const char *text)
{
    static const char *const off_on[] = {"0", "1", "off", "on", "false", "true", "no", "yes", NULL};
    return find_word(off_on, text) % 2;
}

/* Returns a negative number when `text` is not allowed. */
static double parse_value(const struct ps_setting *setting, const char *text)
{
    if (setting->type == PS_TYPE_CHOICE)
        return find_word(setting->choices, text);
    if (setting->type == PS_TYPE_SWITCH)
        return parse_switch(text);
    if (strcasecmp(text, "off") == 0)
        return 0;
    if (setting->takes_auto && strcasecmp(text, "auto") == 0)
        return PS_AUTO;
    if (text[strspn(text, setting->type == PS_TYPE_INTEGER ? "0123456789" : "0123456789.")])
        return -1;

    char *end;
    double number = strtod(text, &end);
    bool in_range = number == 0 || (number >= setting->minimum && number <= setting->maximum);
    return in_range && !*end ? number : -1;
}

/* Returns the length of the $NAME or ${NAME} that `text` begins with, or 0. */
static size_t variable_at(const char *text, char name[NAME_MAX])
{
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789";
    if (text[0] != '$')
        return 0;
    size_t braces = text[1] == '{', length = strspn(text + 1 + braces, letters);
    if (!length || length >= NAME_MAX || (braces && text[2 + length] != '}'))
        return 0;
    snprintf(name, NAME_MAX, "%.*s", (int)length, text + 1 + braces);
    return 1 + length + 2 * braces;
}

/* A launcher or a file passes ~/logs and $HOME/logs on as they were typed, with no shell. */
static bool expand(char path[PATH_MAX], const char *text)
{
    size_t used = 0;
    for (const char *at = text; *at;) {
        char name[NAME_MAX] = "HOME";
        bool is_tilde = at == text && at[0] == '~' && strchr("/", at[1]);
        size_t taken = is_tilde ? 1 : variable_at(at, name);
        const char *value = taken ? getenv(name) : NULL;
        bool is_set = value && value[0];
        size_t length = is_set ? strlen(value) : taken ? strcspn(at, "/") : 1;
        if (used + length >= PATH_MAX)
            return false;
        memcpy(path + used, is_set ? value : at, length);
        path[used += length] = '\0';
        /* A directory that really has such a name stays usable. */
        if (taken && !is_set && access(path, F_OK) != 0)
            return false;
        at += is_set ? taken : length;
    }
    return true;
}

static bool keep_text(struct ps_settings *settings, const struct ps_setting *setting,
                      const char *text)
{
    char path[PATH_MAX] = "";
    if (setting->takes_off && parse_switch(text) == 0)
        text = "";
    if (setting->type == PS_TYPE_PATH && !expand(path, text))
        return false;
    text = setting->type == PS_TYPE_PATH ? path : text;
    if (strlen(text) >= setting->text_size ||
        (setting->accepts && text[0] && !setting->accepts(text)))
        return false;
    memcpy((char *)settings + setting->text_offset, text, strlen(text) + 1);
    return true;
}

void ps_settings_init(struct ps_settings *settings)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");

    memset(settings, 0, sizeof(*settings));
    if (state && state[0] == '/')
        snprintf(settings->dir, sizeof(settings->dir), "%s/presentscope", state);
    else if (home && home[0])
        snprintf(settings->dir, sizeof(settings->dir), "%s/.local/state/presentscope", home);
    for (int id = 0; id < PS_SETTING_COUNT; id++)
        settings->value[id] = ps_setting_table[id].preset;
}

bool ps_settings_parse(struct ps_settings *settings, enum ps_setting_id id, const char *text)
{
    static const char spaces[] = " \t\r\n";
    char trimmed[sizeof(settings->dir)];

    text += strspn(text, spaces);
    size_t length = strlen(text);
    while (length && strchr(spaces, text[length - 1]))
        length--;
    if (length == 0 || length >= sizeof(trimmed))
        return length == 0;
    memcpy(trimmed, text, length);
    trimmed[length] = '\0';

    if (ps_setting_table[id].text_size) {
        bool is_kept = keep_text(settings, &ps_setting_table[id], trimmed);
        settings->is_given[id] |= is_kept;
        return is_kept;
    }

    /* The app's locale may have another decimal point, or other rules for case. */
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t app_locale = uselocale(c_locale);
    double value = parse_value(&ps_setting_table[id], trimmed);
    uselocale(app_locale);
    if (c_locale)
        freelocale(c_locale);

    if (value >= 0)
        settings->value[id] = value;
    settings->is_given[id] |= value >= 0;
    return value >= 0;
}

static void measure_for_rows(struct ps_settings *settings)
{
    struct ps_row_choice rows = ps_choose_rows(settings->hud_rows, NULL);
    bool refuses_sensors =
        settings->is_given[PS_SETTING_SENSORS] && !ps_choice(settings, PS_SETTING_SENSORS);

    for (int i = 0; i < rows.count; i++) {
        enum ps_setting_id needed = ps_row_needs(rows.ids[i]);
        if (needed != PS_SETTING_COUNT && !settings->is_given[needed] &&
            !(needed == PS_SETTING_SLOW_SENSORS && refuses_sensors))
            settings->value[needed] = 1;
        if (needed == PS_SETTING_SLOW_SENSORS && !refuses_sensors)
            settings->value[PS_SETTING_SENSORS] = 1;
    }
}

void ps_settings_imply(struct ps_settings *settings)
{
    bool is_manual = ps_choice(settings, PS_SETTING_CAPTURE) == PS_CAPTURE_MANUAL;
    if (!settings->is_given[PS_SETTING_KEEP])
        settings->value[PS_SETTING_KEEP] =
            is_manual || settings->value[PS_SETTING_SAVE_OVER] > 0 ? DEFAULT_KEEP_SECONDS : 0;
    if (settings->watch[0])
        settings->value[PS_SETTING_INPUT] = 1;
    if (ps_choice(settings, PS_SETTING_LOW_LATENCY) && !settings->is_given[PS_SETTING_GPU])
        settings->value[PS_SETTING_GPU] = 1;
    if (!settings->is_given[PS_SETTING_HOTKEYS])
        settings->value[PS_SETTING_HOTKEYS] =
            is_manual || ps_choice(settings, PS_SETTING_HUD) || ps_hotkeys_were_asked_for(settings);
    if (!settings->is_given[PS_SETTING_SENSORS])
        settings->value[PS_SETTING_SENSORS] = settings->value[PS_SETTING_SLOW_SENSORS];
    if (ps_choice(settings, PS_SETTING_HUD) || ps_choice(settings, PS_SETTING_HOTKEYS))
        measure_for_rows(settings);
}

void ps_settings_apply_environment(struct ps_settings *settings, ps_rejection *reject)
{
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        const char *text = getenv(ps_setting_table[id].variable);
        if (text && !ps_settings_parse(settings, id, text) && reject)
            reject(&ps_setting_table[id], text);
    }
    ps_settings_imply(settings);
}

void ps_settings_from_environment(struct ps_settings *settings, ps_rejection *reject)
{
    ps_settings_init(settings);
    ps_config_apply(settings, &(struct ps_config_query){0});
    ps_settings_apply_environment(settings, reject);
}
