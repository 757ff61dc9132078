#include "input/x11_keyboard.h"

#include "base/say.h"

#include <presentscope/xkb.h>

#include <X11/extensions/XKBproto.h>
#include <xkbcommon/xkbcommon-x11.h>

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define LIBRARY "libxkbcommon-x11.so.0"
#define STATE_DETAILS                                                                              \
    (XkbModifierBaseMask | XkbModifierLatchMask | XkbModifierLockMask | XkbGroupStateMask)

static xcb_extension_t xkb_extension = {.name = XkbName};

/* Constant once loaded. */
static __typeof__(xkb_x11_setup_xkb_extension) *set_up_extension;
static __typeof__(xkb_x11_get_core_keyboard_device_id) *get_device;
static __typeof__(xkb_x11_keymap_new_from_device) *get_keymap;
static const char *load_fault;

static bool are_side_by_side(void *function, void *other_function)
{
    Dl_info one, other;
    if (!dladdr(function, &one) || !dladdr(other_function, &other))
        return false;
    char *path = realpath(one.dli_fname, NULL), *other_path = realpath(other.dli_fname, NULL);
    bool are_they = path && other_path &&
                    strrchr(path, '/') - path == strrchr(other_path, '/') - other_path &&
                    memcmp(path, other_path, (size_t)(strrchr(path, '/') - path)) == 0;
    free(path);
    free(other_path);
    return are_they;
}

static void load(void)
{
    void *handle = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
#define LOAD(pointer, name) (pointer = (__typeof__(pointer))dlsym(handle, "xkb_x11_" name))
    if (!handle || !LOAD(set_up_extension, "setup_xkb_extension") ||
        !LOAD(get_device, "get_core_keyboard_device_id") ||
        !LOAD(get_keymap, "keymap_new_from_device"))
        load_fault = LIBRARY " is not installed for this app";
    /* The two share their private structures, so those of different releases would crash. */
    else if (!are_side_by_side((void *)get_keymap, (void *)ps_xkb()->state_new))
        load_fault = "the app brings its own " PS_XKB_LIBRARY ", but no " LIBRARY " to match";
}

const char *ps_x11_keyboard_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return load_fault;
}

void ps_x11_keyboard_open(struct ps_x11_keyboard *keyboard,
                          const struct ps_x11_connection *connection, struct ps_hearing *hearing)
{
    xkbSelectEventsReq request = {.deviceSpec = XkbUseCoreKbd,
                                  .affectWhich = XkbNewKeyboardNotifyMask | XkbMapNotifyMask,
                                  .selectAll = XkbNewKeyboardNotifyMask,
                                  .affectMap = XkbAllMapComponentsMask,
                                  .map = XkbAllMapComponentsMask};
    uint8_t event_type;
    if (set_up_extension(connection->handle, XKB_X11_MIN_MAJOR_XKB_VERSION,
                         XKB_X11_MIN_MINOR_XKB_VERSION, 0, NULL, NULL, &event_type, NULL) &&
        ps_x11_tell(connection, &xkb_extension, X_kbSelectEvents, &request, sizeof(request)))
        *keyboard = (struct ps_x11_keyboard){connection, hearing, event_type, true};
    else
        PS_WARN_ONCE("no hotkeys: the X server lacks XKB");
}

static void tell_modifiers(const struct ps_x11_keyboard *keyboard, struct ps_modifiers modifiers)
{
    ps_hear_news(keyboard->hearing,
                 &(struct ps_key_news){PS_NEWS_OF_MODIFIERS, .modifiers = modifiers});
}

void ps_x11_keyboard_follow_focus(const struct ps_x11_keyboard *keyboard, bool has_focus)
{
    struct {
        xkbSelectEventsReq header;
        uint16_t affected, selected;
    } request = {{.deviceSpec = XkbUseCoreKbd, .affectWhich = XkbStateNotifyMask},
                 STATE_DETAILS,
                 has_focus ? STATE_DETAILS : 0};
    if (!keyboard->connection)
        return;
    ps_x11_tell(keyboard->connection, &xkb_extension, X_kbSelectEvents, &request, sizeof(request));

    xkbGetStateReq question = {.deviceSpec = XkbUseCoreKbd};
    xkbGetStateReply *state = has_focus ? ps_x11_ask(keyboard->connection, &xkb_extension,
                                                     X_kbGetState, &question, sizeof(question))
                                        : NULL;
    if (state)
        tell_modifiers(keyboard, (struct ps_modifiers){state->baseMods, state->latchedMods,
                                                       state->lockedMods, state->group});
    free(state);
}

void ps_x11_keyboard_handle(struct ps_x11_keyboard *keyboard, const xcb_generic_event_t *event)
{
    const xkbStateNotify *state = (const void *)event;
    if (!keyboard->connection || event->response_type != keyboard->event_type)
        return;
    if (state->xkbType == XkbStateNotify)
        tell_modifiers(keyboard, (struct ps_modifiers){state->baseMods, state->latchedMods,
                                                       state->lockedMods, state->group});
    else
        keyboard->has_new_keymap = true;
}

void ps_x11_keyboard_refresh(struct ps_x11_keyboard *keyboard)
{
    if (!keyboard->has_new_keymap)
        return;
    keyboard->has_new_keymap = false;
    xcb_connection_t *handle = keyboard->connection->handle;
    int32_t device = get_device(handle);
    struct xkb_keymap *keymap =
        device < 0 ? NULL : get_keymap(keyboard->hearing->hotkeys.context, handle, device, 0);
    ps_hear_news(keyboard->hearing, &(struct ps_key_news){PS_NEWS_OF_KEYMAP, .keymap = keymap});
}
