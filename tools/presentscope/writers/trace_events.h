/* What the parts of a trace for Perfetto share. Each event follows a comma. */
#ifndef PRESENTSCOPE_WRITERS_TRACE_EVENTS_H
#define PRESENTSCOPE_WRITERS_TRACE_EVENTS_H

#include "log/log.h"

#include <stdio.h>

#define NS_PER_US 1e3

/* A track that is no thread has an id that the kernel never gives to one. */
#define MOST_THREAD_IDS (1 << 22)
#define FIRST_STACK_TRACK MOST_THREAD_IDS /* plus its thread's id */
#define FIRST_FRAME_TRACK (2 * MOST_THREAD_IDS)

void write_quoted(FILE *out, const char *text);
void write_track_name(FILE *out, size_t process, size_t track, const char *name);

/* The states and the stacks of the threads in the slow frames between two instants. */
void write_perfetto_threads(FILE *out, size_t process, const struct machine *machine, double from,
                            double to);

#endif
