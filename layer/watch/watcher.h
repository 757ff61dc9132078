/*
 * PRESENTSCOPE_WATCH for one swapchain.
 *
 *     GPU --- the region ---> presenting thread --- its signature ---> worker
 *
 * The presenting thread picks up the copies that have ended, at a later present, and the worker
 * gives the frames their `response_to_ns`. Neither waits for the other. The track owns the watcher.
 * These calls are for the thread that has the swapchain.
 */
#ifndef PS_WATCH_WATCHER_H
#define PS_WATCH_WATCHER_H

#include "core/track.h"
#include "image/copier.h"

#include <presentscope/region.h>

struct ps_watcher;

/* Before the track is adopted, and after the annotator of presses. NULL when out of memory. */
struct ps_watcher *ps_watcher_create(struct ps_track *track, const struct ps_image_facts *image,
                                     struct ps_region region);

/* Passes on the copies that the copier has found ended. */
void ps_watcher_collect(struct ps_watcher *watcher, const struct ps_copier *copier);

/* The copy to make of the next image. If it is submitted, ps_watcher_expect must follow. */
struct ps_copy ps_watcher_plan(struct ps_watcher *watcher, struct ps_copier *copier);
void ps_watcher_expect(struct ps_watcher *watcher, const struct ps_frame *frame);

/* The last call: no frame need wait for a copy any longer. */
void ps_watcher_stop(struct ps_watcher *watcher);

#endif
