#include "runtime/focus.h"

#include "core/visibility.h"
#include "runtime/runtime.h"

void ps_focus_change(struct ps_runtime *runtime, enum ps_focus *focus, enum ps_focus to)
{
    pthread_mutex_lock(&runtime->change_lock);
    runtime->windows[*focus]--;
    runtime->windows[ *focus = to]++;
    bool is_unfocused = runtime->windows[PS_UNFOCUSED] && !runtime->windows[PS_FOCUSED];
    atomic_store(&ps_visibility.is_unfocused, is_unfocused);
    if (ps_settings_of(runtime)->value[PS_SETTING_UNFOCUSED_FPS] != 0)
        ps_snapshots_set_unfocused(&runtime->snapshots, is_unfocused);
    pthread_mutex_unlock(&runtime->change_lock);
}
