/* The notes that the player, the app or `presentscope ctl` cause. Plain values. */
#ifndef PS_CORE_USER_NOTES_H
#define PS_CORE_USER_NOTES_H

#include "core/note.h"

#include <presentscope/settings.h>

#define PS_MARK_SIZE 256

struct ps_mark_note {
    struct ps_note note;
    char text[PS_MARK_SIZE]; /* UTF-8, never empty */
};

struct ps_setting_note {
    struct ps_note note;
    enum ps_setting_id id;
    const struct ps_settings *before, *after; /* snapshots, which are never freed */
};

#endif
