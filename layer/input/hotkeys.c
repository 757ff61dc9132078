#include "input/hotkeys.h"

#include "base/say.h"
#include "runtime/actions.h"

#include <presentscope/xkb.h>

#include <linux/input-event-codes.h>
#include <string.h>
#include <sys/mman.h>

#define MOST_LAYOUTS 32
#define MOST_LEVELS 8

static const char *variable_of(enum ps_hotkey hotkey)
{
    return ps_setting_table[ps_hotkey_setting(hotkey)].variable;
}

static void choose_chords(struct ps_chord *chords, const struct ps_settings *settings)
{
    for (int i = 0; i < PS_HOTKEY_COUNT; i++) {
        chords[i] = ps_chord_of(settings, i);
        for (int other = 0; chords[i].symbol && other < i; other++) {
            if (chords[other].symbol == chords[i].symbol && chords[other].is_users &&
                chords[other].modifiers == chords[i].modifiers && chords[i].is_users)
                PS_WARN_ONCE("%s does nothing, because %s is the same key", variable_of(i),
                             variable_of(other));
        }
    }
}

/* The app's stderr is no place for remarks on the compositor's keymap. */
static void say_nothing(struct xkb_context *context, enum xkb_log_level level, const char *format,
                        va_list arguments)
{
    (void)context, (void)level, (void)format, (void)arguments;
}

const char *ps_hotkeys_open(struct ps_hotkeys *hotkeys, const struct ps_settings *settings)
{
    const struct ps_xkb *xkb = ps_xkb();
    if (!xkb)
        return PS_XKB_LIBRARY " is not installed for this app";
    hotkeys->context =
        xkb->context_new(XKB_CONTEXT_NO_DEFAULT_INCLUDES | XKB_CONTEXT_NO_ENVIRONMENT_NAMES);
    if (!hotkeys->context)
        return "there was no memory for them";
    xkb->context_set_log_fn(hotkeys->context, say_nothing);
    choose_chords(hotkeys->chords, settings);
    return NULL;
}

void ps_hotkeys_close(struct ps_hotkeys *hotkeys)
{
    if (!hotkeys->context)
        return;
    for (int i = 0; i < PS_MOST_KEYBOARDS; i++)
        ps_xkb()->state_unref(hotkeys->keyboards[i].state);
    ps_xkb()->context_unref(hotkeys->context);
    *hotkeys = (struct ps_hotkeys){0};
}

/*
 * For a symbol that no layout has, such as Z with only a Russian one, the code of its key on a US
 * keyboard, or 0. Most keymaps give F13 to F24 other symbols too.
 */
static uint32_t usual_place(uint32_t symbol)
{
    static const struct {
        uint32_t first;
        const char *symbols;
    } rows[] = {
        {KEY_1, "1234567890-="},
        {KEY_Q, "qwertyuiop"},
        {KEY_A, "asdfghjkl;'`"},
        {KEY_Z, "zxcvbnm,./"},
    };
    for (size_t i = 0; i < PS_COUNT(rows) && symbol <= '~'; i++) {
        const char *found = strchr(rows[i].symbols, (int)symbol);
        if (found)
            return rows[i].first + (uint32_t)(found - rows[i].symbols);
    }
    return symbol >= XKB_KEY_F13 && symbol <= XKB_KEY_F24 ? KEY_F13 + symbol - XKB_KEY_F13 : 0;
}

static bool bears(struct xkb_keymap *keymap, uint32_t code, uint32_t layout, uint32_t level,
                  uint32_t symbol)
{
    const xkb_keysym_t *symbols;
    return ps_xkb()->keymap_key_get_syms_by_level(keymap, code + PS_KEYCODE_OFFSET, layout, level,
                                                  &symbols) == 1 &&
           ps_xkb()->keysym_to_lower(symbols[0]) == symbol;
}

static uint32_t layouts_with(struct xkb_keymap *keymap, uint32_t symbol)
{
    uint32_t layouts = 0, count = ps_xkb()->keymap_num_layouts(keymap);
    for (uint32_t layout = 0; layout < count && layout < MOST_LAYOUTS; layout++) {
        for (uint32_t i = 0; i < KEY_CNT * MOST_LEVELS && !(layouts >> layout); i++)
            layouts |= (uint32_t)bears(keymap, i % KEY_CNT, layout, i / KEY_CNT, symbol) << layout;
    }
    return layouts;
}

