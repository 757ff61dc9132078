#include <presentscope/keys.h>

#include <linux/input-event-codes.h>
#include <string.h>

#define KEY(name)                                                                                  \
    {                                                                                              \
#name, KEY_##name                                                                          \
    }

/* A key is known by its place, so those that type something have the names of a US keyboard. */
// clang-format off
static const struct {
    char name[12];
    uint16_t code;
} keys[] = {
    KEY(F1), KEY(F2), KEY(F3), KEY(F4), KEY(F5), KEY(F6), KEY(F7), KEY(F8), KEY(F9), KEY(F10),
    KEY(F11), KEY(F12), KEY(F13), KEY(F14), KEY(F15), KEY(F16), KEY(F17), KEY(F18), KEY(F19),
    KEY(F20), KEY(F21), KEY(F22), KEY(F23), KEY(F24),
    KEY(INSERT), KEY(DELETE), KEY(HOME), KEY(END), KEY(PAGEUP), KEY(PAGEDOWN), KEY(PAUSE),
    KEY(SCROLLLOCK), {"PRINT", KEY_SYSRQ}, {"MENU", KEY_COMPOSE}, {"ESCAPE", KEY_ESC},
    KEY(UP), KEY(DOWN), KEY(LEFT), KEY(RIGHT), KEY(TAB), KEY(SPACE), KEY(ENTER), KEY(BACKSPACE),
    KEY(KP0), KEY(KP1), KEY(KP2), KEY(KP3), KEY(KP4), KEY(KP5), KEY(KP6), KEY(KP7), KEY(KP8),
    KEY(KP9), KEY(KPPLUS), KEY(KPMINUS), KEY(KPASTERISK), KEY(KPSLASH), KEY(KPDOT), KEY(KPENTER),
    KEY(0), KEY(1), KEY(2), KEY(3), KEY(4), KEY(5), KEY(6), KEY(7), KEY(8), KEY(9),
    KEY(A), KEY(B), KEY(C), KEY(D), KEY(E), KEY(F), KEY(G), KEY(H), KEY(I), KEY(J), KEY(K), KEY(L),
    KEY(M), KEY(N), KEY(O), KEY(P), KEY(Q), KEY(R), KEY(S), KEY(T), KEY(U), KEY(V), KEY(W), KEY(X),
    KEY(Y), KEY(Z), KEY(GRAVE), KEY(MINUS), KEY(EQUAL), KEY(COMMA), KEY(DOT), KEY(SLASH),
    {"OFF", 0},
};
// clang-format on

/* Spaces and underscores do not count. Neither does case, by rules that no locale changes. */
static bool spells(const char *text, const char *name)
{
    for (; *text && *text != '+'; text++) {
        int letter = *text >= 'a' && *text <= 'z' ? *text - 'a' + 'A' : *text;
        if (letter != ' ' && letter != '_' && letter != *name++)
            return false;
    }
    return !*name;
}

static bool parse(const char *text, struct ps_chord *chord)
{
    static const char *const modifiers[PS_MODIFIER_COUNT] = {"SHIFT", "CTRL", "ALT", "SUPER"};
    *chord = (struct ps_chord){0};
    for (const char *plus; (plus = strchr(text, '+')); text = plus + 1) {
        int modifier = 0;
        while (!spells(text, modifiers[modifier])) {
            if (++modifier == PS_MODIFIER_COUNT)
                return false;
        }
        chord->modifiers |= 1u << modifier;
    }
    for (size_t i = 0; i < sizeof(keys) / sizeof(*keys); i++) {
        if (spells(text, keys[i].name)) {
            chord->key = keys[i].code;
            return chord->key || !chord->modifiers;
        }
    }
    return false;
}

bool ps_is_chord(const char *text)
{
    return parse(text, &(struct ps_chord){0});
}

struct ps_chord ps_chord_of(const struct ps_settings *settings, enum ps_hotkey hotkey)
{
    static const uint16_t defaults[PS_HOTKEY_COUNT] = {KEY_F6, KEY_F7, KEY_F8, KEY_F10};
    struct ps_chord chord;
    if (!parse(ps_text(settings, ps_hotkey_setting(hotkey)), &chord))
        chord = (struct ps_chord){defaults[hotkey], 1u << PS_SHIFT};
    return chord;
}

bool ps_hotkeys_were_asked_for(const struct ps_settings *settings)
{
    if (settings->is_given[PS_SETTING_HOTKEYS])
        return ps_choice(settings, PS_SETTING_HOTKEYS);
    for (int i = 0; i < PS_HOTKEY_COUNT; i++) {
        if (settings->is_given[ps_hotkey_setting(i)] && ps_chord_of(settings, i).key)
            return true;
    }
    return false;
}
