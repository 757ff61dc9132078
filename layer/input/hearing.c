#include "input/hearing.h"

/* An event without a usable stamp, after a long silence, tells nothing about latency. */
#define LARGEST_ERROR_NS (50 * PS_MS)

void ps_hear_focus(struct ps_hearing *hearing, bool has_focus)
{
    /* Keys that are let go elsewhere are never heard of. */
    if (atomic_exchange(&hearing->has_focus, has_focus) != has_focus)
        ps_hotkeys_release_all(&hearing->hotkeys);
}

void ps_hear(struct ps_hearing *hearing, const struct ps_heard *heard)
{
    if (!hearing->journal || !atomic_load(&hearing->has_focus))
        return;
    struct ps_dated dated = ps_date(heard->stamp, heard->arrival);
    if (dated.error_ns > LARGEST_ERROR_NS)
        return;
    struct ps_input_event event = {dated.time_ns, dated.error_ns, dated.time_ns - dated.error_ns,
                                   heard->kind, heard->is_press};
    if (heard->is_apps_arrival)
        event.usable_ns = ps_max(event.usable_ns, heard->arrival->after_ns + 1);
    ps_journal_add(hearing->journal, &event);
}

void ps_hear_key(struct ps_hearing *hearing, const struct ps_heard *heard, uint32_t code)
{
    if (!atomic_load(&hearing->has_focus))
        return;
    ps_hear(hearing, heard);
    enum ps_hotkey hotkey = ps_hotkeys_feed(&hearing->hotkeys, code, heard->is_press);
    if (hotkey != PS_HOTKEY_COUNT)
        hearing->on_hotkey(hearing, hotkey);
}