static void take_keymap(const struct ps_hotkeys *hotkeys, struct ps_keyboard *keyboard,
                        struct xkb_keymap *keymap)
{
    const struct ps_xkb *xkb = ps_xkb();
    xkb->state_unref(keyboard->state);
    keyboard->state = keymap ? xkb->state_new(keymap) : NULL;
    if (!keyboard->state)
        PS_WARN_ONCE("no hotkeys: the keyboard's layout cannot be read");
    for (int i = 0; keyboard->state && i < PS_HOTKEY_COUNT; i++) {
        const struct ps_chord *chord = &hotkeys->chords[i];
        keyboard->layouts[i] = chord->symbol ? layouts_with(keymap, chord->symbol) : 0;
        if (chord->symbol && chord->is_users && !keyboard->layouts[i] &&
            !usual_place(chord->symbol))
            PS_WARN_ONCE("the keyboard's layout lacks the key of %s", variable_of(i));
    }
    xkb->keymap_unref(keymap);
}

static struct xkb_keymap *compile(const struct ps_hotkeys *hotkeys, char *bytes, size_t size)
{
    if (bytes == MAP_FAILED)
        return NULL;
    struct xkb_keymap *keymap = ps_xkb()->keymap_new_from_buffer(
        hotkeys->context, bytes, strnlen(bytes, size), XKB_KEYMAP_FORMAT_TEXT_V1, 0);
    munmap(bytes, size);
    return keymap;
}

enum fit {
    OTHER_KEY,
    ON_THE_KEY,      /* as the slash is, with or without Shift */
    TYPED_BY_THE_KEY /* as the question mark is, only with it */
};

static enum fit fit_of(const struct ps_keyboard *keyboard, uint32_t code, uint32_t symbol,
                       uint32_t layouts)
{
    const struct ps_xkb *xkb = ps_xkb();
    struct xkb_keymap *keymap = xkb->state_get_keymap(keyboard->state);
    if (!layouts)
        return code == usual_place(symbol) ? ON_THE_KEY : OTHER_KEY;
    uint32_t count = xkb->keymap_num_layouts_for_key(keymap, code + PS_KEYCODE_OFFSET);
    uint32_t layout = xkb->state_serialize_layout(keyboard->state, XKB_STATE_LAYOUT_EFFECTIVE);
    if (!count)
        return OTHER_KEY;
    if (layout >= MOST_LAYOUTS || !(layouts >> layout & 1))
        layout = (uint32_t)__builtin_ctz(layouts);
    layout %= count;

    /* People call a key by its digit, even where that takes Num Lock or, as in France, Shift. */
    bool is_digit =
        (symbol >= '0' && symbol <= '9') || (symbol >= XKB_KEY_KP_0 && symbol <= XKB_KEY_KP_9);
    if (bears(keymap, code, layout, 0, symbol) ||
        (is_digit && bears(keymap, code, layout, 1, symbol)))
        return ON_THE_KEY;
    uint32_t level = xkb->state_key_get_level(keyboard->state, code + PS_KEYCODE_OFFSET, layout);
    return bears(keymap, code, layout, level, symbol) ? TYPED_BY_THE_KEY : OTHER_KEY;
}

/* X11's eight modifiers come first in every keymap. Alt is its Mod1, and Super its Mod4. */
static unsigned held_modifiers(const struct ps_modifiers *modifiers)
{
    static const int indices[PS_MODIFIER_COUNT] = {
        [PS_SHIFT] = 0, [PS_CTRL] = 2, [PS_ALT] = 3, [PS_SUPER] = 6};
    unsigned held = 0;
    for (int i = 0; i < PS_MODIFIER_COUNT; i++)
        held |= ((modifiers->depressed | modifiers->latched) >> indices[i] & 1) << i;
    return held;
}

