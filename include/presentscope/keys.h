/* The hotkeys, and the names by which the settings give them. Plain functions. */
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
    uint16_t key;       /* the kernel's code, or 0 for a hotkey that is off */
    uint16_t modifiers; /* a bit for each */
};

static inline enum ps_setting_id ps_hotkey_setting(enum ps_hotkey hotkey)
{
    return PS_SETTING_KEY_CAPTURE + hotkey;
}

/* Takes text such as "Ctrl+Shift+F2", or "off". */
bool ps_is_chord(const char *text);

/* The setting's chord, or else the default. */
struct ps_chord ps_chord_of(const struct ps_settings *settings, enum ps_hotkey hotkey);

/* Whether the user turned hotkeys on or named a key. */
bool ps_hotkeys_were_asked_for(const struct ps_settings *settings);

#endif
