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

struct ps_monitor;

/* Takes a note over, on any thread. */
typedef void ps_note_sink(void *owner, struct ps_note *note);

/* Returns NULL if the settings ask for no samples, or without memory. A fork has another owner. */
struct ps_monitor *ps_monitor_retain(const struct ps_settings *settings, ps_note_sink *post,
                                     void *owner);

/* Starts the threads, unless they run. `pci` is as in struct ps_sensor_choice. */
void ps_monitor_start(struct ps_monitor *monitor, const char *pci);

/* The last release ends the threads. It takes NULL. */
void ps_monitor_release(struct ps_monitor *monitor);

struct ps_pulse *ps_monitor_pulse(struct ps_monitor *monitor);

#define PS_RECENT_SAMPLES 4

/* Copies the newest samples of a kind, oldest first, and counts them. It takes NULL. */
size_t ps_monitor_recent(struct ps_monitor *monitor, enum ps_sample_kind kind,
                         struct ps_sample samples[PS_RECENT_SAMPLES]);

#endif
