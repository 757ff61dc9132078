#include "runtime/snapshots.h"

#include <stdlib.h>
#include <string.h>

/* None is ever freed, and these take about 20 MiB. */
#define MOST_SNAPSHOTS 4096

void ps_snapshots_init(struct ps_snapshots *snapshots, const struct ps_settings *settings)
{
    snapshots->first = (struct ps_snapshot){.settings = *settings};
    snapshots->first.settings.is_unfocused = false; /* a fork's child has no window yet */
    atomic_init(&snapshots->current, &snapshots->first.settings);
    pthread_mutex_init(&snapshots->lock, NULL);
}

static bool are_equal(const struct ps_settings *a, const struct ps_settings *b)
{
    for (int id = 0; id < PS_SETTING_COUNT; id++) {
        if (a->value[id] != b->value[id] ||
            (ps_setting_table[id].text_size && strcmp(ps_text(a, id), ps_text(b, id)) != 0))
            return false;
    }
    return a->is_unfocused == b->is_unfocused;
}

static const char *adopt_locked(struct ps_snapshots *snapshots, const struct ps_settings *wanted)
{
    struct ps_snapshot *snapshot = &snapshots->first;
    while (snapshot && !are_equal(&snapshot->settings, wanted))
        snapshot = snapshot->next;
    if (!snapshot && snapshots->count == MOST_SNAPSHOTS)
        return "too many different settings have been tried in this run";
    if (!snapshot) {
        snapshot = malloc(sizeof(*snapshot));
        if (!snapshot)
            return "there was no memory for it";
        *snapshot = (struct ps_snapshot){*wanted, snapshots->first.next};
        snapshots->first.next = snapshot;
        snapshots->count++;
    }
    atomic_store(&snapshots->current, &snapshot->settings);
    return NULL;
}

static const char *change_locked(struct ps_snapshots *snapshots, enum ps_setting_id id,
                                 const char *text)
{
    struct ps_settings wanted = *ps_snapshots_current(snapshots);
    if (ps_setting_table[id].text_size && !text[0])
        ((char *)&wanted)[ps_setting_table[id].text_offset] = '\0';
    if (!ps_settings_parse(&wanted, id, text))
        return "that value is not allowed";
    return adopt_locked(snapshots, &wanted);
}

const char *ps_snapshots_change(struct ps_snapshots *snapshots, enum ps_setting_id id,
                                const char *text)
{
    if (!ps_setting_table[id].is_live)
        return "it cannot change while the app runs";
    pthread_mutex_lock(&snapshots->lock);
    const char *fault = change_locked(snapshots, id, text);
    pthread_mutex_unlock(&snapshots->lock);
    return fault;
}

void ps_snapshots_set_unfocused(struct ps_snapshots *snapshots, bool is_unfocused)
{
    pthread_mutex_lock(&snapshots->lock);
    struct ps_settings wanted = *ps_snapshots_current(snapshots);
    wanted.is_unfocused = is_unfocused;
    adopt_locked(snapshots, &wanted);
    pthread_mutex_unlock(&snapshots->lock);
}
