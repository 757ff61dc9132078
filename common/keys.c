#include <presentscope/keys.h>

#include <presentscope/xkb.h>

#include "text_file.h"

#include <stdio.h>
#include <string.h>

#define TEXT_SIZE sizeof(((struct ps_settings *)NULL)->keys[0])

/* The names in our manual that are not those of a keysym. */
static const struct {
    char name[12];
    uint32_t symbol;
} aliases[] = {
    {"PAGEUP", XKB_KEY_Page_Up},
    {"PAGEDOWN", XKB_KEY_Page_Down},
    {"SCROLLLOCK", XKB_KEY_Scroll_Lock},
    {"ENTER", XKB_KEY_Return},
    {"DOT", XKB_KEY_period},
    {"KPPLUS", XKB_KEY_KP_Add},
    {"KPMINUS", XKB_KEY_KP_Subtract},
    {"KPASTERISK", XKB_KEY_KP_Multiply},
    {"KPSLASH", XKB_KEY_KP_Divide},
    {"KPDOT", XKB_KEY_KP_Delete},
    {"KPENTER", XKB_KEY_KP_Enter},
};

/* Spaces and underscores do not count. Neither does case, by rules that no locale changes. */
static void squeeze(char word[TEXT_SIZE], const char *text, size_t length)
{
    size_t used = 0;
    for (size_t i = 0; i < length && used < TEXT_SIZE - 1; i++) {
        if (text[i] != ' ' && text[i] != '_')
            word[used++] = (char)(text[i] >= 'a' && text[i] <= 'z' ? text[i] - 'a' + 'A' : text[i]);
    }
    word[used] = '\0';
}

static bool spells(const char *text, size_t length, const char *name)
{
    char word[TEXT_SIZE];
    squeeze(word, text, length);
    return strcmp(word, name) == 0;
}

/* A character of Latin-1 is its own keysym. */
static uint32_t character_of(const unsigned char *text)
{
    if (text[0] > ' ' && text[0] <= '~' && !text[1])
        return text[0];
    bool is_pair = (text[0] & 0xfe) == 0xc2 && (text[1] & 0xc0) == 0x80 && !text[2];
    return is_pair ? (text[0] & 3u) << 6 | (text[1] & 0x3f) : XKB_KEY_NoSymbol;
}

static uint32_t symbol_of(const struct ps_xkb *xkb, char *name)
{
    char word[TEXT_SIZE];
    squeeze(word, name, strlen(name));
    for (size_t i = 0; i < sizeof(aliases) / sizeof(*aliases); i++) {
        if (strcmp(word, aliases[i].name) == 0)
            return aliases[i].symbol;
    }
    if (strncmp(word, "KP", 2) == 0 && word[2] >= '0' && word[2] <= '9' && !word[3])
        return XKB_KEY_KP_0 + (uint32_t)(word[2] - '0');

    for (char *space = name; (space = strchr(space, ' '));)
        *space = '_';
    uint32_t symbol = character_of((unsigned char *)name);
    symbol = symbol ? symbol : xkb->keysym_from_name(name, XKB_KEYSYM_CASE_INSENSITIVE);
    return symbol ? symbol : xkb->keysym_from_name(word, XKB_KEYSYM_CASE_INSENSITIVE);
}

static bool is_off(const char *text)
{
    return spells(text, strlen(text), "OFF");
}

static bool parse(const char *text, struct ps_chord *chord)
{
    static const char *const modifiers[PS_MODIFIER_COUNT] = {"SHIFT", "CTRL", "ALT", "SUPER"};
    *chord = (struct ps_chord){0};
    if (is_off(text))
        return true;
    /* A plus at the very end is the key. */
    for (const char *plus; (plus = strchr(text, '+')) && plus[1]; text = plus + 1) {
        int modifier = 0;
        while (!spells(text, (size_t)(plus - text), modifiers[modifier])) {
            if (++modifier == PS_MODIFIER_COUNT)
                return false;
        }
        chord->modifiers |= 1u << modifier;
    }
    char name[TEXT_SIZE];
    if (snprintf(name, sizeof(name), "%s", text) >= (int)sizeof(name))
        return false;

    /* Without the library no name can be judged, and the layer says that no hotkey works. */
    const struct ps_xkb *xkb = ps_xkb();
    chord->symbol = xkb ? xkb->keysym_to_lower(symbol_of(xkb, ps_trim(name))) : XKB_KEY_VoidSymbol;
    return chord->symbol != XKB_KEY_NoSymbol;
}

bool ps_is_chord(const char *text)
{
    return parse(text, &(struct ps_chord){0});
}

struct ps_chord ps_chord_of(const struct ps_settings *settings, enum ps_hotkey hotkey)
{
    static const uint32_t defaults[PS_HOTKEY_COUNT] = {XKB_KEY_F6, XKB_KEY_F7, XKB_KEY_F8,
                                                       XKB_KEY_F10, XKB_KEY_F1};
    const char *text = ps_text(settings, ps_hotkey_setting(hotkey));
    struct ps_chord chord = {0};
    if (text[0] && parse(text, &chord))
        chord.is_users = true;
    else if (hotkey != PS_HOTKEY_FPS || settings->fps_steps[0])
        chord = (struct ps_chord){defaults[hotkey], 1u << PS_SHIFT, .is_users = false};
    return chord;
}

bool ps_hotkeys_were_asked_for(const struct ps_settings *settings)
{
    if (settings->is_given[PS_SETTING_HOTKEYS])
        return ps_choice(settings, PS_SETTING_HOTKEYS);
    for (int i = 0; i < PS_HOTKEY_COUNT; i++) {
        const char *text = ps_text(settings, ps_hotkey_setting(i));
        if (text[0] && !is_off(text))
            return true;
    }
    return settings->fps_steps[0];
}

/* Moves `list` past its first item. Returns that item's rate, or -1. */
static double take_step(const char **list, char item[PS_STEPS_SIZE])
{
    struct ps_settings trial = {0};
    int length = (int)strcspn(*list, ",");
    snprintf(item, PS_STEPS_SIZE, "%.*s", length, *list);
    *list += length + ((*list)[length] == ',');
    ps_settings_parse(&trial, PS_SETTING_FPS, item);
    return trial.is_given[PS_SETTING_FPS] ? trial.value[PS_SETTING_FPS] : -1;
}

/* Returns what follows the rate in the list, or NULL if it is not there. */
static const char *steps_after(const char *list, double rate)
{
    char item[PS_STEPS_SIZE];
    while (*list) {
        if (take_step(&list, item) == rate)
            return list;
    }
    return NULL;
}

bool ps_are_steps(const char *text)
{
    char item[PS_STEPS_SIZE];
    while (*text) {
        double rate = take_step(&text, item);
        if (rate < 0 || steps_after(text, rate))
            return false;
    }
    return true;
}

void ps_next_step(const struct ps_settings *settings, char next[PS_STEPS_SIZE])
{
    double rate = settings->value[PS_SETTING_FPS];
    const char *rest = steps_after(settings->fps_steps, rate);
    rest = rest && *rest ? rest : settings->fps_steps;
    if (take_step(&rest, next) == rate)
        snprintf(next, PS_STEPS_SIZE, "off");
}
