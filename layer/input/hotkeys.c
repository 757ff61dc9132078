#include "input/hotkeys.h"

#include "base/say.h"
#include "runtime/actions.h"

#include <linux/input-event-codes.h>

static const uint16_t modifier_keys[PS_MODIFIER_COUNT][2] = {
    [PS_SHIFT] = {KEY_LEFTSHIFT, KEY_RIGHTSHIFT},
    [PS_CTRL] = {KEY_LEFTCTRL, KEY_RIGHTCTRL},
    [PS_ALT] = {KEY_LEFTALT, KEY_RIGHTALT},
    [PS_SUPER] = {KEY_LEFTMETA, KEY_RIGHTMETA},
};

struct ps_hotkeys ps_hotkeys_of(const struct ps_settings *settings)
{
    struct ps_hotkeys hotkeys = {0};
    for (int i = 0; ps_choice(settings, PS_SETTING_HOTKEYS) && i < PS_HOTKEY_COUNT; i++) {
        hotkeys.chords[i] = ps_chord_of(settings, i);
        for (int other = 0; hotkeys.chords[i].key && other < i; other++) {
            if (hotkeys.chords[other].key == hotkeys.chords[i].key &&
                hotkeys.chords[other].modifiers == hotkeys.chords[i].modifiers)
                PS_WARN_ONCE("%s does nothing, because %s is the same key",
                             ps_setting_table[ps_hotkey_setting(i)].variable,
                             ps_setting_table[ps_hotkey_setting(other)].variable);
        }
    }
    return hotkeys;
}

static unsigned with_bit(unsigned bits, int position, bool is_set)
{
    return is_set ? bits | 1u << position : bits & ~(1u << position);
}

enum ps_hotkey ps_hotkeys_feed(struct ps_hotkeys *hotkeys, uint32_t code, bool is_down)
{
    unsigned modifiers = 0;
    for (int i = 0; i < 2 * PS_MODIFIER_COUNT; i++) {
        if (code == modifier_keys[i / 2][i % 2])
            hotkeys->held_modifiers = with_bit(hotkeys->held_modifiers, i, is_down);
        modifiers |= (hotkeys->held_modifiers >> i & 1) << i / 2;
    }

    /* A player may be holding Ctrl to crouch, so the longest chord that is held wins. */
    enum ps_hotkey found = PS_HOTKEY_COUNT;
    int longest = -1;
    for (int i = 0; i < PS_HOTKEY_COUNT; i++) {
        const struct ps_chord *chord = &hotkeys->chords[i];
        if (!chord->key || chord->key != code)
            continue;
        bool is_new = is_down && !(hotkeys->held_hotkeys & 1u << i);
        hotkeys->held_hotkeys = with_bit(hotkeys->held_hotkeys, i, is_down);
        int length = __builtin_popcount(chord->modifiers);
        if (is_new && !(chord->modifiers & ~modifiers) && length > longest) {
            found = i;
            longest = length;
        }
    }
    return found;
}

void ps_hotkeys_release_all(struct ps_hotkeys *hotkeys)
{
    hotkeys->held_modifiers = hotkeys->held_hotkeys = 0;
}

static const char *cycle_hud(struct ps_runtime *runtime)
{
    const char *const *sizes = ps_setting_table[PS_SETTING_HUD].choices;
    const char *next = sizes[ps_choice(ps_settings_of(runtime), PS_SETTING_HUD) + 1];
    return ps_set(runtime, PS_SETTING_HUD, next ? next : sizes[0]);
}

void ps_hotkey_act(struct ps_runtime *runtime, enum ps_hotkey hotkey)
{
    const char *refusal = hotkey == PS_HOTKEY_CAPTURE ? ps_toggle_capture(runtime)
                          : hotkey == PS_HOTKEY_SAVE  ? ps_save(runtime)
                          : hotkey == PS_HOTKEY_MARK  ? ps_mark(runtime, NULL)
                                                      : cycle_hud(runtime);
    if (refusal) {
        ps_sign_raise(&runtime->sign, PS_SIGN_FAILED);
        ps_say(PS_WARN, "the key of %s did nothing: %s",
               ps_setting_table[ps_hotkey_setting(hotkey)].variable, refusal);
    }
}
