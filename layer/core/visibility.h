/*
 * What is known of the process's windows, for telling an idle app from a stalled one. Each part of
 * the layer leaves here what it learns. Any thread, and none waits.
 */
#ifndef PS_CORE_VISIBILITY_H
#define PS_CORE_VISIBILITY_H

#include "core/frame.h"

#include <stdatomic.h>

/* A compositor that withholds frames for less may only be slow. */
#define PS_LEAST_WITHHELD_NS 1000000000

struct ps_visibility {
    /* Of a swapchain's: they can all wait on the display's socket, as an event loop does. */
    atomic_bool is_in_call;
    atomic_int present_waits;

    /* Of the newest swapchain. */
    _Atomic uint64_t display_inode; /* the app's socket to its display server, or 0 */
    atomic_int server_pid;          /* 0 if it is not known */
    atomic_bool is_wayland, has_software_gpu;

    atomic_bool is_unfocused; /* false unless the layer listens to input */
    atomic_int mapped, unmapped;
    _Atomic int64_t unmapped_ns;
    _Atomic int64_t discarded_from_ns, discarded_to_ns; /* the worker writes these */
};

extern struct ps_visibility ps_visibility;

static inline void ps_set_in_call(bool is_in_call)
{
    atomic_store_explicit(&ps_visibility.is_in_call, is_in_call, memory_order_relaxed);
}

enum ps_map_state {
    PS_NEVER_MAPPED, /* or no longer followed */
    PS_MAPPED,
    PS_UNMAPPED,
};

/* Whoever follows an X11 window keeps its own `map_state`, which begins and ends as the first. */
void ps_map_state_change(enum ps_map_state *map_state, enum ps_map_state to);

/* Every swapchain's. The worker only. */
void ps_visibility_take_frame(const struct ps_resolved_frame *resolved);

/* Since when every window has been unmapped, or has had each of its frames discarded; or 0. */
int64_t ps_hidden_since(int64_t now_ns);

#endif
