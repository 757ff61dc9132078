/*
 * The settings in force. A snapshot never changes and is never freed, so any thread may read one
 * without a lock, for as long as it likes. A change makes a new one, or returns to an old one.
 */
#ifndef PS_RUNTIME_SNAPSHOTS_H
#define PS_RUNTIME_SNAPSHOTS_H

#include <presentscope/settings.h>

#include <pthread.h>
#include <stdatomic.h>

struct ps_snapshot {
    struct ps_settings settings;
    struct ps_snapshot *next;
};

struct ps_snapshots {
    _Atomic(const struct ps_settings *) current;
    struct ps_snapshot first;
    pthread_mutex_t lock; /* among those who change them */
    unsigned count;
};

void ps_snapshots_init(struct ps_snapshots *snapshots, const struct ps_settings *settings);

static inline const struct ps_settings *ps_snapshots_current(const struct ps_snapshots *snapshots)
{
    return atomic_load_explicit(&snapshots->current, memory_order_acquire);
}

/* Returns NULL, or why nothing has changed. */
const char *ps_snapshots_change(struct ps_snapshots *snapshots, enum ps_setting_id id,
                                const char *text);

void ps_snapshots_set_unfocused(struct ps_snapshots *snapshots, bool is_unfocused);

#endif
