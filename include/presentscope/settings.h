/*
 * The one table of settings. It drives the layer's parsing, the flags and help of
 * `presentscope run`, and the manifest. The table is constant; a struct ps_settings is a plain
 * value that belongs to its caller.
 */
#ifndef PRESENTSCOPE_SETTINGS_H
#define PRESENTSCOPE_SETTINGS_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

enum ps_setting_id {
    PS_SETTING_DIR,
    PS_SETTING_LABEL,
    PS_SETTING_SOURCE,
    PS_SETTING_DELAY,
    PS_SETTING_DURATION,
    PS_SETTING_CAPTURE,
    PS_SETTING_KEEP,
    PS_SETTING_SAVE_OVER,
    PS_SETTING_MAX_LOG,
    PS_SETTING_GPU,
    PS_SETTING_STALLS,
    PS_SETTING_SYSTEM,
    PS_SETTING_STACKS,
    PS_SETTING_SENSORS,
    PS_SETTING_SLOW_SENSORS,
    PS_SETTING_INPUT,
    PS_SETTING_WATCH,
    PS_SETTING_STIMULUS,
    PS_SETTING_FPS,
    PS_SETTING_FPS_STEPS,
    PS_SETTING_UNFOCUSED_FPS,
    PS_SETTING_PACING,
    PS_SETTING_MAX_QUEUED,
    PS_SETTING_LOW_LATENCY,
    PS_SETTING_PRESENT_MODE,
    PS_SETTING_CONTROL,
    PS_SETTING_HUD,
    PS_SETTING_HUD_POSITION,
    PS_SETTING_HUD_SCALE,
    PS_SETTING_HUD_ROWS,
    PS_SETTING_HOTKEYS,
    PS_SETTING_KEY_CAPTURE,
    PS_SETTING_KEY_SAVE,
    PS_SETTING_KEY_MARK,
    PS_SETTING_KEY_HUD,
    PS_SETTING_KEY_FPS,
    PS_SETTING_LOG,
    PS_SETTING_COUNT,
};

/* The values of the choice settings, in the order of their `choices`. */
enum ps_source_kind {
    PS_SOURCE_AUTO,
    PS_SOURCE_PRESENT_TIMING,
    PS_SOURCE_WAYLAND,
    PS_SOURCE_X11,
    PS_SOURCE_DISPLAY_TIMING,
    PS_SOURCE_PRESENT_WAIT,
    PS_SOURCE_NONE,
};

enum ps_pacing_preference {
    PS_PACING_AUTO,
    PS_PACING_ABSOLUTE,
    PS_PACING_RELATIVE,
    PS_PACING_SLEEP,
    PS_PACING_LATE_SLEEP,
};

enum ps_mode_override {
    PS_OVERRIDE_APP,
    PS_OVERRIDE_IMMEDIATE,
    PS_OVERRIDE_MAILBOX,
    PS_OVERRIDE_FIFO,
    PS_OVERRIDE_FIFO_RELAXED,
};

enum ps_capture_mode {
    PS_CAPTURE_ALWAYS,
    PS_CAPTURE_MANUAL,
};

enum ps_stimulus {
    PS_STIMULUS_PRESS,
    PS_STIMULUS_FLICK,
};

enum ps_hud_size {
    PS_HUD_OFF,
    PS_HUD_COMPACT,
    PS_HUD_FULL,
};

enum ps_hud_position {
    PS_HUD_TOP_LEFT,
    PS_HUD_TOP_RIGHT,
    PS_HUD_BOTTOM_LEFT,
    PS_HUD_BOTTOM_RIGHT,
    PS_HUD_TOP,
    PS_HUD_BOTTOM,
};

enum ps_verbosity {
    PS_QUIET,
    PS_WARN,
    PS_INFO,
    PS_DEBUG,
};

#define PS_MAX_QUEUED_LIMIT 16
#define PS_STEPS_SIZE 64

/* The value of a number that is `auto`. It lies below the setting's minimum. */
#define PS_AUTO 0.5

enum ps_setting_type {
    PS_TYPE_PATH,
    PS_TYPE_TEXT,
    PS_TYPE_SWITCH,
    PS_TYPE_CHOICE,
    PS_TYPE_INTEGER,
    PS_TYPE_DECIMAL,
};

struct ps_setting {
    const char *variable; /* PRESENTSCOPE_MAX_QUEUED */
    const char *key;      /* max_queued: in the log and the manifest, and as --max-queued */
    const char *label;
    const char *help;
    const char *allowed; /* in words, for errors and help */
    enum ps_setting_type type;
    const char *const *choices; /* ends with NULL */
    double minimum, maximum;    /* 0, meaning off, is always allowed */
    double preset;
    size_t text_offset, text_size; /* where a path or text is kept in struct ps_settings */
    bool (*accepts)(const char *); /* for a text that has a form */
    bool takes_off;                /* a text that off, 0, no and false empty */
    bool takes_auto;               /* a number that may be `auto` */
    bool is_incidental;            /* it does not tell one run from another */
    bool is_live;                  /* it can change while the app runs */
};

extern const struct ps_setting ps_setting_table[PS_SETTING_COUNT];

struct ps_settings {
    double value[PS_SETTING_COUNT]; /* a number, 0 or 1, or an index into `choices` */
    bool is_given[PS_SETTING_COUNT];
    bool is_unfocused; /* no setting, but the layer's snapshots carry it, for the cap */
    char label[121];
    char watch[48];
    char hud_rows[512];
    char keys[5][48];
    char fps_steps[PS_STEPS_SIZE];
    char dir[PATH_MAX]; /* empty when neither the setting nor a home folder exists */
};

static inline int ps_choice(const struct ps_settings *settings, enum ps_setting_id id)
{
    return (int)settings->value[id];
}

static inline bool ps_is_auto(const struct ps_settings *settings, enum ps_setting_id id)
{
    return ps_setting_table[id].takes_auto && settings->value[id] == PS_AUTO;
}

/* The rate to hold just now, PS_AUTO or 0. Losing the focus never raises it. */
static inline double ps_rate_in_force(const struct ps_settings *settings)
{
    double rate = settings->value[PS_SETTING_FPS];
    return settings->is_unfocused && (rate < 1 || rate > settings->value[PS_SETTING_UNFOCUSED_FPS])
               ? settings->value[PS_SETTING_UNFOCUSED_FPS]
               : rate;
}

/* The value of a path or text setting. */
static inline const char *ps_text(const struct ps_settings *settings, enum ps_setting_id id)
{
    return (const char *)settings + ps_setting_table[id].text_offset;
}

/* Whether so many bytes of `text` spell the name, in any case, and with - and _ alike. */
bool ps_names_match(const char *name, const char *text, size_t length);

/* The setting with this key, flag or variable (max_queued, max-queued...) in any case, or -1. */
int ps_setting_named(const char *name);

void ps_settings_init(struct ps_settings *settings);

/* Returns false, changing nothing, when `text` is not allowed. Blank text changes nothing. */
bool ps_settings_parse(struct ps_settings *settings, enum ps_setting_id id, const char *text);

/* Gives their defaults to the settings that were not given and that depend on others. */
void ps_settings_imply(struct ps_settings *settings);

typedef void ps_rejection(const struct ps_setting *setting, const char *text);

/* The last step, after the files. It calls `reject`, if given, for each bad value. */
void ps_settings_apply_environment(struct ps_settings *settings, ps_rejection *reject);

/* All the steps, for a program that has no section of its own in the config file. */
void ps_settings_from_environment(struct ps_settings *settings, ps_rejection *reject);

#endif
