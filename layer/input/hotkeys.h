/* Recognises the hotkeys among the keys, and carries them out. */
#ifndef PS_INPUT_HOTKEYS_H
#define PS_INPUT_HOTKEYS_H

#include <presentscope/keys.h>

struct ps_runtime;

/* A plain value. Of the keys that are down it knows only modifiers and hotkeys. */
struct ps_hotkeys {
    struct ps_chord chords[PS_HOTKEY_COUNT];
    unsigned held_modifiers; /* two bits for each: the left key's and the right one's */
    unsigned held_hotkeys;
};

/* With hotkeys off, it recognises none. */
struct ps_hotkeys ps_hotkeys_of(const struct ps_settings *settings);

/* Returns the hotkey that this key completes, or PS_HOTKEY_COUNT. */
enum ps_hotkey ps_hotkeys_feed(struct ps_hotkeys *hotkeys, uint32_t code, bool is_down);
void ps_hotkeys_release_all(struct ps_hotkeys *hotkeys);

/* Any thread but one of the app's, which should not pay for it. */
void ps_hotkey_act(struct ps_runtime *runtime, enum ps_hotkey hotkey);

#endif
