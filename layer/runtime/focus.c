#include "runtime/focus.h"

#include "runtime/runtime.h"

void ps_focus_change(struct ps_runtime *runtime, enum ps_focus *focus, enum ps_focus to)
{
    if (ps_settings_of(runtime)->value[PS_SETTING_UNFOCUSED_FPS] == 0)
        return;
    pthread_mutex_lock(&runtime->change_lock);
    runtime->windows[*focus]--;
    runtime->windows[ *focus = to]++;
    ps_snapshots_set_unfocused(&runtime->snapshots,
                               runtime->windows[PS_UNFOCUSED] && !runtime->windows[PS_FOCUSED]);
    pthread_mutex_unlock(&runtime->change_lock);
}
