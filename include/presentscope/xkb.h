/* The system's libxkbcommon, which knows keys' names and keyboards' layouts. Any thread. */
#ifndef PRESENTSCOPE_XKB_H
#define PRESENTSCOPE_XKB_H

#include <xkbcommon/xkbcommon.h>

#define PS_XKB_LIBRARY "libxkbcommon.so.0"

// clang-format off
#define PS_XKB_FUNCTIONS(X) \
    X(keysym_from_name) X(keysym_to_lower) X(context_new) X(context_unref) X(context_set_log_fn) \
    X(keymap_new_from_buffer) X(keymap_unref) X(keymap_num_layouts) X(keymap_num_layouts_for_key) \
    X(keymap_key_get_syms_by_level) X(state_new) X(state_unref) X(state_get_keymap) \
    X(state_update_mask) X(state_serialize_layout) X(state_key_get_level)
// clang-format on

#define PS_DECLARE_XKB_FUNCTION(name) __typeof__(xkb_##name) *name;
struct ps_xkb {
    void *handle;
    PS_XKB_FUNCTIONS(PS_DECLARE_XKB_FUNCTION)
};

/* NULL if it is not installed. The first call opens its file, and it is never unloaded. */
const struct ps_xkb *ps_xkb(void);

#endif
