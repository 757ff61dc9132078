/*
 * The one thread that polls sources, calibrates clocks and formats the log. It starts with the
 * first swapchain, sleeps while nothing is presented, and ends when a device goes and no swapchain
 * is left. Any thread may call these.
 */
#ifndef PS_RECORD_WORKER_H
#define PS_RECORD_WORKER_H

#include "log/system.h"
#include "record/track.h"

/* Numbers the track's swapchain. The names go in the log's header, if it has none yet. */
void ps_worker_adopt(struct ps_track *track, const struct ps_app_names *names);

/* The caller may not touch the track again. */
void ps_worker_close(struct ps_track *track);

/* Follows each present. It makes a system call only if the worker had gone to sleep. */
void ps_worker_nudge(void);

/* Ends the threads and closes the log, unless a swapchain is left or the disk has stalled. */
void ps_worker_stop_if_unused(void);

/* Changes in the child of a fork, where the threads and locks of older objects are unusable. */
unsigned ps_worker_generation(void);

#endif
