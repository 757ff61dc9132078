/*
 * Runs the sampler and the sensors, each on a thread of its own so that a slow sensor cannot stop
 * the heartbeat, and posts their samples as notes. A process has one monitor, which its devices
 * share and which is never freed. Any thread may call these.
 */
#ifndef PS_SYSTEM_MONITOR_H
#define PS_SYSTEM_MONITOR_H

#include "core/note.h"
#include "system/pulse.h"

#include <presentscope/samples.h>
#include <presentscope/settings.h>

#include <pthread.h>

struct ps_monitor;

/* Takes a note over, on any thread. */
typedef void ps_note_sink(void *owner, struct ps_note *note);

/* The first member of the monitor and of the profiler, of which a process has one each. */
struct ps_station {
    ps_note_sink *post;
    void *owner; /* a fork has another */
    int pid;

    pthread_mutex_t lock; /* for the users and the threads */
    unsigned users;
    pthread_mutex_t recent_lock; /* for what is kept for the HUD */
};

/* Adds a user to the owner's station. A new one has `size` bytes, the rest zeroed. NULL without
 * memory. */
void *ps_station_retain(_Atomic(struct ps_station *) *place, size_t size, ps_note_sink *post,
                        void *owner);

/* Returns NULL if the settings ask for no samples, or without memory. */
struct ps_monitor *ps_monitor_retain(const struct ps_settings *settings, ps_note_sink *post,
                                     void *owner);

/* Starts the threads, unless they run. `pci` is as in struct ps_sensor_choice. */
void ps_monitor_start(struct ps_monitor *monitor, const struct ps_settings *settings,
                      const char *pci);

/* The last release ends the threads. It takes NULL. */
void ps_monitor_release(struct ps_monitor *monitor);

/* The one that the monitor follows. */
extern struct ps_pulse ps_pulse;

/* Replaces the sample with the first later one among the newest of that kind. It takes NULL. */
bool ps_monitor_next_sample(struct ps_monitor *monitor, enum ps_sample_kind kind,
                            struct ps_sample *sample);

#endif
