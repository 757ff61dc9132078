/*
 * Runs the lookout on a thread of its own, and posts its profiles as notes. A process has one
 * profiler, which its devices share and which is never freed. Any thread may call these.
 */
#ifndef PS_STACKS_PROFILER_H
#define PS_STACKS_PROFILER_H

#include "system/monitor.h"

#include <presentscope/stacks.h>

struct ps_profiler;

/* Returns NULL without memory. A fork has another owner. */
struct ps_profiler *ps_profiler_retain(ps_note_sink *post, void *owner);

/* Starts the thread, unless it runs. */
void ps_profiler_start(struct ps_profiler *profiler);

/* The last release ends the thread. */
void ps_profiler_release(struct ps_profiler *profiler);

/* It never waits. */
void ps_profiler_present(struct ps_profiler *profiler, int64_t begin_ns);

/*
 * Gives the first of the newest profiles that is later than `after`, for the caller to finish. It
 * takes a NULL profiler.
 */
bool ps_profiler_next(struct ps_profiler *profiler, double after, struct ps_profile *profile);

#endif
