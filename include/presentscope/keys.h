/* The hotkeys, and the names by which the settings give them. Names load libxkbcommon. */
#ifndef PRESENTSCOPE_KEYS_H
#define PRESENTSCOPE_KEYS_H

#include <presentscope/settings.h>

#include <stdint.h>

/* In the order of their settings. */
enum ps_hotkey {
    PS_HOTKEY_CAPTURE,
    PS_HOTKEY_SAVE,
    PS_HOTKEY_MARK,
    PS_HOTKEY_HUD,
    PS_HOTKEY_FPS,
    PS_HOTKEY_COUNT,
};

enum ps_modifier {
    PS_SHIFT,
    PS_CTRL,
    PS_ALT,
    PS_SUPER,
    PS_MODIFIER_COUNT,
};

struct ps_chord {
    uint32_t symbol;    /* a keysym in lower case, or 0 for a hotkey that is off */
    uint16_t modifiers; /* a bit for each */
    bool is_users;      /* and not a default */
};

static inline enum ps_setting_id ps_hotkey_setting(enum ps_hotkey hotkey)
{
    return PS_SETTING_KEY_CAPTURE + hotkey;
}

/* Takes text such as "Ctrl+Shift+F2", or "off". */
bool ps_is_chord(const char *text);

/* The setting's chord, or else the default. */
struct ps_chord ps_chord_of(const struct ps_settings *settings, enum ps_hotkey hotkey);

/* Whether the user turned hotkeys on, or named a key or rates for one. */
bool ps_hotkeys_were_asked_for(const struct ps_settings *settings);

/* Takes different rates with commas, such as "30, 60, off". */
bool ps_are_steps(const char *text);

/* The rate that follows the one in force among the steps, or else the first. A lone one toggles. */
void ps_next_step(const struct ps_settings *settings, char next[PS_STEPS_SIZE]);

#endif
