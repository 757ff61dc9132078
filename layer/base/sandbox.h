/*
 * An app may install a seccomp filter at any time, for one of its threads or for all, ours too. A
 * call that the filter forbids can kill the process, and nothing tells which calls those are. So a
 * thread that has gained a filter since Vulkan was loaded keeps to the descriptors that are already
 * open: it names no path and makes no socket. Filters from before, such as a container's, have let
 * the loader do both. Any thread.
 */
#ifndef PS_BASE_SANDBOX_H
#define PS_BASE_SANDBOX_H

#include "base/identity.h"

#include <errno.h>

#define PS_SANDBOXED "the app has shut itself in with a seccomp filter"

/* Once, on the thread that creates the first instance. */
void ps_sandbox_note_start(void);

/* For the calling thread. A filter can come at any moment, so ask right before each call. */
bool ps_is_sandboxed(void);

/* For a call that fails with -1. */
#define PS_UNLESS_SANDBOXED(call) (ps_is_sandboxed() ? (errno = EPERM, -1) : (call))

/* A thread's filters, as the kernel shows them. */
struct ps_filter_view {
    int descriptor;
    struct ps_identity identity;
    bool is_sandboxed;
};

/* A thread of ours begins and ends with these. It has the filters of the one that started it. */
void ps_filter_view_open(struct ps_filter_view *view, bool is_starter_sandboxed);
void ps_filter_view_close(struct ps_filter_view *view);

#endif
