#include "input/hearing.h"

#include "base/say.h"
#include "base/time.h"

/* An event without a usable stamp, after a long silence, tells nothing about latency. */
#define LARGEST_ERROR_NS (50 * PS_MS)

/* Several windows with swapchains can lie in the one that has focus. One acts for them all. */
static _Atomic(struct ps_hearing *) actor;

void ps_hearing_finish(struct ps_hearing *hearing)
{
    atomic_compare_exchange_strong(&actor, &hearing, NULL);
}

static bool may_act(struct ps_hearing *hearing)
{
    struct ps_hearing *found = NULL;
    return atomic_compare_exchange_strong(&actor, &found, hearing) || found == hearing;
}

void ps_hear_focus(struct ps_hearing *hearing, bool has_focus)
{
    if (atomic_exchange(&hearing->has_focus, has_focus) == has_focus)
        return;
    atomic_store(&hearing->focus_lost_ns, has_focus ? 0 : ps_now());
    if (ps_has_hotkeys(hearing))
        ps_hear_news(hearing, &(struct ps_key_news){.kind = PS_NEWS_OF_FOCUS});
    if (has_focus)
        atomic_store(&actor, hearing);
    else
        ps_hearing_finish(hearing);
    ps_say(PS_DEBUG, has_focus ? "the app has focus" : "the app has lost focus");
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
    event.usable_ns = ps_max(event.usable_ns, heard->unseen_ns + 1);
    ps_journal_add(hearing->journal, &event);
}

void ps_hear_key(struct ps_hearing *hearing, const struct ps_heard *heard, unsigned keyboard,
                 uint32_t code)
{
    if (!atomic_load(&hearing->has_focus))
        return;
    ps_hear(hearing, heard);
    if (ps_has_hotkeys(hearing))
        ps_hear_news(hearing, &(struct ps_key_news){PS_NEWS_OF_KEY, keyboard,
                                                    .key = {code, heard->is_press}});
}

void ps_hear_absence(struct ps_hearing *hearing, bool is_absent)
{
    if (hearing->is_absent != is_absent)
        ps_hear_news(hearing, &(struct ps_key_news){PS_NEWS_OF_ABSENCE, .is_absent = is_absent});
    hearing->is_absent = is_absent;
}

enum ps_hotkey ps_hearing_judge(struct ps_hearing *hearing, const struct ps_key_news *news)
{
    enum ps_hotkey hotkey = ps_hotkeys_feed(&hearing->hotkeys, news);
    return hotkey != PS_HOTKEY_COUNT && may_act(hearing) ? hotkey : PS_HOTKEY_COUNT;
}