static enum ps_hotkey press(const struct ps_hotkeys *hotkeys, struct ps_keyboard *keyboard,
                            uint32_t code)
{
    const struct ps_modifiers *modifiers = &keyboard->modifiers;
    ps_xkb()->state_update_mask(keyboard->state, modifiers->depressed, modifiers->latched,
                                modifiers->locked, 0, 0, modifiers->layout);
    enum ps_hotkey found = PS_HOTKEY_COUNT;
    int best = -1;
    for (int i = 0; i < PS_HOTKEY_COUNT; i++) {
        const struct ps_chord *chord = &hotkeys->chords[i];
        enum fit fit = chord->symbol && keyboard->held[i] != code
                           ? fit_of(keyboard, code, chord->symbol, keyboard->layouts[i])
                           : OTHER_KEY;
        if (fit == OTHER_KEY)
            continue;
        keyboard->held[i] = code;
        /* A player may be holding Ctrl to crouch, so the longest chord wins, then the user's. */
        int length = __builtin_popcount(chord->modifiers) + (fit == TYPED_BY_THE_KEY);
        int rank = 2 * length + chord->is_users;
        if (!(chord->modifiers & ~held_modifiers(modifiers)) && rank > best) {
            found = i;
            best = rank;
        }
    }
    return found;
}

enum ps_hotkey ps_hotkeys_feed(struct ps_hotkeys *hotkeys, const struct ps_key_news *news)
{
    struct ps_keyboard *keyboard = &hotkeys->keyboards[news->keyboard % PS_MOST_KEYBOARDS];
    if (news->kind == PS_NEWS_OF_KEY && news->key.is_down && keyboard->state)
        return press(hotkeys, keyboard, news->key.code);

    for (int i = 0; news->kind == PS_NEWS_OF_KEY && i < PS_HOTKEY_COUNT; i++)
        keyboard->held[i] = keyboard->held[i] == news->key.code ? 0 : keyboard->held[i];
    /* Keys that are let go elsewhere are never heard of. */
    for (int i = 0; news->kind == PS_NEWS_OF_FOCUS && i < PS_MOST_KEYBOARDS; i++)
        memset(hotkeys->keyboards[i].held, 0, sizeof(keyboard->held));
    if (news->kind == PS_NEWS_OF_MODIFIERS)
        keyboard->modifiers = news->modifiers;
    else if (news->kind == PS_NEWS_OF_KEYMAP)
        take_keymap(hotkeys, keyboard, news->keymap);
    else if (news->kind == PS_NEWS_OF_KEYMAP_TEXT)
        take_keymap(hotkeys, keyboard, compile(hotkeys, news->text.bytes, news->text.size));
    return PS_HOTKEY_COUNT;
}

static const char *cycle_hud(struct ps_runtime *runtime)
{
    const char *const *sizes = ps_setting_table[PS_SETTING_HUD].choices;
    const char *next = sizes[ps_choice(ps_settings_of(runtime), PS_SETTING_HUD) + 1];
    return ps_set(runtime, PS_SETTING_HUD, next ? next : sizes[0]);
}

static const char *step_cap(struct ps_runtime *runtime)
{
    char next[PS_STEPS_SIZE];
    if (!ps_settings_of(runtime)->fps_steps[0])
        return "PRESENTSCOPE_FPS_STEPS lists no rates";
    ps_next_step(ps_settings_of(runtime), next);
    const char *refusal = ps_set(runtime, PS_SETTING_FPS, next);
    if (!refusal)
        ps_sign_raise(&runtime->sign, PS_SIGN_CAPPED);
    return refusal;
}

void ps_hotkey_act(struct ps_runtime *runtime, enum ps_hotkey hotkey)
{
    const char *refusal = hotkey == PS_HOTKEY_CAPTURE ? ps_toggle_capture(runtime)
                          : hotkey == PS_HOTKEY_SAVE  ? ps_save(runtime)
                          : hotkey == PS_HOTKEY_MARK  ? ps_mark(runtime, NULL)
                          : hotkey == PS_HOTKEY_HUD   ? cycle_hud(runtime)
                                                      : step_cap(runtime);
    /* That sign speaks of captures. */
    if (refusal && hotkey != PS_HOTKEY_FPS)
        ps_sign_raise(&runtime->sign, PS_SIGN_FAILED);
    if (refusal)
        ps_say(PS_WARN, "the key of %s did nothing: %s", variable_of(hotkey), refusal);
}
