/*
 * Where the devices' events go, and the one place that decides what is kept of them: without focus
 * nothing, and with it the time and the kind. A key's code is compared with the hotkeys and then
 * forgotten.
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
    void (*on_hotkey)(struct ps_hearing *hearing, enum ps_hotkey hotkey); /* it must not wait */
    struct ps_hotkeys hotkeys;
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
void ps_hear_key(struct ps_hearing *hearing, const struct ps_heard *heard, uint32_t code);

/* Leaves the hotkeys to others. */
void ps_hearing_finish(struct ps_hearing *hearing);

#endif
