/*
 * Where the devices' events go, and the one place that decides what is kept of them: without focus
 * nothing, and with it the time and the kind. A key's code goes to the listener's thread, which
 * compares it with the hotkeys and then forgets it.
 *
 * Focus and keys come from one thread at a time; other events from any.
 */
#ifndef PS_INPUT_HEARING_H
#define PS_INPUT_HEARING_H

#include "input/hotkeys.h"
#include "input/journal.h"
#include "input/stamps.h"

#include <stdatomic.h>

struct ps_hearing {
    struct ps_journal *journal; /* NULL if only hotkeys are wanted */
    void (*on_news)(struct ps_hearing *hearing, const struct ps_key_news *news); /* never waits */
    struct ps_hotkeys hotkeys; /* the listener's thread's; its `context` is constant */
    bool is_absent;
    atomic_bool has_focus;
    _Atomic int64_t focus_lost_ns; /* 0 while it has the focus, or never had it */
};

struct ps_heard {
    enum ps_input_kind kind;
    bool is_press;
    struct ps_stamp stamp;
    const struct ps_arrival *arrival;
    int64_t unseen_ns; /* when the app is known not to have had it yet, or 0 */
};

void ps_hear_focus(struct ps_hearing *hearing, bool has_focus);
void ps_hear(struct ps_hearing *hearing, const struct ps_heard *heard);

/* The code is the kernel's, as in linux/input-event-codes.h. */
void ps_hear_key(struct ps_hearing *hearing, const struct ps_heard *heard, unsigned keyboard,
                 uint32_t code);

/* That the keyboard is known to be another program's. Without a keyboard, nobody is absent. */
void ps_hear_absence(struct ps_hearing *hearing, bool is_absent);

static inline bool ps_has_hotkeys(const struct ps_hearing *hearing)
{
    return hearing->hotkeys.context != NULL;
}

/* Of keymaps and modifiers, which must be told only if there are hotkeys. */
static inline void ps_hear_news(struct ps_hearing *hearing, const struct ps_key_news *news)
{
    hearing->on_news(hearing, news);
}

/* On the listener's thread. Returns the hotkey that is to be carried out, or PS_HOTKEY_COUNT. */
enum ps_hotkey ps_hearing_judge(struct ps_hearing *hearing, const struct ps_key_news *news);

/* Leaves the hotkeys to others. */
void ps_hearing_finish(struct ps_hearing *hearing);

#endif
