/* Recognises the hotkeys among the keys, by the keyboard's layout, and carries them out. */
#ifndef PS_INPUT_HOTKEYS_H
#define PS_INPUT_HOTKEYS_H

#include <presentscope/keys.h>

#define PS_MOST_KEYBOARDS 8
/* XKB, like every X server on Linux, numbers keys as the kernel does, plus this. */
#define PS_KEYCODE_OFFSET 8

struct ps_runtime;
struct xkb_context;
struct xkb_keymap;
struct xkb_state;

/* XKB's masks, and the layout in use. */
struct ps_modifiers {
    uint32_t depressed, latched, locked, layout;
};

/* What a window system says of a keyboard. Whoever takes it owns its keymap. */
struct ps_key_news {
    enum {
        PS_NO_NEWS,
        PS_NEWS_OF_KEY,
        PS_NEWS_OF_MODIFIERS,
        PS_NEWS_OF_KEYMAP,
        PS_NEWS_OF_KEYMAP_TEXT,
        PS_NEWS_OF_FOCUS,
        PS_NEWS_OF_ABSENCE,
    } kind;
    unsigned keyboard;
    union {
        struct {
            uint32_t code; /* the kernel's, as in linux/input-event-codes.h */
            bool is_down;
        } key;
        struct ps_modifiers modifiers;
        struct xkb_keymap *keymap;
        struct {
            char *bytes; /* from mmap */
            size_t size;
        } text;
        bool is_absent;
    };
};

/* Of the keys that are down it knows only modifiers and hotkeys. */
struct ps_keyboard {
    struct xkb_state *state; /* NULL until it has a keymap */
    struct ps_modifiers modifiers;
    uint32_t layouts[PS_HOTKEY_COUNT]; /* a bit for each that has the hotkey's symbol */
    uint32_t held[PS_HOTKEY_COUNT];    /* the code of the key that is down for it, or 0 */
};

/* One thread at a time. Zeroed, it recognises none. */
struct ps_hotkeys {
    struct xkb_context *context;
    struct ps_chord chords[PS_HOTKEY_COUNT];
    struct ps_keyboard keyboards[PS_MOST_KEYBOARDS];
};

/*
 * Within a call of the app's, since it loads a library that reads the environment. No other of
 * these functions does that or opens a file. Returns NULL, or why it stays zeroed.
 */
const char *ps_hotkeys_open(struct ps_hotkeys *hotkeys, const struct ps_settings *settings);
void ps_hotkeys_close(struct ps_hotkeys *hotkeys);

/* Returns the hotkey that this completes, or PS_HOTKEY_COUNT. A keymap's text takes milliseconds.
 */
enum ps_hotkey ps_hotkeys_feed(struct ps_hotkeys *hotkeys, const struct ps_key_news *news);

/* Any thread but one of the app's, which should not pay for it. */
void ps_hotkey_act(struct ps_runtime *runtime, enum ps_hotkey hotkey);

#endif
